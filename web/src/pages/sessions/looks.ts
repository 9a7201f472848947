import type { Result } from '../../api/client.ts';
import type { Look } from '../../components/badge.tsx';

export type Session = Result<'list_sessions'>['sessions'][number];

export const SESSION_LOOKS: Record<Session['state'], Look> = {
  open: { label: 'Open', tone: 'violet', icon: 'running' },
  completed: { label: 'Ended', tone: 'neutral', icon: 'check' },
  abandoned: {
    label: 'Abandoned',
    tone: 'amber',
    icon: 'bolt',
    meaning: 'Its agent went away without ending it.',
  },
};
