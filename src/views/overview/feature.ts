import { defineFeature } from '../../engine/feature.ts';

export const overview = defineFeature({
  operations: {
    get_status: async () => (await import('./status.ts')).getStatus,
    get_graph: async () => (await import('./graph.ts')).getGraph,
    list_events: async () => (await import('./history.ts')).listEvents,
  },
});
