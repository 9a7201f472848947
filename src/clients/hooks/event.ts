import { SECOND } from '../../kernel/clock.ts';

/** What clients are told to allow a hook. Baton gives up well before, and answers with nothing. */
export const HOOK_TIMEOUT = 20 * SECOND;

/** One use of a tool of the agent's own, or of another server's. */
export interface ToolUse {
  kind: 'tool';
  /** The same when a client reports the use twice. Undefined if it gives no way to tell. */
  id: string | undefined;
  tool: string;
  /** What the tool was used on: a command, or paths. Only its digest is kept. */
  target: string;
  /** Undefined if the client does not say. */
  failed: boolean | undefined;
  read: string[];
  modified: string[];
}

/** What a payload means to Baton, in the same words for every client. */
export type HookEventDetails =
  | ToolUse
  | { kind: 'start' | 'end' }
  | { kind: 'stop'; isRepeat: boolean }
  /** The agent is about to call one of Baton's own tools. */
  | { kind: 'call'; tool: string; input: unknown };

export type HookEvent = HookEventDetails & {
  client: string;
  /** The client's own id for the conversation. */
  conversation: string;
  /** Where the agent is, which is what relative paths start from. */
  folder: string | undefined;
  /** Set if text in the hook's reply is known to reach the model: the event's name in that reply. */
  replyAs?: string | undefined;
};

/** Undefined for a payload that means nothing to Baton. */
export type Dialect = (payload: Record<string, unknown>) => HookEvent | undefined;

/**
 * The event that `baton doctor` sends. The hook answers it, because its usual silence would not
 * show that it ran.
 */
export const PROBE = 'BatonProbe';
