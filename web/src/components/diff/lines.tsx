import { type KeyboardEvent, memo, useCallback, useMemo } from 'react';
import {
  type ChangeData,
  Diff,
  type DiffType,
  type GutterOptions,
  getChangeKey,
  type ViewType,
} from 'react-diff-view';
import { type Block, inUnifiedOrder, lineOn } from './blocks.ts';
import { highlight } from './highlight.ts';
import { useNearness } from './nearness.ts';
import type { Commenting, Note } from './notes.ts';

interface LinesProps {
  path: string;
  block: Block;
  layout: ViewType;
  type: DiffType;
  /** Those that are on these lines, if any are. */
  notes: Note[] | undefined;
  commenting: Commenting | undefined;
}

export function isOn({ side, line }: Note, change: ChangeData): boolean {
  return lineOn(side, change) === line;
}

/** Until it nears the screen a block is plain text, which costs little and which the browser can search. */
export const Lines = memo(function Lines(props: LinesProps) {
  const { isNear, ref } = useNearness();
  const { heading, hunk } = props.block;
  return (
    <div
      ref={ref}
      className="lines"
      style={{ containIntrinsicHeight: `auto ${hunk.changes.length}lh` }}
    >
      {heading && <div className="hunk-heading truncated">{heading}</div>}
      {isNear || props.notes ? (
        <Table {...props} />
      ) : (
        <pre className="unhighlighted">
          {hunk.changes.map(({ content }) => `${content}\n`).join('')}
        </pre>
      )}
    </div>
  );
});

function Table({ path, block: { hunk }, layout, type, notes = [], commenting }: LinesProps) {
  const tokens = useMemo(() => highlight(hunk, path), [hunk, path]);
  const changes = layout === 'split' ? hunk.changes : inUnifiedOrder(hunk.changes);
  const noted = changes.filter((change) => notes.some((note) => isOn(note, change)));
  const widgets = noted.map((change) => {
    const key = getChangeKey(change);
    return [key, <Notes key={key} notes={notes.filter((note) => isOn(note, change))} />];
  });
  const renderGutter = useCallback(
    ({ change, side }: GutterOptions) => {
      const line = lineOn(side, change);
      const mayComment = side === 'new' || (change.type === 'delete' && commenting?.takesOldSide);
      if (!commenting || !mayComment || line === undefined) return line;
      return (
        <button
          type="button"
          aria-label={`Comment on ${side === 'old' ? 'removed ' : ''}line ${line} of ${path}`}
          tabIndex={change === hunk.changes[0] ? 0 : -1}
          onClick={() => commenting.start({ path, side, line })}
          onKeyDown={moveByArrow}
        >
          {line}
        </button>
      );
    },
    [commenting, path, hunk],
  );
  return (
    <Diff
      viewType={layout}
      diffType={type}
      hunks={[{ ...hunk, changes }]}
      tokens={tokens}
      widgets={Object.fromEntries(widgets)}
      renderGutter={renderGutter}
      optimizeSelection
    />
  );
}

const ARROWS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** Tab stops once in each block, and the arrow keys go from line to line. */
function moveByArrow(event: KeyboardEvent<HTMLButtonElement>): void {
  const step = ARROWS[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const buttons = [...document.querySelectorAll<HTMLElement>('.diff-gutter > button')];
  buttons[buttons.indexOf(event.currentTarget) + step]?.focus();
}

export function Notes({ notes }: { notes: Note[] }) {
  if (notes.length === 0) return null;
  return (
    <div className="notes">
      {notes.map(({ id, content }) => (
        <div key={id} id={id} tabIndex={-1}>
          {content}
        </div>
      ))}
    </div>
  );
}
