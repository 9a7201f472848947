import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import type { Result } from './api/client.ts';
import { useLiveUpdates } from './api/live.ts';
import { useRead } from './api/queries.ts';
import { token } from './api/token.ts';
import { Icon } from './components/icon.tsx';
import { Toasts } from './components/toasts.tsx';
import { isShortcut } from './keys.ts';
import logo from './logo.svg';
import { useWaitingReviews } from './pages/reviews/queue.ts';
import { preference } from './preference.ts';
import { SECTIONS } from './sections.ts';

const theme = preference('theme');

export function Shell({ caller, children }: { caller: Result<'get_caller'>; children: ReactNode }) {
  const isLive = useLiveUpdates();
  const main = useFocusOnNavigation();
  useShortcuts();
  return (
    <div className="shell">
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <header className="sidebar">
        <Link href="/" className="brand">
          <img src={logo} alt="" width={28} height={28} />
          <span>
            <strong>{caller.workspace}</strong>
            <span className="muted small">Baton</span>
          </span>
        </Link>
        <Navigation />
        <div className="account">
          <span className="presence small" data-tone={isLive ? 'green' : 'amber'}>
            <span className="dot" />
            {isLive ? 'Live' : 'Offline'}
            <span className="muted who">
              {caller.name} · {caller.role}
            </span>
          </span>
          <ThemeButton />
          <button
            type="button"
            className="quiet"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => token.set(null)}
          >
            <Icon name="leave" />
          </button>
        </div>
      </header>
      <main
        id="main"
        ref={main}
        tabIndex={-1}
        onScroll={(event) => scrolled.set(location.pathname, event.currentTarget.scrollTop)}
      >
        {!isLive && (
          <p className="notice offline" data-tone="amber" role="status">
            The server cannot be reached, so this may be out of date. Trying again…
          </p>
        )}
        {children}
      </main>
      <Toasts />
    </div>
  );
}

/** On a phone the sections scroll sideways. Unlike `scrollIntoView`, this leaves the Tab order be. */
function bringIntoView(link: HTMLElement | null): void {
  link?.parentElement?.scrollTo({ left: link.offsetLeft - link.offsetWidth });
}

function Navigation() {
  const [location] = useLocation();
  const waiting: Record<string, number | undefined> = {
    '/': useRead('get_status', {}).data?.decisions_total,
    '/reviews': useWaitingReviews('person').data?.total,
  };
  const section = `/${location.split('/')[1]}`;
  return (
    <nav aria-label="Sections">
      {SECTIONS.map(({ path, label, icon, key, owns }) => (
        <Link
          key={path}
          href={path}
          {...([path, owns].includes(section) && { 'aria-current': 'page', ref: bringIntoView })}
          title={`${label} (g, then ${key})`}
        >
          <Icon name={icon} />
          {label}
          {waiting[path] ? <span className="count">{waiting[path]}</span> : null}
        </Link>
      ))}
    </nav>
  );
}

function ThemeButton() {
  const chosen = theme.useValue();
  useEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? '';
  }, [chosen]);
  const toggle = () => {
    const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
    const next = (chosen ?? system) === 'dark' ? 'light' : 'dark';
    // Switching back to what the system has means following the system again.
    theme.set(next === system ? null : next);
  };
  const label = 'Switch between light and dark';
  return (
    <button type="button" className="quiet" aria-label={label} title={label} onClick={toggle}>
      <Icon name="theme" />
    </button>
  );
}

/** By path, how far each page was scrolled. The browser restores only the window's own position. */
const scrolled = new Map<string, number>();
let isGoingBack = false;
window.addEventListener('popstate', () => {
  isGoingBack = true;
});

/** As after a real page load, the keyboard and a screen reader start at the top of the new page. */
function useFocusOnNavigation() {
  const main = useRef<HTMLElement>(null);
  const [location] = useLocation();
  const shown = useRef(location);
  useEffect(() => {
    if (shown.current === location) return;
    shown.current = location;
    main.current?.scrollTo(0, isGoingBack ? (scrolled.get(window.location.pathname) ?? 0) : 0);
    isGoingBack = false;
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [location]);
  return main;
}

/** `/` searches; `g` and a letter goes to a section. */
function useShortcuts(): void {
  const [, navigate] = useLocation();
  useEffect(() => {
    let previous = '';
    const onKeyDown = (event: KeyboardEvent) => {
      if (!isShortcut(event)) return;
      const section = SECTIONS.find(({ key }) => previous === 'g' && key === event.key);
      const path = event.key === '/' ? '/search' : section?.path;
      previous = path ? '' : event.key;
      if (!path) return;
      event.preventDefault();
      navigate(path);
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, [navigate]);
}
