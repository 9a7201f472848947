import { defineFeature } from '../../engine/feature.ts';
import { getGraph } from './graph.ts';
import { listEvents } from './history.ts';
import { getStatus } from './status.ts';

export const overview = defineFeature({ operations: [getStatus, getGraph, listEvents] });
