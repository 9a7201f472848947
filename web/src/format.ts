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
  return dollars?.toLocaleString('en', { style: 'currency', currency: 'USD' }) ?? 'Unknown';
}

export function formatMoment(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** `handed_back` becomes `Handed back`. */
export function inWords(name: string): string {
  const words = name.replace(/[_.]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}
