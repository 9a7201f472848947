import { scopeMatcher } from '../../../kernel/globs.ts';
import { listSome } from '../../../kernel/text.ts';
import type { ChangedFile, Version } from '../change.ts';
import { documentationIn, examplesIn } from '../source/embedded-tests.ts';
import { withoutComments } from '../source/lexing.ts';
import { type Flag, flagOnFile, quote, type Reading } from './flag.ts';

export function findOutsideScope(files: readonly ChangedFile[], scope: readonly string[]): Flag[] {
  if (scope.length === 0) return [];
  const isInScope = scopeMatcher(scope);
  const message = `This file is outside the task's scope (${listSome(scope.map(quote), 3)}).`;
  return files
    .filter(({ path }) => !isInScope(path))
    .map((file) => flagOnFile('outside_scope', file, message));
}

/** A change of comments or prose alone, to a task whose kind says that it is about code. */
export function findTokenChange({ change, kind }: Reading): Flag[] {
  const [first] = change.files;
  if (!first || kind === null || kind === 'docs' || kind === 'chore') return [];
  if (change.files.some(changesBehaviour)) return [];
  const message = `A task of kind ${kind} changed only comments, blank lines or documentation.`;
  return [flagOnFile('no_change', first, message)];
}

export function changesBehaviour({ role, before, after }: ChangedFile): boolean {
  if (role === 'docs') return false;
  if (!before?.source || !after?.source || before.mode !== after.mode) return true;
  return essenceOf(before) !== essenceOf(after);
}

/** All that a program can see of a file: its code, its directives and the examples in its comments. */
function essenceOf({ source }: Version): string {
  if (!source) return '';
  const code = withoutComments(source, { start: 0, end: source.text.length });
  const directives = source.text.match(/^#!.*|\/\/ ?(?:go:|\+build|Output:|@ts-).*/gm) ?? [];
  const examples = documentationIn(source).flatMap((span) => examplesIn(source, span));
  const lines = [...code.split('\n'), ...directives, ...examples].map((line) => line.trimEnd());
  return lines.filter(Boolean).join('\n');
}
