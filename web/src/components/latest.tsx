import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { type Kind, pathTo } from '../address.ts';

interface LatestProps {
  kind: Kind;
  /** The one that the address names. */
  named: string | undefined;
  latest: string;
  children(id: string): ReactNode;
}

/** Shows what was the latest when the page opened. A newer one must not take its place unasked. */
export function Latest({ kind, named, latest, children }: LatestProps) {
  const [first] = useState(latest);
  return (
    <>
      {first !== latest && latest !== named && (
        <p className="notice" data-tone="amber" role="status">
          <Link href={pathTo(kind, latest)}>{latest}</Link> has come since you opened this page.
        </p>
      )}
      {children(named ?? first)}
    </>
  );
}
