import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { useRef } from 'react';
import { type CallError, call, type Input, type Name, type Result } from './client.ts';

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: CallError;
  }
}

function isPassing({ status }: CallError): boolean {
  return status === 0 || status > 500;
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on loopback is there whether or not the browser believes itself online.
    queries: { networkMode: 'always', retry: (count, error) => count < 2 && isPassing(error) },
    mutations: { networkMode: 'always' },
  },
});

/** Reads again whatever is on the screen. */
export function refresh(): Promise<void> {
  return queryClient.invalidateQueries();
}

export function refreshStatus(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ['get_status'] });
}

export function reading<N extends Name>(name: N, input: Input<N>) {
  return queryOptions({ queryKey: [name, input], queryFn: () => call(name, input) });
}

/** An operation's result, kept up to date. While a new input loads, the last result stays. */
export function useRead<N extends Name>(name: N, input: Input<N>, { enabled = true } = {}) {
  return useQuery({ ...reading(name, input), enabled, placeholderData: keepPreviousData });
}

let hasClickSent = false;

/** A change can be done before a double click is, whose second half would hit what took its place. */
export function dropRepeatedClick(event: MouseEvent): void {
  if (event.detail <= 1) hasClickSent = false;
  if (!hasClickSent) return;
  event.preventDefault();
  event.stopPropagation();
}

interface Reactions<N extends Name> {
  onSuccess?(result: Result<N>): void;
  onError?(error: CallError): void;
}

/**
 * Sends one change at a time: `mutate` does nothing while an earlier call is on its way. Its
 * reactions run even if a live update has taken the form away by then.
 */
export function useChange<N extends Name>(name: N) {
  const isSending = useRef(false);
  const mutation = useMutation({
    mutationFn: (input: Input<N>) => call(name, input),
    onSuccess: () => void refresh(),
  });
  const mutate = (input: Input<N>, { onSuccess, onError = () => {} }: Reactions<N> = {}) => {
    if (isSending.current) return;
    isSending.current = true;
    hasClickSent = true;
    void mutation
      .mutateAsync(input)
      .finally(() => {
        isSending.current = false;
      })
      .then(onSuccess, onError);
  };
  return { ...mutation, mutate };
}

/** Only to leave out controls that would be refused; the server is what enforces roles. */
export function useRights() {
  const role = useRead('get_caller', {}).data?.role;
  return { mayWork: role === 'agent' || role === 'admin', mayDecide: role === 'admin' };
}
