import { useQuery } from '@tanstack/react-query';
import { useMemo, useState } from 'react';
import type { DiffType, ViewType } from 'react-diff-view';
import { groupBy } from '../../../../src/kernel/collections.ts';
import type { Input, Result } from '../../api/client.ts';
import { reading } from '../../api/queries.ts';
import { formatNumber } from '../../format.ts';
import { Icon } from '../icon.tsx';
import { Problem } from '../layout.tsx';
import { blocksOf } from './blocks.ts';
import { isOn, Lines, Notes } from './lines.tsx';
import { useNearness } from './nearness.ts';
import type { Commenting, Note } from './notes.ts';

export type FileChange = Result<'get_diff'>['files'][number];

const LOCK_FILE = /(\.lock|\.lockb|-lock\.(json|yaml)|(^|\/)go\.sum)$/;

/** Submitted work never changes, so no event is a reason to read its diff again. */
export function readingDiff(request: Input<'get_diff'>) {
  return {
    ...reading('get_diff', request),
    ...(request.submission_id && { staleTime: 'static' as const }),
  };
}

export function idOfFile(path: string): string {
  return `file-${encodeURIComponent(path)}`;
}

interface FileProps {
  file: FileChange;
  /** What the file came from, for reading the rest of it. */
  request: Input<'get_diff'>;
  layout: ViewType;
  notes: Note[];
  commenting: Commenting | undefined;
}

export function File({ file, request, layout, notes, commenting }: FileProps) {
  const { path } = file;
  const [startsOpen] = useState(notes.length > 0 || !LOCK_FILE.test(path));
  const end = useNearness();
  const needsRest = file.cut && (end.isNear || notes.length > 0);
  const rest = useQuery({ ...readingDiff({ ...request, path }), enabled: needsRest });
  const { patch, cut } = rest.data?.files[0] ?? file;
  const blocks = useMemo(() => blocksOf(patch), [patch]);
  const notesIn = groupBy(notes, (note) =>
    blocks.findIndex(({ hunk }) => hunk.changes.some((change) => isOn(note, change))),
  );
  return (
    <details id={idOfFile(path)} className="file" open={startsOpen} tabIndex={-1}>
      <summary>
        <Icon name="chevron" />
        <code>{path}</code>
        <Counts {...file} />
      </summary>
      <Notes notes={notesIn.get(-1) ?? []} />
      {blocks.map((block, index) => (
        <Lines
          key={`${layout} ${index}`}
          path={path}
          block={block}
          layout={layout}
          type={typeOf(patch)}
          notes={notesIn.get(index)}
          commenting={commenting}
        />
      ))}
      <div ref={end.ref} className="file-end muted small">
        {cut &&
          !rest.error &&
          (rest.data ? 'The rest is too long to show here.' : 'Reading the rest…')}
        {!cut && patch === '' && 'A binary or empty file, or a change of mode.'}
        {commenting && blocks.length === 0 && (
          <button type="button" onClick={() => commenting.start({ path, side: 'new', line: null })}>
            Comment on this file
          </button>
        )}
        <Problem error={rest.error} />
      </div>
    </details>
  );
}

/** A file that is all new or all gone has one side, even in the split layout. */
function typeOf(patch: string): DiffType {
  if (patch.startsWith('@@ -0,0 ')) return 'add';
  return /^@@ \S+ \+0,0 /.test(patch) ? 'delete' : 'modify';
}

export function Counts({ added, removed }: Pick<FileChange, 'added' | 'removed'>) {
  return (
    <span className="counts small">
      {added > 0 && (
        <span className="toned" data-tone="green">
          +{formatNumber(added)}
        </span>
      )}
      {removed > 0 && (
        <span className="toned" data-tone="red">
          −{formatNumber(removed)}
        </span>
      )}
    </span>
  );
}
