import { hasMail } from '../../agents/launches/api.ts';
import { isRecord } from '../../kernel/collections.ts';
import { announceCall } from './announcements.ts';
import { DIALECTS } from './dialects.ts';
import { type HookEvent, PROBE } from './event.ts';
import { recordHookFailure } from './failures.ts';
import { findPlace, type Place } from './place.ts';
import { noteToolUse } from './tool-uses.ts';

export interface HookOptions {
  /** The repository that the user named. */
  root?: string | undefined;
  /** Has the waiting notes counted by a process that the client does not wait for. */
  collectInBackground(root: string): void;
}

/** Acts on one payload, and returns the reply. Events about tools load the hub only for a message. */
export async function handleHook(client: string, text: string, options: HookOptions) {
  const dialect = DIALECTS.get(client);
  if (!dialect) {
    throw new Error(
      `There is no client "${client}". There are: ${[...DIALECTS.keys()].join(', ')}.`,
    );
  }
  const payload = parsePayload(text);
  if (payload.hook_event_name === PROBE) return { [PROBE]: true };
  const event = dialect(payload);
  const place = event && placeOf(event, options.root);
  if (!event || !place) return {};
  try {
    return await act(event, place, options);
  } catch (error) {
    recordHookFailure(place, error instanceof Error ? error.message : String(error));
    throw error;
  }
}

async function act(event: HookEvent, place: Place, options: HookOptions): Promise<object> {
  if (event.kind === 'call') {
    announceCall(place, event, event.conversation);
    return {};
  }
  if (event.kind === 'tool') {
    const { isBacklogged } = noteToolUse(place, event);
    if (isBacklogged) options.collectInBackground(place.root);
    if (!event.replyAs || !hasMail(place.stateDir, event.conversation)) return {};
  }
  const { handleLifecycleEvent } = await import('./lifecycle-events.ts');
  return handleLifecycleEvent(event, place);
}

/** The parser's own message is not passed on, as it quotes the payload. */
function parsePayload(text: string): Record<string, unknown> {
  try {
    const payload: unknown = JSON.parse(text);
    if (isRecord(payload)) return payload;
  } catch {
    // Reported below, with any other payload that is no object.
  }
  throw new Error('Standard input is not a JSON object.');
}

/** An agent may move among its project's worktrees. Another repository that it visits is not Baton's. */
function placeOf({ folder }: HookEvent, root: string | undefined): Place | undefined {
  const here = findPlace(folder) ?? findPlace(process.cwd());
  const home = findPlace(root || process.env.BATON_ROOT || process.env.CLAUDE_PROJECT_DIR);
  return home && home.stateDir !== here?.stateDir ? home : here;
}
