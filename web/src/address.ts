import { useSearchParams } from 'wouter';

/** Ids may hold characters that mean something in an address. */
export function pathTo(section: 'tasks' | 'sessions' | 'decisions', id: string): string {
  return `/${section}/${encodeURIComponent(id)}`;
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
