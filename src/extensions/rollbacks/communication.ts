import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { notify } from '../../core/notifications/api.ts';
import type { Context } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { isoTime } from '../../kernel/clock.ts';
import { encodeLike } from '../../kernel/decode.ts';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { blocks, bullets, inlineCode, inlineText, quoted } from '../../kernel/markdown.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { statusCheckout } from '../../records/status-file/api.ts';
import { confine } from '../../repo/confine.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { mainCheckout } from '../../repo/repository.ts';
import { fromJson } from '../../store/json.ts';
import { type ChecklistItem, type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import { requireRollback, tick } from './records.ts';

const COMPLETED = 'rollback.completed';

/** A failure is not announced here, as its escalation is. */
export async function announce(ctx: Context, rollback: RollbackRow): Promise<void> {
  const isComplete = rollback.status === 'completed';
  await ctx.write((tx) =>
    notify(tx, {
      event: isComplete ? COMPLETED : 'rollback.started',
      severity: rollback.severity,
      subject: rollback.id,
      title: `${rollback.id} ${isComplete ? 'rolled' : 'is rolling'} back ${routeOf(rollback)}`,
      body: `${rollback.reason}\nRead it with: baton rollback show ${rollback.id}`,
    }),
  );
}

/** Each step is tried by itself, and only those that worked are ticked. */
export async function communicateEnding(ctx: Context, { data }: DomainEvent<'rollback.ended'>) {
  const rollback = await requireRollback(ctx.store, data.rollback_id);
  if (rollback.status === 'rejected') return;
  const isComplete = rollback.status === 'completed';
  if (isComplete) await ctx.attempt('Notifying people', () => announce(ctx, rollback));
  const checkout = await mainCheckout(ctx.repository);
  const steps: [ChecklistItem, boolean | undefined][] = [
    ['status_updated', await ctx.attempt('Updating STATUS.md', () => showInStatus(ctx, rollback))],
    [
      'incident_documented',
      await ctx.attempt('Adding to DECISIONS.md', async () =>
        appendDecision(checkout, endingEntry(rollback)),
      ),
    ],
  ];
  if (!isComplete) return;
  const done = steps.flatMap(([item, hasWorked]) => (hasWorked ? item : []));
  await ctx.write(async (tx) => tick(tx, await requireRollback(tx, rollback.id), done, 'baton'));
}

async function showInStatus(ctx: Context, rollback: RollbackRow): Promise<boolean> {
  const checkout = await statusCheckout(ctx.workspace);
  if (checkout === undefined) return false;
  return readTextIfPresent(join(checkout, OWN_PATHS.status))?.text.includes(rollback.id) ?? false;
}

export async function documentFindings(ctx: Context, { data }: DomainEvent<'rollback.updated'>) {
  const rollback = await requireRollback(ctx.store, data.rollback_id);
  const sections = [
    { field: 'root_cause', title: 'Root cause', text: rollback.root_cause },
    { field: 'fix_plan', title: 'Planned fix', text: rollback.fix_plan },
  ].flatMap(({ field, title, text }) =>
    text && data.fields.includes(field) ? `${title}:\n\n${quoted(text)}` : [],
  );
  if (sections.length === 0) return;
  const heading = `## ${rollback.id}: findings, ${isoTime(await ctx.store.now()).slice(0, 10)}`;
  appendDecision(await mainCheckout(ctx.repository), blocks(heading, ...sections));
}

function endingEntry(rollback: RollbackRow): string {
  const { id, from_version, to_version, failure, auto_triggered, decision_id } = rollback;
  const { affected_components = [] } = fromJson(rollback.incident);
  const target = to_version === null ? '' : ` to ${inlineCode(to_version)}`;
  const verb = failure === null ? 'rolled back' : 'failed to roll back';
  const facts = [
    `When: ${isoTime(rollback.ended_at ?? rollback.detected_at)}`,
    `Trigger: ${inlineText(rollback.reason)} (${rollback.severity})`,
    `Decided: ${auto_triggered ? 'automatically' : 'by a person'}`,
    affected_components.length > 0 && `Affected: ${inlineText(affected_components.join(', '))}`,
    failure === null
      ? `Health check: ${fromJson(rollback.post_checks).health_check ?? 'not run'}`
      : `Failure: ${inlineText(failure)} Escalated as ${decision_id}.`,
  ];
  return blocks(`## ${id}: ${verb} ${inlineCode(from_version)}${target}`, bullets(facts));
}

/** The file is the user's, so Baton only ever adds to its end. */
function appendDecision(checkout: string, entry: string): boolean {
  const places = ['docs/DECISIONS.md', 'DECISIONS.md'] as const;
  const place = places.find((path) => existsSync(join(checkout, path))) ?? places[0];
  const { absolute } = confine(checkout, place);
  const existing = readTextIfPresent(absolute);
  const before = existing?.text.replace(/\n?$/, '\n') ?? '# Decisions\n';
  const text = `${before}\n${maskSecrets(entry)}\n`;
  writeFileAtomically(absolute, existing ? encodeLike(existing, text) : text);
  return true;
}
