import { useState } from 'react';

/** Whether the element that gets the `ref` has ever come within a screen of being seen. */
export function useNearness() {
  const [isNear, setNear] = useState(false);
  const [ref] = useState(() => (element: HTMLElement | null) => {
    if (!element) return undefined;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { root: element.closest('main'), rootMargin: '100% 0px' },
    );
    observer.observe(element);
    return () => observer.disconnect();
  });
  return { isNear, ref };
}
