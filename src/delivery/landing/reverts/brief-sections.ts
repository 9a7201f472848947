import type { Reversal } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../../engine/feature.ts';
import { blocks, inlineCode } from '../../../kernel/markdown.ts';
import type { Lookup, Reader } from '../../../store/sql.ts';
import { historyOf, selectHistory } from './history.ts';

export function revertLookups(_ctx: Context, { task }: BriefSubject): Lookup[] {
  return task ? [selectHistory.lookup({ taskId: task.id })] : [];
}

export async function revertSections(_ctx: Context, { task, claim }: BriefSubject, reader: Reader) {
  if (!task) return [];
  const { revert, landings, recalledFor } = await historyOf(reader, task.id);
  const section = { topic: 'review', source: `\`baton log --task ${task.id}\`` } as const;
  const sections: BriefSection[] = [];
  if (revert && landings.length === 0) {
    const body = describeRevert(task.id, revert, claim?.holder === 'runner');
    sections.push({ ...section, title: `${task.id} was reverted`, body });
  }
  if (recalledFor) {
    const body =
      `The work on this task built on ${recalledFor}, which was then taken back and done again. ` +
      'The work is kept: make it fit what is there now.';
    sections.push({ ...section, title: `${task.id} had to wait again`, body });
  }
  return sections;
}

function describeRevert(taskId: string, revert: Reversal & { by: string }, isLaunched: boolean) {
  const { by, named, reason, branch, landings } = revert;
  const cause = named === taskId ? '' : `, together with ${named}, which it built on`;
  const commits = landings.map((commit) => commit.slice(0, 12)).join(' ');
  return blocks(
    `This task was done once, and ${by} took the work out again${cause}.`,
    reason ? `Their reason: ${reason}` : 'They gave no reason.',
    `Do it afresh. \`git show --first-parent ${commits}\` shows the earlier work.`,
    !isLaunched && `Start from ${inlineCode(branch)} as it is now, which lacks that work.`,
  );
}
