import { statSync } from 'node:fs';
import type { Context } from '../../../engine/context.ts';
import { unique } from '../../../kernel/collections.ts';
import { missing } from '../../../kernel/errors.ts';
import { didYouMean } from '../../../kernel/text.ts';
import { confine } from '../../../repo/confine.ts';
import { Sources } from '../code/sources.ts';
import { OPENERS, type SpecSource } from '../formats/index.ts';
import type { FoundPart } from '../lookup.ts';
import { conclude, type Findings, noFindings } from './findings.ts';
import { checkData, DATA_FILE } from './json-schema.ts';
import { checkRoutes } from './openapi.ts';
import { checkQueries } from './prisma.ts';
import type { Subject } from './subject.ts';
import { checkSchemaUse } from './zod.ts';

export async function validateFile(ctx: Context, { spec, source, part }: FoundPart, file: string) {
  const sources = await Sources.of(ctx.requireWorktree());
  const { found } = await compare(source, {
    ...select(sources, source, [file]),
    path: part.path,
    isWhole: false,
  });
  const { result, ...findings } = conclude(found);
  return { result, name: spec.name, spec_type: spec.type, spec_path: part.path, ...findings };
}

/** How much of a spec the code in `paths` covers. With no paths, that is all of the code. */
export async function measureCoverage(sources: Sources, source: SpecSource, paths: string[]) {
  // Nothing says which of a project's data files a schema is meant for.
  if (source.type === 'json_schema' && paths.length === 0) {
    return {
      ...conclude(noFindings('Any data. Name the files that should conform to it.')),
      covered: 0,
      total: 0,
    };
  }
  const { found, total } = await compare(source, {
    ...select(sources, source, paths),
    path: '',
    isWhole: true,
  });
  const covered = found.checked.filter(({ result }) => result === 'valid').length;
  return { ...conclude(found), covered, total: total ?? found.checked.length };
}

/** `total` is the number of parts that the spec has, where the findings list only those in use. */
async function compare(
  source: SpecSource,
  subject: Subject,
): Promise<{ found: Findings; total?: number }> {
  switch (source.type) {
    case 'openapi':
      return { found: checkRoutes(await OPENERS.openapi(source), subject) };
    case 'json_schema':
      return { found: await checkData(await OPENERS.json_schema(source), subject) };
    case 'prisma': {
      const document = await OPENERS.prisma(source);
      return { found: checkQueries(document, subject), total: document.models.size };
    }
    case 'zod': {
      const document = await OPENERS.zod(source);
      return { found: checkSchemaUse(document, subject), total: document.outline.length };
    }
    case 'markdown':
      return {
        found: noFindings('Anything: Baton cannot hold code to prose. Read it with get_spec.'),
      };
  }
}

function select(sources: Sources, source: SpecSource, given: string[]) {
  const places = given.map((path) => confine(sources.worktree, path));
  const files = (
    places.length > 0 ? places : [{ absolute: sources.worktree, relative: '' }]
  ).flatMap(({ absolute, relative }) => {
    const stats = statSync(absolute, { throwIfNoEntry: false });
    if (!stats)
      throw missing(
        'FILE_NOT_FOUND',
        `${relative} does not exist. Give a path from the top of the worktree.${didYouMean(relative, sources.files)}`,
      );
    if (!stats.isDirectory()) {
      // A file that is named counts even if git ignores it.
      sources.files.add(relative);
      return relative;
    }
    if (source.type !== 'json_schema') return sources.codeIn(relative);
    return [...sources.files].filter(
      (path) => DATA_FILE.test(path) && (relative === '' || path.startsWith(`${relative}/`)),
    );
  });
  const label = places.map(({ relative }) => relative).join(', ') || 'the project';
  return { sources, files: unique(files), label, specFile: source.path };
}
