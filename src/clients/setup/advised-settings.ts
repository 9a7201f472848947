import { valueAt } from '../../kernel/collections.ts';
import { parseYaml } from '../../kernel/documents.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import type { SettingsInForce } from '../../repo/settings-source.ts';

/** What a new project starts with, and an older one is advised to add. Absent, these are off. */
export function advisedSettings(defaultBranch: string) {
  return [
    {
      why: 'Runs the old and the new tests to see whether a pass proves anything, and holds doubtful work.',
      section: 'proof',
      values: { mode: 'enforce' },
    },
    {
      why: `Checks waiting tasks together, and merges ${defaultBranch} in whenever it moves.`,
      section: 'landing',
      values: { batch: 16, follow: defaultBranch },
    },
  ];
}

export interface AdvisedSetting {
  line: string;
  why: string;
}

/** Those of which a project with checks says nothing. One that it has set otherwise is its choice. */
export async function missingAdvisedSettings({
  settings,
  text,
  defaultBranch,
}: SettingsInForce): Promise<AdvisedSetting[]> {
  if (Object.keys(settings.checks).length === 0) return [];
  const written = await parseYaml(text, SETTINGS_FILE);
  const missing = advisedSettings(defaultBranch.name).filter(({ section, values }) =>
    Object.keys(values).every((key) => valueAt(written, section, key) === undefined),
  );
  return missing.map(({ section, values, why }) => ({ line: settingLine(section, values), why }));
}

/** A section of the settings as one line of YAML. */
export function settingLine(section: string, values: object): string {
  const pairs = Object.entries(values).map(([key, value]) => `${key}: ${flowValue(value)}`);
  return `${section}: {${pairs.join(', ')}}`;
}

function flowValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flowValue).join(', ')}]`;
  const isPlain =
    typeof value === 'string' &&
    /^\.?[a-z][\w ./=-]*$/i.test(value) &&
    !/^(true|false|null)$/i.test(value);
  return isPlain ? value : JSON.stringify(value);
}
