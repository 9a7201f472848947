import type { Context } from '../../engine/context.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { didYouMean } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, TaskRow } from '../../store/schema/queue.ts';

const DEFAULT_TIMEOUT_SECONDS = 600;

/** The configured checks, or the named ones among them, in the order of the settings. */
export function configuredChecks(
  settings: Settings,
  names?: readonly string[] | null,
): CheckCommand[] {
  return Object.entries(settings.checks)
    .filter(([name]) => !names?.length || names.includes(name))
    .map(([name, check]) => ({
      name,
      ...check,
      timeout_seconds: check.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS,
      wrapper: settings.check_wrapper,
    }));
}

/** If a check that the task names has been renamed since, all apply: it must not go unchecked. */
export function checksFor(settings: Settings, task: TaskRow): CheckCommand[] {
  const names = fromJson(task.checks);
  const areAllKnown = names?.every((name) => Object.hasOwn(settings.checks, name));
  return configuredChecks(settings, areAllKnown ? names : null);
}

/** A caller chooses among the configured checks by name, and can never supply a command. */
export async function assertChecksExist(
  ctx: Context,
  names: readonly string[] = [],
  field = 'checks',
) {
  if (names.length === 0) return;
  const known = Object.keys((await ctx.settings()).checks);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const advice =
    known.length > 0 ? `It has: ${known.join(', ')}.` : 'It has none; add it there first.';
  const suggestion = didYouMean(unknown, known);
  throw invalidArgument(field, `"${unknown}" is not a check in baton.yaml. ${advice}${suggestion}`);
}
