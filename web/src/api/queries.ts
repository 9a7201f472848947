import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { type CallError, call, type Input, type Name } from './client.ts';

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

export function reading<N extends Name>(name: N, input: Input<N>) {
  return queryOptions({ queryKey: [name, input], queryFn: () => call(name, input) });
}

/** An operation's result, kept up to date. While a new input loads, the last result stays. */
export function useRead<N extends Name>(name: N, input: Input<N>, { enabled = true } = {}) {
  return useQuery({ ...reading(name, input), enabled, placeholderData: keepPreviousData });
}

export function useChange<N extends Name>(name: N) {
  return useMutation({
    mutationFn: (input: Input<N>) => call(name, input),
    onSuccess: () => void refresh(),
  });
}

/** Only to leave out controls that would be refused; the server is what enforces roles. */
export function useRights() {
  const role = useRead('get_caller', {}).data?.role;
  return { mayWork: role === 'agent' || role === 'admin', mayDecide: role === 'admin' };
}
