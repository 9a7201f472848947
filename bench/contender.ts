// One of the processes of the fairness benchmark. It reports how many tasks it got.
import { once } from 'node:events';
import { openHub } from '../src/index.ts';
import { workOne } from './workloads.ts';

const hub = await openHub({ root: process.argv[2], remote: true });
await hub.call('get_status', {});
process.send?.('ready');
await once(process, 'message');

let count = 0;
while (await workOne(hub, `worker-${process.pid}`)) count += 1;
await hub.close();
process.send?.(count, () => process.disconnect());
