import { useState } from 'react';
import { sum } from '../../../../src/kernel/collections.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Icon } from '../../components/icon.tsx';
import { Empty, Loaded } from '../../components/layout.tsx';
import { Patch } from '../../components/patch.tsx';
import { countOf } from '../../format.ts';

type FileChange = Result<'get_diff'>['files'][number];

/** Files past these start folded, and their lines are not rendered until they are opened. */
const OPEN_FILES = 12;
const OPEN_LINES = 400;

export function Diff({ taskId }: { taskId: string }) {
  return (
    <Loaded query={useRead('get_diff', { task_id: taskId })}>
      {({ commit, files }) =>
        commit === null || files.length === 0 ? (
          <Empty icon="file" title="No saved changes">
            Baton saves what a worker changed when its run ends, however it ends.
          </Empty>
        ) : (
          <div className="stack">
            <p className="row muted">
              {countOf(files.length, 'file')} in <code>{commit.slice(0, 10)}</code>
              <Counts
                added={sum(files.map(({ added }) => added))}
                removed={sum(files.map(({ removed }) => removed))}
              />
            </p>
            {files.map((file, index) => (
              <File key={`${file.path} ${file.added}`} file={file} isEarly={index < OPEN_FILES} />
            ))}
          </div>
        )
      }
    </Loaded>
  );
}

function Counts({ added, removed }: Pick<FileChange, 'added' | 'removed'>) {
  return (
    <span className="row small pushed unwrapped">
      <span className="toned" data-tone="green">
        +{added}
      </span>
      <span className="toned" data-tone="red">
        −{removed}
      </span>
    </span>
  );
}

function File({ file, isEarly }: { file: FileChange; isEarly: boolean }) {
  const [isOpen, setOpen] = useState(isEarly && file.added + file.removed <= OPEN_LINES);
  return (
    <details className="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="file" />
        <code className="truncated">{file.path}</code>
        <Counts {...file} />
      </summary>
      {isOpen && <Patch text={textOf(file)} />}
    </details>
  );
}

function textOf({ patch, cut }: FileChange): string {
  if (cut) return `${patch}\n… The rest is too long to show here.`;
  return patch || 'A binary or empty file, or a change of mode.';
}
