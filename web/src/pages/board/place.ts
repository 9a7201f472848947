import type { KeyboardEvent } from 'react';

/** Where the person is on the board. It outlives the page, so that Back returns there. */
export interface Place {
  /** By lane, the position of the first card in view. */
  tops: Record<string, number>;
  /** How far a narrow board is scrolled sideways. */
  left: number;
  focusedTask?: string;
}

const places = new Map<string, Place>();

/** Each filter has a place of its own, as its lanes hold other cards. */
export function placeFor(filter: object): Place {
  const key = JSON.stringify(filter);
  const place = places.get(key) ?? { tops: {}, left: 0 };
  places.set(key, place);
  return place;
}

/** A task that moves gets a new card, which takes the focus unless that has gone elsewhere. */
export function regainFocus(card: HTMLElement | null, { focusedTask }: Place): void {
  if (!card || card.dataset.task !== focusedTask) return;
  const holder = document.activeElement;
  if (holder?.matches('body, main') || holder?.getAttribute('data-task') === focusedTask) {
    card.focus({ preventScroll: true });
  }
}

const MOVES: Record<string, { isAcross: boolean; step: number }> = {
  ArrowUp: { isAcross: false, step: -1 },
  ArrowDown: { isAcross: false, step: 1 },
  ArrowLeft: { isAcross: true, step: -1 },
  ArrowRight: { isAcross: true, step: 1 },
};

function cardsIn(lane: Element | null | undefined): HTMLElement[] {
  return [...(lane?.querySelectorAll<HTMLElement>('a.card') ?? [])];
}

/** Up and down go through a lane. Left and right go to the nearest card of the next that has any. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const move = MOVES[event.key];
  if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const card = event.currentTarget;
  const lane = card.closest('.lane');
  if (!move.isAcross) {
    const cards = cardsIn(lane);
    cards[cards.indexOf(card) + move.step]?.focus();
    return;
  }
  const lanes = [...document.querySelectorAll('.lane:has(a.card)')];
  const next = lane && lanes[lanes.indexOf(lane) + move.step];
  const distanceTo = (other: Element) =>
    Math.abs(other.getBoundingClientRect().top - card.getBoundingClientRect().top);
  cardsIn(next)
    .sort((a, b) => distanceTo(a) - distanceTo(b))[0]
    ?.focus();
}
