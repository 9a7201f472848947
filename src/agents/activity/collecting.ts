import * as z from 'zod';
import { patchClaim, restoreClaim } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { batches, groupBy } from '../../kernel/collections.ts';
import type { DropBox, Note } from '../../kernel/drop-box.ts';
import { countToolUse, ensureClientSession, heldClaimsOf, patchSession } from '../sessions/api.ts';
import { discardOldReceipts, isFirstTime } from './receipts.ts';
import { type ToolNote, toolNotes } from './tool-notes.ts';

/** Few enough that other writers never wait long for a backlog. */
const NOTES_PER_WRITE = 100;

interface ReceivedNote extends ToolNote {
  age: number;
}

/** A note that the database refused would stay, and fail every later collection too. */
function noteSchema(): z.ZodType<ToolNote> {
  const text = z.string().refine((value) => value.length <= 4096 && !value.includes('\0'));
  return z.object({
    client: text,
    conversation: text,
    worktree: text,
    id: text.max(64),
    tool: text,
    action: text,
    failed: z.boolean(),
    read: z.array(text),
    modified: z.array(text),
    seesReads: z.boolean(),
  });
}

/**
 * Counts the notes that hooks have left. Each counts once, even if several processes collect at the
 * same time.
 */
export async function collectToolUses(ctx: Context): Promise<void> {
  const box = toolNotes(ctx.repository.stateDir);
  for (const batch of batches(box.list(), NOTES_PER_WRITE)) {
    const notes = readNotes(box, batch);
    if (notes.length > 0) await ctx.asBaton((own) => own.write((tx) => countNotes(tx, notes)));
    for (const note of batch) box.remove(note);
  }
}

function readNotes(box: DropBox, batch: Note[]): ReceivedNote[] {
  const schema = noteSchema();
  return batch.flatMap((note) => {
    const { data } = schema.safeParse(box.read(note));
    // Work from the note's age, because the database's clock may differ from this machine's.
    return data ? [{ ...data, age: Math.max(0, Date.now() - note.at) }] : [];
  });
}

async function countNotes(tx: Tx, notes: ReceivedNote[]): Promise<void> {
  const fresh: ReceivedNote[] = [];
  for (const note of notes) {
    if (await isFirstTime(tx, note.id, DAY)) fresh.push(note);
  }
  for (const [key, uses] of groupBy(fresh, (note) => note.conversation)) {
    const last = uses.at(-1);
    if (!last) continue;
    const { client, worktree } = last;
    const session = await ensureClientSession(tx, { client, key, worktree });
    for (const use of uses) {
      const observes = use.seesReads ? undefined : (['files_modified'] as const);
      await countToolUse(tx, session.id, { ...use, observes });
    }
    // A note that is found days later shows that the agent was alive then, and not now.
    const heardAt = tx.now - last.age;
    await patchSession(tx, session.id, {
      active_at: Math.max(session.active_at, heardAt),
      expires_at: Math.max(session.expires_at, heardAt + session.lease),
    });
    await renewClaims(tx, session.id, heardAt);
  }
  await discardOldReceipts(tx);
}

async function renewClaims(tx: Tx, sessionId: string, heardAt: number): Promise<void> {
  for (const claim of await heldClaimsOf(tx, sessionId)) {
    await patchClaim(tx, claim, {
      active_at: Math.max(claim.active_at, heardAt),
      expires_at: Math.max(claim.expires_at, heardAt + claim.lease),
    });
  }
  // Do not renew a lapsed claim for an agent that has since taken another task.
  const latest = await tx.db
    .selectFrom('claims')
    .selectAll()
    .where('session_id', '=', sessionId)
    .orderBy('started_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (latest?.state === 'lapsed' && heardAt + latest.lease > tx.now) await restoreClaim(tx, latest);
}
