import type { ReactNode } from 'react';
import type { Tone } from './badge.tsx';

interface BarProps {
  label: ReactNode;
  /** From 0 to 1. */
  share: number;
  value: ReactNode;
  tone: Tone;
  note?: ReactNode;
}

/** One item of a `bars` list. The figure is in words too, so the bar itself is decoration. */
export function Bar({ label, share, value, tone, note }: BarProps) {
  return (
    <li data-tone={tone}>
      <span className="truncated">{label}</span>
      <strong>{value}</strong>
      <span className="meter" aria-hidden="true">
        {share > 0 && <span style={{ width: `${Math.min(share, 1) * 100}%` }} />}
      </span>
      {note && <span className="muted small">{note}</span>}
    </li>
  );
}
