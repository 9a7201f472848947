import type { UseQueryResult } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useEffect } from 'react';
import { useRead } from '../api/queries.ts';
import type { Tone } from './badge.tsx';
import { Icon, type IconName } from './icon.tsx';

interface PageProps {
  title: string;
  above?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  /** The page is as large as the window, and its parts scroll by themselves. */
  fills?: boolean;
  /** For code, which can use all the width there is. */
  isWide?: boolean;
  children: ReactNode;
}

export function Page({ title, above, summary, actions, fills, isWide, children }: PageProps) {
  const status = useRead('get_status', {}).data;
  const waiting = status?.decisions_total ? `(${status.decisions_total}) ` : '';
  const tab = `${waiting}${title} · ${status?.workspace ?? 'Baton'}`;
  useEffect(() => {
    document.title = tab;
  }, [tab]);
  return (
    <div className="page" data-fills={fills} data-wide={isWide || undefined}>
      <header className="page-header">
        <div>
          {above && <div className="row muted small">{above}</div>}
          <h1>{title}</h1>
          {summary && <div className="row muted">{summary}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

/** In place of the page of something that has not been read yet, or could not be. */
export function PendingPage({ title, error }: { title: string; error: Error | null }) {
  return <Page title={title}>{error ? <Problem error={error} /> : <Loading />}</Page>;
}

export function Panel(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="panel">
      <header>
        <h2>{props.title}</h2>
        {props.aside && <div className="row muted small">{props.aside}</div>}
      </header>
      {props.children}
    </section>
  );
}

/** Says why there is nothing, and what would change that. */
export function Empty(props: { icon: IconName; title: string; tone?: Tone; children?: ReactNode }) {
  return (
    <div className="empty" data-tone={props.tone ?? 'neutral'}>
      <span className="medallion">
        <Icon name={props.icon} />
      </span>
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function EmptyPanel(props: ComponentProps<typeof Empty>) {
  return (
    <div className="panel">
      <Empty {...props} />
    </div>
  );
}

export function Problem({ error }: { error: Error | null }) {
  return (
    error && (
      <p className="notice" data-tone="red" role="alert">
        {error.message}
      </p>
    )
  );
}

export function Loading() {
  return <div className="loading" role="status" aria-label="Loading" />;
}

/** What was read stays on show if reading it again fails; the shell says that it may be stale. */
export function Loaded<Data>(props: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = props.query;
  if (data !== undefined) return props.children(data);
  return error ? <Problem error={error} /> : <Loading />;
}

/** Labels beside their values. Those without a value are left out. */
export function Facts({ entries }: { entries: [label: string, value: ReactNode][] }) {
  const known = entries.filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Figure(props: { label: string; value: ReactNode; note?: ReactNode }) {
  return (
    <div className="figure">
      <span className="muted small">{props.label}</span>
      <strong>{props.value}</strong>
      {props.note && <span className="muted small">{props.note}</span>}
    </div>
  );
}

/** Output and code. It takes the focus, so that the keyboard can scroll it. */
export function Output({ wraps, children }: { wraps?: boolean; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be focusable.
    <pre className={wraps ? 'output verbatim' : 'output'} tabIndex={0}>
      {children}
    </pre>
  );
}
