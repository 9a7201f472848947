import { inlineCode, inlineText, quoted } from '../../kernel/markdown.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, head, oneLine, printable } from '../../kernel/text.ts';
import { countTokens } from '../../kernel/tokens.ts';

/** Longer than any credential, so that one which straddles a cut is still recognised. */
const LOOKAHEAD = 4000;

function masked(text: string, length: number): string {
  return maskSecrets(printable(head(text, length + LOOKAHEAD)));
}

/** Somebody's words as one line that is safe in git and in Markdown. */
export function words(text: string, length = 200): string {
  return inlineText(clip(oneLine(masked(text, length)), length));
}

/** The same, for a name or a path. */
export function code(text: string, length = 200): string {
  return inlineCode(clip(masked(text, length), length));
}

export function link(label: string, path: string): string {
  const escaped = encodeURI(path).replace(
    /[()#?]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `[${label}](${escaped})`;
}

type Part = string | false | null | undefined;

export function blocks(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function bullets(items: readonly Part[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

/** A list of `**Label**: value`, without the labels that have no value. */
export function labelled(entries: Record<string, Part>): string {
  return bullets(
    Object.entries(entries).map(([label, value]) => value && `**${label}**: ${value}`),
  );
}

/** Writes at a fraction of full length. Each length that it is given is the one at full size. */
export class Pen {
  readonly #scale: number;

  constructor(scale: number) {
    this.#scale = scale;
  }

  words(text: string, length: number): string {
    return words(text, this.#length(length));
  }

  code(text: string, length: number): string {
    return code(text, this.#length(length));
  }

  quote(text: string, length: number): string {
    return quoted(clip(masked(text, length).trim(), this.#length(length)));
  }

  some<Item>(items: readonly Item[], most: number): Item[] {
    return items.slice(0, Math.ceil(most * this.#scale));
  }

  /** The first items, and how many were left out. */
  list<Item>(items: readonly Item[], most: number, write: (item: Item) => string): string {
    const shown = this.some(items, most);
    const rest = items.length - shown.length;
    return bullets([...shown.map(write), rest > 0 && `…and ${rest} more`]);
  }

  #length(full: number): number {
    return Math.max(Math.min(full, 24), Math.ceil(full * this.#scale));
  }
}

/**
 * Writes a page ever more briefly until it fits. Cutting its end off instead would lose whole
 * sections, and the last of them is often the one that matters.
 */
export function writeWithin(tokens: number, write: (pen: Pen) => string): string {
  for (let scale = 1; ; scale *= 0.85) {
    const text = `${write(new Pen(scale))}\n`;
    if (countTokens(text) <= tokens || scale < 0.001) return text;
  }
}
