import { bullets, maskedCode, maskedHead, maskedText, quoted } from '../../kernel/markdown.ts';
import { clip } from '../../kernel/text.ts';
import { countTokens } from '../../kernel/tokens.ts';

/** Writes at a fraction of full length. Each length that it is given is the one at full size. */
export class ScaledWriter {
  readonly #scale: number;

  constructor(scale: number) {
    this.#scale = scale;
  }

  words(text: string, length: number): string {
    return maskedText(text, this.#length(length));
  }

  code(text: string, length: number): string {
    return maskedCode(text, this.#length(length));
  }

  quote(text: string, length: number): string {
    return quoted(clip(maskedHead(text, length).trim(), this.#length(length)));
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
export function writeWithin(tokens: number, write: (writer: ScaledWriter) => string): string {
  for (let scale = 1; ; scale *= 0.85) {
    const text = `${write(new ScaledWriter(scale))}\n`;
    if (countTokens(text) <= tokens || scale < 0.001) return text;
  }
}
