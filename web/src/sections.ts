import { type ComponentType, lazy } from 'react';
import type { Kind } from './address.ts';
import type { IconName } from './components/icon.tsx';
import { DecisionPage } from './pages/decision.tsx';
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
function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  return lazy(async () => ({ default: await load() }));
}

const Assessments = onDemand(
  async () => (await import('./pages/assessments/assessments.tsx')).Assessments,
);
const Rollbacks = onDemand(async () => (await import('./pages/rollbacks/rollbacks.tsx')).Rollbacks);

export const SECTIONS: Section[] = [
  { path: '/', label: 'Needs you', icon: 'inbox', key: 'n', owns: '/decisions', page: Home },
  {
    path: '/reviews',
    label: 'Review',
    icon: 'review',
    key: 'v',
    page: onDemand(async () => (await import('./pages/reviews/reviews.tsx')).Reviews),
  },
  {
    path: '/runs',
    label: 'Runs',
    icon: 'running',
    key: 'u',
    page: onDemand(async () => (await import('./pages/runs/runs.tsx')).Runs),
  },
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
  {
    path: '/sessions',
    label: 'Sessions',
    icon: 'sessions',
    key: 's',
    page: onDemand(async () => (await import('./pages/sessions/sessions.tsx')).Sessions),
  },
  {
    path: '/incidents',
    label: 'Incidents',
    icon: 'bolt',
    key: 'i',
    page: onDemand(async () => (await import('./pages/incidents.tsx')).Incidents),
  },
  {
    path: '/charts',
    label: 'Charts',
    icon: 'chart',
    key: 'c',
    page: onDemand(async () => (await import('./pages/charts/charts.tsx')).Charts),
  },
  { path: '/assessments', label: 'Assessments', icon: 'gauge', key: 'a', page: Assessments },
  { path: '/rollbacks', label: 'Rollbacks', icon: 'undo', key: 'r', page: Rollbacks },
  {
    path: '/search',
    label: 'Search',
    icon: 'search',
    key: 'f',
    page: onDemand(async () => (await import('./pages/search.tsx')).Search),
  },
];

/** The pages of single things. */
export const DETAILS: Record<Kind, ComponentType<{ id: string }>> = {
  tasks: onDemand(async () => (await import('./pages/task/task.tsx')).TaskPage),
  reviews: onDemand(async () => (await import('./pages/reviews/review.tsx')).ReviewPage),
  runs: onDemand(async () => (await import('./pages/runs/run.tsx')).RunPage),
  sessions: onDemand(async () => (await import('./pages/sessions/session.tsx')).SessionPage),
  decisions: DecisionPage,
  handoffs: onDemand(async () => (await import('./pages/handoff.tsx')).HandoffPage),
  memories: onDemand(async () => (await import('./pages/memory.tsx')).MemoryPage),
  documents: onDemand(async () => (await import('./pages/document.tsx')).DocumentPage),
  assessments: Assessments,
  rollbacks: Rollbacks,
};
