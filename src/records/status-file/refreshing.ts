import type { Context } from '../../engine/context.ts';
import { readTextIfPresent } from '../../kernel/files.ts';
import { confine } from '../../repo/confine.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { archivesOf, referenceTo, statusArchives } from './compression/archives.ts';
import { compress } from './compression/compressing.ts';
import { countLines, MOST_LINES, sizeTrigger } from './compression/triggers.ts';
import { gatherStatus } from './facts.ts';
import { type OwnSection, putSection } from './own-sections.ts';
import { saveStatus } from './saving.ts';
import { sectionTexts } from './text.ts';
import type { StatusFileOutcome } from './views.ts';

const path = OWN_PATHS.status;

const OPENING = `# Project Status

Baton rewrites what stands between its markers. Everything else in this file is yours.

## Memory

What every agent should know. This section is never archived.
`;

/**
 * Writes Baton's sections, and compresses them if that is due. The write lock is held throughout, so
 * that two processes neither archive the same rows nor put an older state over a newer one.
 */
export async function refreshStatus(
  ctx: Context,
  root: string,
  endedPhase?: string,
): Promise<StatusFileOutcome> {
  const project = (await ctx.settings()).workspace ?? ctx.repository.name;
  const outcome = await ctx.store.transact('exclusive', async (transaction) => {
    const facts = await gatherStatus(transaction);
    const before = readTextIfPresent(confine(root, path).absolute);
    const archives = statusArchives(root);
    const own = archivesOf(path, archives);
    const archived = new Set(own.flatMap(({ text }) => text.split('\n')));
    const sections = {
      ...sectionTexts(project, facts, archived),
      ...(own.length > 0 && { archives: referenceTo(own) }),
    };
    let text = before?.text ?? OPENING;
    for (const [name, body] of Object.entries(sections)) {
      text = await putSection(path, text, name as OwnSection, body);
    }
    // Parsing the file costs more than all the rest, so it waits until a trigger is met.
    const handoffs = countLines(sections.handoff) - 2;
    const reason = endedPhase && `Phase completed: ${endedPhase}`;
    const compressed =
      sizeTrigger(countLines(text), handoffs) || reason
        ? await compress({ path, text, archives, now: transaction.now, reason, onlyOwn: true })
        : undefined;
    return saveStatus({ root, path, before }, text, compressed);
  });
  if (outcome.compression && outcome.lines > MOST_LINES) {
    ctx.warn(
      `${path} is still over ${MOST_LINES} lines. \`baton compress\` trims your sections too.`,
    );
  }
  return outcome;
}
