import { useDeferredValue } from 'react';
import { Link } from 'wouter';
import { boardOf, pathTo, useParameter } from '../address.ts';
import type { Result } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { Badge } from '../components/badge.tsx';
import { SearchBox } from '../components/controls.tsx';
import { EmptyPanel, Loaded, Page, Panel } from '../components/layout.tsx';
import { useMore } from '../components/more.tsx';
import { countOf } from '../format.ts';

type Found = Result<'search'>['results'][number];

const documentAt = (id: string) => pathTo('documents', id);

const KINDS: Record<Found['kind'], { label: string; page(id: string): string }> = {
  task: { label: 'Task', page: (id) => pathTo('tasks', id) },
  plan: { label: 'Plan', page: boardOf },
  decision: { label: 'Decision', page: (id) => pathTo('decisions', id) },
  handoff: { label: 'Handoff', page: (id) => pathTo('handoffs', id) },
  report: { label: 'Incident', page: (id) => pathTo('sessions', id) },
  memory: { label: 'Memory', page: (id) => pathTo('memories', id) },
  log: { label: 'Session log', page: documentAt },
  branch_handoff: { label: 'Branch handoff', page: documentAt },
  archive: { label: 'Archive', page: documentAt },
};

export function Search() {
  const [typed, setQuery] = useParameter('q');
  const [chosen, setKind] = useParameter('kind');
  const query = useDeferredValue(typed);
  const kind = (Object.keys(KINDS) as Found['kind'][]).filter((one) => one === chosen);
  return (
    <Page title="Search">
      <search className="row unwrapped">
        <SearchBox label="Words, or a question" value={typed} onChange={setQuery} takesFocus />
        <select aria-label="Kind" value={chosen} onChange={(event) => setKind(event.target.value)}>
          <option value="">Everything</option>
          {Object.entries(KINDS).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </search>
      {query === '' ? (
        <EmptyPanel icon="search" title="Ask what the project knows">
          Tasks, decisions, handoffs, incident reports, memories and session logs are all searched.
          Press <code>/</code> on any page to come here.
        </EmptyPanel>
      ) : (
        <Results query={query} kind={kind} />
      )}
    </Page>
  );
}

function Results(input: { query: string; kind: Found['kind'][] }) {
  const { limit, more } = useMore(20);
  const search = useRead('search', { ...input, limit });
  return (
    <>
      {search.data?.warnings?.map((warning) => (
        <p key={warning} className="notice small" data-tone="amber">
          {warning}
        </p>
      ))}
      <Loaded query={search}>
        {({ results, total, partial }) =>
          total === 0 ? (
            <EmptyPanel icon="search" title="Nothing matches">
              Try other words, or another kind.
            </EmptyPanel>
          ) : (
            <Panel title={`${partial ? 'Over ' : ''}${countOf(total, 'result')}`}>
              <ol className="rows">
                {results.map((found) => (
                  <Match key={`${found.kind} ${found.id}`} found={found} />
                ))}
              </ol>
              {more(total)}
            </Panel>
          )
        }
      </Loaded>
    </>
  );
}

function Match({ found: { kind, id, title, excerpt, path, line } }: { found: Found }) {
  const { label, page } = KINDS[kind];
  return (
    <li>
      <div className="row">
        <Badge>{label}</Badge>
        <h3>
          <Link href={page(id)}>{title}</Link>
        </h3>
        <span className="id truncated">{path ? [path, line].filter(Boolean).join(':') : id}</span>
      </div>
      {excerpt !== title && <p className="muted">{excerpt}</p>}
    </li>
  );
}
