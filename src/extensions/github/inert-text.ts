import { inlineCode, inlineText, maskedHead, quoted } from '../../kernel/markdown.ts';
import { clip, oneLine } from '../../kernel/text.ts';

// GitHub acts on text: it notifies whoever is mentioned, and closes the issue that follows "fixes".
// Whatever Baton did not write itself goes out through one of these.

/** The start of `@user`, `#12`, `GH-12`, an issue's number in an address, or one of Baton's marks. */
const ACTIVE_PREFIX = /@(?=\w)|<(?=!--)|(?:#|\bGH-|\/(?:issues|pull)\/)(?=\d)/gi;
const ZERO_WIDTH_SPACE = '\u200b';

/** A backslash does not stop GitHub, and means nothing in a title or a squashed commit's message. */
function defused(text: string): string {
  return text.replace(ACTIVE_PREFIX, `$&${ZERO_WIDTH_SPACE}`);
}

/** One line for where Markdown is not read, such as a title. */
export function inertPlain(text: string, length: number): string {
  return clip(defused(oneLine(maskedHead(text, length))), length);
}

export function inertLine(text: string, length = 200): string {
  return inlineText(inertPlain(text, length));
}

export function inertCode(text: string, length = 200): string {
  return inlineCode(inertPlain(text, length));
}

export function inertQuote(text: string, length: number): string {
  return quoted(clip(defused(maskedHead(text, length)), length));
}
