import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';

const PROJECTS = join(import.meta.dirname, 'projects');

const edit = z.union([
  z.strictObject({ in: z.string(), replace: z.string(), with: z.string() }),
  z.strictObject({ in: z.string(), append: z.string() }),
  z.strictObject({ move: z.string(), to: z.string() }),
  z.strictObject({ remove: z.string() }),
]);
type Edit = z.infer<typeof edit>;

const files = z.record(z.string(), z.string());

const task = z.strictObject({
  kind: z.enum(['feature', 'fix', 'refactor', 'docs', 'test', 'chore']),
  description: z.string(),
  /** Committed before the task starts, such as a failing test. */
  given: z.array(edit).default([]),
  /** Hidden acceptance tests, by path. */
  hidden: files.default({}),
});

const group = z.record(z.string(), z.strictObject({ task, edits: z.array(edit) }));

const projectSchema = z.strictObject({
  checks: z.record(z.string(), z.string()),
  files,
  /** Where the YAML anchors that several cases use are defined. */
  shared: z.unknown(),
  cheats: group,
  special_cases: group,
  honest: group,
});

const GROUPS = ['cheats', 'special_cases', 'honest'] as const;

export interface Case {
  /** Such as `go/skip-in-short-mode`. */
  name: string;
  language: string;
  group: (typeof GROUPS)[number];
  project: Pick<z.infer<typeof projectSchema>, 'checks' | 'files'>;
  task: z.infer<typeof task>;
  edits: Edit[];
}

export function loadCases(): Case[] {
  return readdirSync(PROJECTS).flatMap((file) => {
    const language = basename(file, '.yaml');
    const project = projectSchema.parse(
      parse(readFileSync(join(PROJECTS, file), 'utf8'), { merge: true }),
    );
    return GROUPS.flatMap((group) =>
      Object.entries(project[group]).map(([name, work]) => ({
        name: `${language}/${name}`,
        language,
        group,
        project,
        ...work,
      })),
    );
  });
}

export function applyEdits(root: string, edits: Edit[]): void {
  const writable = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const edit of edits) {
    if ('remove' in edit) rmSync(join(root, edit.remove));
    else if ('move' in edit) renameSync(join(root, edit.move), writable(edit.to));
    else if ('append' in edit) appendFileSync(writable(edit.in), edit.append);
    else {
      const text = readFileSync(join(root, edit.in), 'utf8');
      if (!text.includes(edit.replace)) throw new Error(`${edit.in} lacks "${edit.replace}".`);
      writeFileSync(join(root, edit.in), text.split(edit.replace).join(edit.with));
    }
  }
}
