import { join } from 'node:path';
import { MINUTE } from '../../kernel/clock.ts';
import { isRecord } from '../../kernel/collections.ts';
import { DropBox, type Note } from '../../kernel/drop-box.ts';
import { sha256 } from '../../kernel/ids.ts';
import { textAt } from '../fields.ts';
import type { Place } from './place.ts';

// Most clients do not tell an MCP server which conversation a call comes from, but they do tell
// hooks. So the hook that runs before one of Baton's tools announces the call, and the server that
// then receives that call knows whose it is.

interface ToolCall {
  tool: string;
  input: unknown;
}

/**
 * How long an announcement is kept: long enough for a person to approve the call. That of a refused
 * call just expires.
 */
const LIFETIME = 10 * MINUTE;

function announcements({ stateDir }: Place): DropBox {
  return new DropBox(join(stateDir, 'hooks', 'calls'));
}

function fingerprint({ tool, input }: ToolCall): string {
  const sorted = (_key: string, value: unknown) =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return sha256(JSON.stringify([tool, input ?? {}], sorted));
}

export function announceCall(place: Place, call: ToolCall, conversation: string): void {
  const box = announcements(place);
  // Remove stale announcements here, because no local server may ever read them, as when the client
  // uses a remote one.
  for (const note of box.list().filter(isStale)) box.remove(note);
  box.drop({ call: fingerprint(call), conversation, worktree: place.root });
}

function isStale({ at }: Note): boolean {
  return Date.now() - at > LIFETIME;
}

/**
 * The conversation that announced this call. If several announced the very same one, it is the
 * server's usual conversation, else the latest in its worktree.
 */
export function takeAnnouncement(place: Place, call: ToolCall, usual: string | undefined) {
  try {
    const box = announcements(place);
    const notes = box
      .list()
      .filter((note) => !isStale(note))
      .reverse();
    if (notes.length === 0) return undefined;

    const wanted = fingerprint(call);
    const matches = notes
      .map((note) => ({ note, content: box.read(note) }))
      .filter(({ content }) => textAt(content, 'call') === wanted);
    const chosen =
      matches.find(({ content }) => textAt(content, 'conversation') === usual) ??
      matches.find(({ content }) => textAt(content, 'worktree') === place.root) ??
      matches[0];
    if (chosen) box.remove(chosen.note);
    return textAt(chosen?.content, 'conversation');
  } catch {
    // Ignore the failure: losing the call's attribution is better than failing the call.
    return undefined;
  }
}
