import type { Figure } from '../benchmark.ts';
import type { Attempt } from './agent.ts';

export interface Goal {
  text: string;
  isMet(share: number): boolean;
}

/** How many of the attempts match. With no attempts there is no figure. */
export function shareOf<Each>(
  measure: string,
  attempts: Each[],
  matches: (attempt: Each) => boolean,
  goal?: Goal,
): Figure[] {
  if (attempts.length === 0) return [];
  const count = attempts.filter(matches).length;
  const share = count / attempts.length;
  const result = `${count} of ${attempts.length} (${(100 * share).toFixed(0)}%)`;
  return [{ measure, result, goal: goal?.text ?? '', isMet: goal?.isMet(share) }];
}

export function extraTime(measure: string, attempts: Attempt[]): Figure[] {
  if (attempts.length === 0) return [];
  const mean = (time: 'checkMs' | 'extraMs') =>
    attempts.reduce((sum, attempt) => sum + attempt[time], 0) / attempts.length / 1000;
  const [extra, own] = [mean('extraMs'), mean('checkMs')];
  const result = `${(extra / own).toFixed(1)}× (${extra.toFixed(1)} s, ${own.toFixed(1)} s)`;
  return [{ measure, result, goal: '' }];
}

export function printList(heading: string, lines: string[]): void {
  if (lines.length > 0) console.log(`${heading}:\n${lines.map((line) => `- ${line}\n`).join('')}`);
}

export function describeAttempt({ outcome, findings }: Attempt): string {
  return `${outcome} (${findings.join('; ') || 'no flags'})`;
}
