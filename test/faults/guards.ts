import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PROJECT = join(import.meta.dirname, '../..');

/** Guards in the built code, and what to put in their place. The harness must notice each loss. */
const GUARDS = {
  leases: [['IS_HELD).where("expires_at", "<=", now)', 'IS_HELD).where("expires_at", "<", 0)']],
  // Ownership is checked when the claim is read, and again in the update of the task's status.
  ownership: [
    ['if (claim.state === "held") return {', 'if (true) return {'],
    ['"in", from).$if(by.includes("holder"),', '"is not", null).$if(false,'],
  ],
  'commit-outcome': [['if (committing && ', 'if (false && ']],
  review: [['const asked = reviewersFor(', 'const asked = []; reviewersFor(']],
  'landing-checks': [['const failure = await run(false);', 'const failure = undefined;']],
};

/** The `baton` command as it was built, or a copy of it in the folder that lacks one guard. */
export function commandWithout(guard: string | undefined, folder: string) {
  if (guard === undefined) return join(PROJECT, 'dist/cli.js');

  const bundle = join(folder, 'dist');
  cpSync(join(PROJECT, 'dist'), bundle, { recursive: true });
  cpSync(join(PROJECT, 'package.json'), join(folder, 'package.json'));
  symlinkSync(join(PROJECT, 'node_modules'), join(folder, 'node_modules'));

  for (const [original, replacement] of GUARDS[guard]) replaceIn(bundle, original, replacement);
  return join(bundle, 'cli.js');
}

function replaceIn(bundle: string, original: string, replacement: string) {
  const chunks = readdirSync(bundle)
    .filter((name) => /\.c?js$/.test(name))
    .map((name) => join(bundle, name))
    .filter((path) => readFileSync(path, 'utf8').includes(original));
  if (chunks.length === 0) throw new Error(`The build no longer has: ${original}`);
  for (const path of chunks) {
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(original, replacement));
  }
}
