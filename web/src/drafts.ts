import { useMemo } from 'react';
import { useRead } from './api/queries.ts';
import { preference } from './preference.ts';

export interface Kept<Value> {
  value: Value | undefined;
  /** What is stored at this moment, for a callback that outlives its render. */
  read(): Value | undefined;
  /** Undefined forgets it. */
  set(value: Value | undefined): void;
}

/**
 * What a person has typed and not yet sent. The browser keeps it through Back and a reload. The name
 * must say what the words are about, such as `retry.TASK-007`, so that they reach nothing else.
 */
export function useKept<Value>(name: string): Kept<Value> {
  const workspace = useRead('get_caller', {}).data?.workspace;
  const stored = useMemo(() => preference(`draft.${workspace}.${name}`), [workspace, name]);
  const text = stored.useValue();
  return useMemo(() => {
    const parse = (json: string | null): Value | undefined =>
      json === null ? undefined : JSON.parse(json);
    return {
      value: parse(text),
      read: () => parse(stored.get()),
      set: (value) => stored.set(value === undefined ? null : JSON.stringify(value)),
    };
  }, [stored, text]);
}
