export { getGraph } from './graph.ts';
export { type EventView, eventView, listEvents } from './history.ts';
export type { Recap } from './recap.ts';
export { getStatus } from './status.ts';
