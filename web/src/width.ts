import { useSyncExternalStore } from 'react';

const wideWindow = matchMedia('(width >= 800px)');

function onResize(listener: () => void) {
  wideWindow.addEventListener('change', listener);
  return () => wideWindow.removeEventListener('change', listener);
}

/** False at the width where the styles change to a phone's. */
export function useIsWide(): boolean {
  return useSyncExternalStore(onResize, () => wideWindow.matches);
}
