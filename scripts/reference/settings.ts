import { paragraphs } from '../../src/frontends/cli/terminal.ts';
import { inputJsonSchema } from '../../src/kernel/json-schema.ts';
import { settingsSchema } from '../../src/kernel/settings/index.ts';
import { fieldTable } from './fields.ts';

const INTRODUCTION = `# Settings

\`baton.yaml\` is optional. The copy that is committed on the default branch is the one in force, so that
no agent can change the checks that judge it; the working copy counts only until one is committed. A
setting that Baton does not know is refused, with the nearest that it does.
[schemas/baton.schema.json](../../schemas/baton.schema.json) gives editors completion.`;

export function settingsPage(): string {
  return paragraphs(INTRODUCTION, fieldTable(inputJsonSchema(settingsSchema), 'Setting', 4));
}
