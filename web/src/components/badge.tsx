import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'neutral' | 'blue' | 'violet' | 'amber' | 'orange' | 'red' | 'green';

export interface Look {
  label: string;
  tone: Tone;
  icon?: IconName;
  /** Shown on hover. */
  meaning?: string;
}

export function Badge({
  tone = 'neutral',
  icon,
  meaning,
  children,
}: Partial<Look> & { children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone} title={meaning}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export function LookBadge({ look }: { look: Look }) {
  return <Badge {...look}>{look.label}</Badge>;
}
