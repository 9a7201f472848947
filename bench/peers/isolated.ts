// The part of the comparison with peers that runs without a network.
import { writeFileSync } from 'node:fs';
import { compareJobQueues } from './job-queues.ts';
import { compareTrackers } from './trackers.ts';

const [installed = '', results = ''] = process.argv.slice(2);
const figures = [...(await compareTrackers(installed)), ...(await compareJobQueues(installed))];
writeFileSync(results, JSON.stringify(figures));
