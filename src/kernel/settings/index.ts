import * as z from 'zod';
import { isRecord } from '../collections.ts';
import { parseYaml } from '../documents.ts';
import { invalid } from '../errors.ts';
import { didYouMean } from '../text.ts';
import { describeProblems, fieldName, validate } from '../validate.ts';
import { decisionsSettings } from './decisions.ts';
import { deliverySettings } from './delivery.ts';
import { githubSettings } from './github.ts';
import { journalSettings } from './journal.ts';
import { protocolsSettings } from './protocols.ts';
import { queueSettings } from './queue.ts';
import { runnerSettings } from './runner.ts';

export { SETTINGS_FILE } from './file-name.ts';

export const settingsSchema = z.object({
  ...queueSettings,
  ...journalSettings,
  ...decisionsSettings,
  ...protocolsSettings,
  ...runnerSettings,
  ...deliverySettings,
  ...githubSettings,
});

export type Settings = z.output<typeof settingsSchema>;

export function defaultSettings(): Settings {
  return settingsSchema.parse({});
}

/** A mistyped setting is refused, because ignoring `cheks:` would silently turn checking off. */
export async function parseSettings(text: string, name: string): Promise<Settings> {
  const document = (await parseYaml(text, name, { keepsDigits: true })) ?? {};
  if (!isRecord(document)) {
    const advice = 'Write each as "name: value", with a space after the colon.';
    throw invalid('INVALID_SETTINGS', `${name} does not hold settings. ${advice}`);
  }
  const result = validate(settingsSchema, document);
  const [stray] = result.unknownKeys;
  if (stray) {
    const field = fieldName([...stray.path, stray.key]);
    const advice =
      didYouMean(stray.key, stray.unused) || ` Known here: ${stray.unused.join(', ')}.`;
    throw invalid('INVALID_SETTINGS', `${name}: "${field}" is not a setting.${advice}`, { field });
  }
  if (!result.ok) {
    const { problems } = result;
    throw invalid('INVALID_SETTINGS', `${name}: ${describeProblems(problems)}`, { problems });
  }
  return result.value;
}
