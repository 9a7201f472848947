import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';

/** The kinds of thing that have a page each, at `/kind/id`. */
export type Kind =
  | 'tasks'
  | 'reviews'
  | 'runs'
  | 'sessions'
  | 'decisions'
  | 'handoffs'
  | 'memories'
  | 'documents'
  | 'assessments'
  | 'rollbacks';

/** Ids may hold characters that mean something in an address. */
export function pathTo(kind: Kind, id: string): string {
  return `/${kind}/${encodeURIComponent(id)}`;
}

/** The id in `/kind/id`. The router's own is half decoded, which cannot be undone if it has a `%`. */
export function useIdInAddress(): string {
  const encoded = usePathname().split('/')[2] ?? '';
  try {
    return decodeURIComponent(encoded);
  } catch {
    // Somebody typed the address, and the `%` is part of the id.
    return encoded;
  }
}

export function boardOf(planId: string): string {
  return `/board?plan=${encodeURIComponent(planId)}`;
}

/** State that lives in the address, so that every view can be linked to. Empty means unset. */
export function useParameter(name: string): [string, (value: string) => void] {
  const parameters = new URLSearchParams(useSearch());
  const set = (value: string) => {
    const next = new URLSearchParams(window.location.search);
    if (value === '') next.delete(name);
    else next.set(name, value);
    navigate(window.location.pathname + (next.size > 0 ? `?${next}` : ''), { replace: true });
  };
  return [parameters.get(name) ?? '', set];
}
