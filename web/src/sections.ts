import { type ComponentType, lazy } from 'react';
import type { IconName } from './components/icon.tsx';
import { Home } from './pages/home/home.tsx';

interface Section {
  path: string;
  label: string;
  icon: IconName;
  /** Pressed after `g`. */
  key: string;
  /** Another address under which this section counts as the current one. */
  owns?: string;
  page: ComponentType;
}

/** Loads a page's code when it is first opened; the graph and the charts are most of the bundle. */
export function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  return lazy(async () => ({ default: await load() }));
}

export const SECTIONS: Section[] = [
  { path: '/', label: 'Needs you', icon: 'inbox', key: 'n', owns: '/decisions', page: Home },
  {
    path: '/board',
    label: 'Board',
    icon: 'board',
    key: 'b',
    owns: '/tasks',
    page: onDemand(async () => (await import('./pages/board/board.tsx')).Board),
  },
  {
    path: '/graph',
    label: 'Graph',
    icon: 'graph',
    key: 'g',
    page: onDemand(async () => (await import('./pages/graph/graph.tsx')).Graph),
  },
  {
    path: '/timeline',
    label: 'Timeline',
    icon: 'timeline',
    key: 't',
    page: onDemand(async () => (await import('./pages/timeline/timeline.tsx')).Timeline),
  },
];
