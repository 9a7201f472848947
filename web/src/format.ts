export function formatNumber(value: number): string {
  return value.toLocaleString('en');
}

export function countOf(count: number, singular: string, many = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : many}`;
}

export function formatShare(part: number, whole: number): string {
  return whole === 0 ? '–' : `${Math.round((part / whole) * 100)}%`;
}

/** What is not known is not zero. */
export function formatMoney(dollars: number | null | undefined): string {
  if (dollars === null || dollars === undefined) return 'Unknown';
  const isUnderCent = dollars > 0 && dollars < 0.01;
  const digits = isUnderCent ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

export function formatMoment(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** `handed_back` becomes `Handed back`. */
export function inWords(name: string): string {
  const words = name.replace(/[_.]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

const LABELS: Record<string, string> = { dependencies: 'After', answer: 'Note', body: 'Comment' };

/** What the page calls an argument, such as `plan_id` or `comments[2].body`. */
export function labelOf(field: string): string {
  const name =
    field
      .replace(/\[\d+\]/g, '')
      .split('.')
      .at(-1) ?? field;
  return LABELS[name] ?? inWords(name.replace(/_id$/, ''));
}
