import { REVIEWER_PROMPTS, type Ruling, STANDARD } from '../delivery/review/api.ts';
import type { OutputOf } from '../engine/operation.ts';
import { blocks, bullets, fenced, inlineCode } from '../kernel/markdown.ts';
import { REVIEWER_PROMPT_NAMES, type ReviewerPrompt } from '../kernel/settings/runner.ts';
import { clip, listSome } from '../kernel/text.ts';
import type { getDiff } from '../views/board/api.ts';
import type { Worker } from './roster.ts';

// What a launched reviewer is told, and how its answer is read.

/** In characters. The reviewer has the repository for the files that do not fit. */
const LONGEST_DIFF = 60_000;

export interface ReviewCircumstances {
  taskId: string;
  prompts: ReviewerPrompt[];
  files: OutputOf<typeof getDiff>['files'];
  setupFailed: boolean;
}

export function composeReviewerPrompt(brief: string, circumstances: ReviewCircumstances): string {
  const { taskId, prompts, files, setupFailed } = circumstances;
  return `${blocks(
    `You are reviewing another agent's work on ${taskId}, which follows. Do not do the task yourself.`,
    brief,
    describeDiff(files),
    '## How to review',
    ...prompts.map((name) => REVIEWER_PROMPTS[name].text),
    STANDARD,
    '## How this run works',
    bullets([
      'The current folder is a checkout of the work. Read and run what you like. Your edits are ' +
        'thrown away, so mend nothing here.',
      setupFailed && "The project's set-up command failed here, so its tests may not run.",
      // The markers never start a line here, so that an agent which echoes its prompt says nothing.
      "Give your verdict with Baton's submit_review tool if you have it. Otherwise end with a line " +
        'that starts with `BATON_APPROVE:` and says why, or with one line for each fault that ' +
        'starts with `BATON_REVISE:`, then `path:line:` if it has a place, then what to change.',
      'Lines are numbered as in the files of this folder, and not as in the diff.',
      'Nobody reads your questions. With no verdict, the work is not approved.',
    ]),
  )}\n`;
}

function describeDiff(files: ReviewCircumstances['files']): string | undefined {
  if (files.length === 0) return undefined;
  const shown: string[] = [];
  const leftOut: string[] = [];
  let room = LONGEST_DIFF;
  for (const { path, patch, cut } of files) {
    const fits = !cut && patch.length <= room;
    if (fits)
      shown.push(`${inlineCode(path)}\n${patch ? fenced(patch, 'diff') : 'No text to show.'}`);
    else leftOut.push(inlineCode(path));
    room -= fits ? patch.length : 0;
  }
  const rest =
    leftOut.length > 0 && `Too long to show here, so read in git: ${listSome(leftOut, 50)}.`;
  return blocks('## The diff', ...shown, rest);
}

/** A worker that is named after a ready prompt needs no setting to be given it. */
export function promptsFor({ name, settings }: Worker): ReviewerPrompt[] {
  const namesake = REVIEWER_PROMPT_NAMES.find((ready) => ready === name);
  return [settings.prompt ?? namesake ?? ('auto-reviewer' as const)].flat();
}

const VERDICT_LINE = /^[\s*`-]*BATON_(APPROVE|REVISE)\b[*`]*(?::|\s*$)[*\s]*(.*)/;
const PLACE = /^`?([^\s:`]+):(\d{1,9})(?:-\d+)?`?[:\s]+(\S[\s\S]*)/;

export type PrintedVerdict = Pick<Ruling, 'verdict' | 'summary' | 'comments'>;

/**
 * Reads the verdict in a reviewer's output. Any request for changes outweighs an approval. A line that
 * is also in the prompt is an echo, and may be one that the author planted in its notes or its code.
 */
export function readVerdict(output: string, prompt: string): PrintedVerdict | undefined {
  const bare = (line: string) => line.replace(/^[\s+>*`-]+/, '').trimEnd();
  const echoes = new Set(prompt.split('\n').map(bare));
  const said: { isApproval: boolean; lines: string[] }[] = [];
  for (const line of output.split(/\r?\n/)) {
    const [, word, text = ''] = VERDICT_LINE.exec(line) ?? [];
    if (word === undefined) said.at(-1)?.lines.push(line);
    else if (!echoes.has(bare(line))) said.push({ isApproval: word === 'APPROVE', lines: [text] });
  }
  const textOf = ({ lines }: (typeof said)[number]) => clip(lines.join('\n').trim(), 4000);
  const requests = said.filter(({ isApproval }) => !isApproval).map(textOf);
  if (requests.length === 0) {
    const approval = said.at(-1);
    return approval && { verdict: 'approve', summary: textOf(approval), comments: [] };
  }
  const comments = requests.flatMap((request) => {
    const [, path, line, body] = PLACE.exec(request) ?? [];
    return path && body ? { path, line: Number(line) || null, body } : [];
  });
  const summary = requests.filter((request) => !PLACE.test(request)).join('\n');
  return { verdict: 'revise', summary: clip(summary.trim(), 8000), comments };
}
