import type { ReactNode } from 'react';
import 'react-diff-view/style/index.css';
import { groupBy, sum } from '../../../../src/kernel/collections.ts';
import type { Input } from '../../api/client.ts';
import { countOf } from '../../format.ts';
import { useKeys } from '../../keys.ts';
import { preference } from '../../preference.ts';
import { useIsWide } from '../../width.ts';
import { Choices } from '../controls.tsx';
import { EmptyPanel } from '../layout.tsx';
import './diff.css';
import { Counts, File, type FileChange, idOfFile } from './file.tsx';
import { type Commenting, type Note, reveal } from './notes.ts';

const GROUPS = [
  { kind: 'code', title: 'Code' },
  { kind: 'test', title: 'Tests', hint: 'A change here changes what passing means.' },
  { kind: 'harness', title: 'Harness', hint: 'These files decide how the checks run.' },
  { kind: 'docs', title: 'Docs' },
];

const LAYOUTS = [
  ['unified', 'Unified'],
  ['split', 'Split'],
] as const;

const chosenLayout = preference('diff');

interface ViewerProps {
  request: Input<'get_diff'>;
  files: FileChange[];
  notes?: Note[];
  commenting?: Commenting | undefined;
  /** More controls, beside the choice of layout. */
  children?: ReactNode;
}

/** The files of a change, with tests and their harness set apart from the code. */
export function DiffViewer({ request, files, notes = [], commenting, children }: ViewerProps) {
  const isWide = useIsWide();
  const layout = chosenLayout.useValue() === 'split' && isWide ? 'split' : 'unified';
  useKeys({ s: () => chosenLayout.set(layout === 'split' ? 'unified' : 'split') });
  const notesOf = groupBy(notes, ({ path }) => path);
  const filesOf = groupBy(files, ({ kind }): string => kind);
  const groups = GROUPS.flatMap((group) => {
    const members = filesOf.get(group.kind);
    return members ? { ...group, members } : [];
  });
  return (
    <div className="viewer">
      <div className="row">
        <h2>{countOf(files.length, 'file')} changed</h2>
        <Counts
          added={sum(files.map(({ added }) => added))}
          removed={sum(files.map(({ removed }) => removed))}
        />
        <div className="row tools">
          {children}
          {isWide && (
            <Choices label="Layout" value={layout} choices={LAYOUTS} onChange={chosenLayout.set} />
          )}
        </div>
      </div>
      {files.length === 0 && <EmptyPanel icon="file" title="No file differs" />}
      {files.length > 1 && (
        <nav className="file-index" aria-label="Files">
          {groups.map(({ kind, title, members }) => (
            <div key={kind}>
              <h3 className="muted small">{title}</h3>
              {members.map((file) => (
                <IndexEntry key={file.path} file={file} isNoted={notesOf.has(file.path)} />
              ))}
            </div>
          ))}
        </nav>
      )}
      <div className="stack files">
        {groups.map(({ kind, title, hint, members }) => (
          <section key={kind} className="stack" aria-label={title} data-kind={kind}>
            <div className="row">
              <h3>{title}</h3>
              <span className="muted small">{hint}</span>
            </div>
            {members.map((file) => (
              <File
                key={file.path}
                file={file}
                request={request}
                layout={layout}
                notes={notesOf.get(file.path) ?? []}
                commenting={commenting}
              />
            ))}
          </section>
        ))}
      </div>
    </div>
  );
}

function IndexEntry({ file, isNoted }: { file: FileChange; isNoted: boolean }) {
  const { path } = file;
  return (
    <button
      type="button"
      className="quiet"
      title={path}
      onClick={() => reveal(idOfFile(path), 'start')}
    >
      <span className="truncated">{path.split('/').at(-1)}</span>
      {isNoted && (
        <span className="dot" data-tone="orange" role="img" aria-label="has flags or comments" />
      )}
      <Counts {...file} />
    </button>
  );
}
