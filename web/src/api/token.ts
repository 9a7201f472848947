import { preference } from '../preference.ts';

export const token = preference('token');

/** `baton serve` prints a link that ends in a token. It is kept, and wiped from the address bar. */
export function takeTokenFromAddress(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!given) return;
  token.set(given);
  history.replaceState(null, '', location.pathname + location.search);
}

export function authorization(): Record<string, string> {
  return { Authorization: `Bearer ${token.get()}` };
}
