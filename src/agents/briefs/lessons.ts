import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { unique } from '../../kernel/collections.ts';
import { inlineCode } from '../../kernel/markdown.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';
import {
  blockersIn,
  extendBundle,
  type Field,
  filesOthersFound,
  filesToRead,
  findSession,
  groupBlockers,
} from '../sessions/api.ts';

const NO_LESSON = ['AWAITING_DECISION', 'VERIFICATION_FAILED'];
const MOST_BLOCKERS = 5;
const MOST_FOUND_FILES = 12;

export function fieldOf({ task, planId }: BriefSubject): Field {
  return { planId: planId ?? null, scope: task ? fromJson(task.scope) : [] };
}

/**
 * The blockers that earlier sessions of the same plan or scope met, and the files that they had to
 * find for themselves.
 */
export async function lessonSections(
  ctx: Context,
  subject: BriefSubject,
  reader: Reader,
): Promise<BriefSection[]> {
  const sections = [
    await blockersSection(reader, subject),
    await filesSection(ctx, subject, reader),
  ];
  return sections.filter(({ body }) => body !== '');
}

async function blockersSection(reader: Reader, subject: BriefSubject): Promise<BriefSection> {
  const { task } = subject;
  // A question is over once it is answered, and its answer reaches those whom it concerns. That a
  // check refused some work is no lesson for other work, and a task's last failure has its own section.
  const lastFailure = fromJson(task?.problem ?? null)?.code;
  const met = (await blockersIn(reader, fieldOf(subject))).filter(
    ({ code, task_id }) =>
      !NO_LESSON.includes(code) && !(task_id === task?.id && code === lastFailure),
  );
  const patterns = groupBlockers(met.reverse());
  const lines = patterns.slice(0, MOST_BLOCKERS).flatMap(([latest, ...earlier]) => {
    const times = earlier.length > 0 ? `, ${earlier.length + 1} times in all` : '';
    return latest ? `- ${clip(latest.notes, 300)} (${latest.task_id}${times})` : [];
  });
  const source = '`baton search WORDS --kind task`';
  return { topic: 'notes', title: 'Known blockers', body: lines.join('\n'), source };
}

async function filesSection(
  ctx: Context,
  subject: BriefSubject,
  reader: Reader,
): Promise<BriefSection> {
  const { task, claim, sessionId } = subject;
  const worktree = claim ? claim.worktree : ctx.worktree;
  const isReachable = worktree !== null && (!claim || claim.host === ctx.workspace.host);
  const found = (await filesOthersFound(reader, fieldOf(subject), sessionId))
    .filter((path) => !isReachable || existsSync(join(worktree, path)))
    .slice(0, MOST_FOUND_FILES);
  const session = task && found.length === 0 ? undefined : await findSession(ctx.store, sessionId);
  const bundle = session ? fromJson(session.bundle) : [];

  // The files are added to the session's context bundle only now, when the brief tells the agent
  // about them.
  const news = found.filter((path) => !bundle.includes(path));
  if (session && news.length > 0) await ctx.write((tx) => extendBundle(tx, session.id, news));

  const given = task ? filesToRead(fromJson(task.context), worktree) : bundle;
  const lines = unique([...given, ...found]).map((path) => {
    const why = found.includes(path) ? ' (earlier sessions had to look for it)' : '';
    return `- ${inlineCode(path)}${why}`;
  });
  const source = task ? `get_task ${task.id}` : '`baton session show ID`';
  return { topic: 'files', title: 'Files to read', body: lines.join('\n'), source };
}
