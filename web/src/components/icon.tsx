const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5';

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  inbox: 'M2 9l1.8-6h8.4L14 9v4H2zM2 9h3.5l1 2h3l1-2H14',
  board: 'M2 2.5h3v11H2zM6.5 2.5h3v7h-3zM11 2.5h3v9h-3z',
  graph: 'M1.5 6.5h4v3h-4zM10.5 2h4v3h-4zM10.5 11h4v3h-4zM5.5 8H8M10.5 3.5H8v9h2.5',
  timeline: 'M2 3.5h6M5 8h9M3.5 12.5h6',
  sessions: 'M2 3h12v10H2zM4.5 6.2l2 1.8-2 1.8M8.5 10h3',
  chart: 'M2 2v12h12M5.5 11V8M8.5 11V4.5M11.5 11V6.5',
  gauge: 'M3 13a6.25 6.25 0 1 1 10 0M8 9.5l2.5-3.5',
  undo: 'M5 2.5L2 5.5l3 3M2 5.5h7.5a4 4 0 0 1 0 8H6',
  search: 'M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2M10.7 10.7L14 14',
  chevron: 'M6 3.5L10.5 8 6 12.5',
  review:
    'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8M8 6.1a1.9 1.9 0 1 0 0 3.8a1.9 1.9 0 0 0 0-3.8',
  plus: 'M8 3v10M3 8h10',
  close: 'M4 4l8 8M12 4l-8 8',
  check: 'M3 8.5l3.2 3.2L13 4.8',
  theme: `${RING}M8 1.75v12.5M8 5.5l3-2.7M8 9l5.2-4.2M8 12.5l6-5`,
  leave: 'M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3',
  waiting: `${RING}M8 4.8V8l2.2 1.4`,
  ready: RING,
  running: `${RING}M6.7 5.6v4.8L10.5 8z`,
  stalled: `${RING}M6.5 5.8v4.4M9.5 5.8v4.4`,
  blocked: `${RING}M5.2 8h5.6`,
  question: `${RING}M6.2 6.3a1.85 1.85 0 1 1 2.6 1.7c-.55.250-.8.600-.8 1.1M8 11.3v.05`,
  failed: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  cancelled: `${RING}M3.7 12.3l8.6-8.6`,
  shield: 'M8 1.7l5.3 1.9v4c0 3.1-2.1 5.4-5.3 6.7-3.2-1.3-5.3-3.6-5.3-6.7v-4zM5.7 8l1.7 1.7 3-3.2',
  word: 'M2.2 3h11.6v8H8l-3 2.7V11H2.2zM5.2 7h5.6',
  merge: 'M4.5 2v12M4.5 4.5c0 3 2.5 4.5 5.5 4.5M11.8 7.2a1.8 1.8 0 1 0 0 3.6a1.8 1.8 0 0 0 0-3.6',
  bolt: 'M9 1.7L3.3 9h4.2L7 14.3 12.7 7H8.5z',
  gate: 'M3.5 14V2.5M3.5 3h9l-2 2.8 2 2.7h-9',
  file: 'M3.5 1.8h6l3 3v9.4h-9zM9.2 1.8v3.3h3.3',
} as const;

export type IconName = keyof typeof PATHS;

/** Decoration only: whatever an icon means is also said in words. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
