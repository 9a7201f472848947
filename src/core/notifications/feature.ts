import { defineFeature, lazy } from '../../engine/feature.ts';
import { retryNotifications, startDelivery } from './delivery.ts';

export const notifications = defineFeature({
  operations: {
    list_notifications: async () => (await import('./operations.ts')).listNotifications,
    send_notifications: async () => (await import('./operations.ts')).sendNotifications,
    test_notifications: async () => (await import('./operations.ts')).testNotifications,
  },
  chores: [retryNotifications],
  reactions: {
    'decision.raised': lazy(async () => (await import('./notices.ts')).announceQuestion),
    'decision.rose': lazy(async () => (await import('./notices.ts')).announceQuestion),
    'decision.resolved': lazy(async () => (await import('./notices.ts')).announceDefault),
  },
  effects: { 'notification.queued': startDelivery },
});
