import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { readTextFile } from '../../kernel/files.ts';

/** A file of the package's templates/ folder, with each `{{name}}` filled in. */
export function fillTemplate(name: string, values: Record<string, string> = {}): string {
  const manifest = createRequire(import.meta.url).resolve('baton-hub/package.json');
  const { text } = readTextFile(join(dirname(manifest), 'templates', name));
  return text.replace(/\{\{(\w+)\}\}/g, (blank, key: string) => values[key] ?? blank);
}

/** Where `baton workflow` puts its template. */
export const WORKFLOW = '.github/workflows/validate-handoff-readonly.yml';
