import { useCallback, useDeferredValue } from 'react';
import { useParameter } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { PlanFilter, SearchBox } from '../../components/controls.tsx';
import { Icon } from '../../components/icon.tsx';
import { Page } from '../../components/layout.tsx';
import { NoTasks } from '../../components/no-tasks.tsx';
import { AddTaskButton } from '../../components/task-forms.tsx';
import { Lane } from './lane.tsx';
import { placeFor } from './place.ts';
import './board.css';

const LANES = [
  { lane: 'waiting', title: 'Waiting', tone: 'neutral', whenEmpty: 'No task waits for another.' },
  { lane: 'ready', title: 'Ready', tone: 'blue', whenEmpty: 'Nothing can start now.' },
  { lane: 'running', title: 'Running', tone: 'violet', whenEmpty: 'Nobody holds a task.' },
  { lane: 'review', title: 'In review', tone: 'orange', whenEmpty: 'Nothing waits for review.' },
  { lane: 'stuck', title: 'Stuck', tone: 'red', whenEmpty: 'Nothing is stuck.' },
  { lane: 'done', title: 'Done', tone: 'green', whenEmpty: 'Nothing is done yet.' },
] as const;

export function Board() {
  const [plan] = useParameter('plan');
  const [gate, setGate] = useParameter('gate');
  const [typed, setText] = useParameter('text');
  const text = useDeferredValue(typed);
  const isEmpty = useRead('get_status', {}).data?.total === 0;
  const filter = { plan_id: plan || undefined, text: text || undefined, gate: gate || undefined };
  const place = placeFor(filter);
  const scrollBack = useCallback(
    (board: HTMLElement | null) => board?.scrollTo(place.left, 0),
    [place],
  );
  const actions = (
    <>
      {gate && (
        <button type="button" title="Show all tasks" onClick={() => setGate('')}>
          Behind gate {gate} <Icon name="close" />
        </button>
      )}
      <SearchBox label="Filter by id or title" value={typed} onChange={setText} />
      <PlanFilter />
      <AddTaskButton />
    </>
  );
  return (
    <Page title="Board" actions={actions} fills>
      {isEmpty ? (
        <NoTasks />
      ) : (
        <div
          className="board"
          ref={scrollBack}
          onScroll={(event) => {
            place.left = event.currentTarget.scrollLeft;
          }}
        >
          {LANES.map((lane) => (
            <Lane key={lane.lane} {...lane} filter={filter} place={place} />
          ))}
        </div>
      )}
    </Page>
  );
}
