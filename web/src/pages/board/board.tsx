import { useDeferredValue } from 'react';
import { useParameter } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { PlanFilter, SearchBox } from '../../components/controls.tsx';
import { Page } from '../../components/layout.tsx';
import { NoTasks } from '../../components/no-tasks.tsx';
import { AddTaskButton } from '../../components/task-forms.tsx';
import { Lane } from './lane.tsx';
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
  const [typed, setText] = useParameter('text');
  const text = useDeferredValue(typed);
  const isEmpty = useRead('get_status', {}).data?.total === 0;
  const filter = { plan_id: plan || undefined, text: text || undefined };
  const actions = (
    <>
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
        <div className="board">
          {LANES.map((lane) => (
            <Lane key={lane.lane} {...lane} filter={filter} />
          ))}
        </div>
      )}
    </Page>
  );
}
