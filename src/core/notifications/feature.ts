import { defineFeature } from '../../engine/feature.ts';
import { retryNotifications, startDelivery } from './delivery.ts';
import { announceDefault, announceQuestion } from './notices.ts';
import { listNotifications, sendNotifications, testNotifications } from './operations.ts';

export const notifications = defineFeature({
  operations: [listNotifications, sendNotifications, testNotifications],
  chores: [retryNotifications],
  reactions: {
    'decision.raised': announceQuestion,
    'decision.rose': announceQuestion,
    'decision.resolved': announceDefault,
  },
  effects: { 'notification.queued': startDelivery },
});
