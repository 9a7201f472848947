import { useEffect, useEffectEvent } from 'react';

/** A key is no shortcut while somebody types, or when the browser has a use for it. */
export function isShortcut(event: KeyboardEvent): boolean {
  const isTyping =
    event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey);
}

/** One page's shortcuts. The shell listens on the document, so its own come first. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    // Shift is asked about, so that Caps Lock turns no key into another.
    const action = actions[`${event.shiftKey ? 'Shift+' : ''}${event.key.toLowerCase()}`];
    if (!action || !isShortcut(event) || event.defaultPrevented || event.repeat) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    window.addEventListener('keydown', onKeyDown);
    return () => window.removeEventListener('keydown', onKeyDown);
  }, []);
}
