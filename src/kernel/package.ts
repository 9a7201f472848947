import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path in `dist/`, found by the package's name, which holds in the source and in the bundle alike. */
export function builtFile(name: string): string {
  const manifest = createRequire(import.meta.url).resolve('baton-hub/package.json');
  return join(dirname(manifest), 'dist', name);
}
