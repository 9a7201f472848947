import { useSearchParams } from 'wouter';

/** The kinds of thing that have a page each, at `/kind/id`. */
export type Kind =
  | 'tasks'
  | 'reviews'
  | 'sessions'
  | 'decisions'
  | 'handoffs'
  | 'memories'
  | 'assessments'
  | 'rollbacks';

/** Ids may hold characters that mean something in an address. */
export function pathTo(kind: Kind, id: string): string {
  return `/${kind}/${encodeURIComponent(id)}`;
}

export function boardOf(planId: string): string {
  return `/board?plan=${encodeURIComponent(planId)}`;
}

/** State that lives in the address, so that every view can be linked to. Empty means unset. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(window.location.search);
    if (value === '') next.delete(name);
    else next.set(name, value);
    setParameters(next, { replace: true });
  };
  return [parameters.get(name) ?? '', set];
}
