import { gemini } from '../gemini.ts';
import type { Headless } from '../headless.ts';

/** What Baton knows of a particular agent, beyond the protocol. */
export interface Quirks {
  /** Cancelling a turn erases it, prompt and all, so the agent is killed instead. */
  erasesCancelledTurn?: boolean;
  /** For an agent that reports its usage only at the end of a turn. */
  readUsage?: Headless['readUsage'] | undefined;
}

/** `name` is what the agent calls itself in its greeting. */
export function quirksOf(name: string | undefined): Quirks {
  if (name !== 'gemini-cli') return {};
  return { erasesCancelledTurn: true, readUsage: gemini.headless?.readUsage };
}
