import { printable } from '../../kernel/text.ts';

const KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)/;
const ISSUE = /(?:(?:[\w.-]+\/[\w.-]+)?#|GH-|https?:\/\/\S{1,300}\/(?:issues|pull)\/)\d/;

/** GitHub closes the issue when a commit with such words reaches the default branch. */
const CLOSING_WORDS = new RegExp(`(${KEYWORD.source})[:\\s]+(?=${ISSUE.source})`, 'gi');

export function closesIssue(message: string): boolean {
  return message.search(CLOSING_WORDS) >= 0;
}

/** "Fixes issue #12" says the same to a person, and closes nothing. */
export function closingNothing(text: string): string {
  return printable(text).replace(CLOSING_WORDS, '$1 issue ');
}
