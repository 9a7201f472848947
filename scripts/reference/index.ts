// Writes the reference and the JSON Schemas from the source. With --check, fails if any is stale.
import { join } from 'node:path';
import { readTextIfPresent, writeFileAtomically } from '../../src/kernel/files.ts';
import { commandsPage } from './commands.ts';
import { operationsPage, toolsPage } from './operations.ts';
import { handoffJsonSchema, settingsJsonSchema } from './schemas.ts';
import { settingsPage } from './settings.ts';

const NOTICE = '<!-- Generated from the source by `npm run reference`. -->';

const FILES = {
  'docs/reference/tools.md': `${NOTICE}\n${toolsPage()}`,
  'docs/reference/operations.md': `${NOTICE}\n${operationsPage()}`,
  'docs/reference/commands.md': `${NOTICE}\n${commandsPage()}`,
  'docs/reference/settings.md': `${NOTICE}\n${settingsPage()}`,
  'schemas/baton.schema.json': settingsJsonSchema(),
  'schemas/handoff.schema.json': handoffJsonSchema(),
};

for (const [name, text] of Object.entries(FILES)) {
  const path = join(import.meta.dirname, '../..', name);
  if (readTextIfPresent(path)?.text === `${text}\n`) continue;
  if (process.argv.includes('--check')) {
    console.error(`${name} is stale. Run \`npm run reference\`, and commit the result.`);
    process.exitCode = 1;
  } else {
    writeFileAtomically(path, `${text}\n`);
    console.log(`Wrote ${name}`);
  }
}
