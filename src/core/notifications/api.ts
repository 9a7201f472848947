export { listNotifications, sendNotifications, testNotifications } from './operations.ts';
export { notify } from './outbox.ts';
