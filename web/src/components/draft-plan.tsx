import { useState } from 'react';
import type { Result } from '../api/client.ts';
import { useChange, useRead, useRights } from '../api/queries.ts';
import { countOf, formatMoney, formatNumber, inWords } from '../format.ts';
import { Canvas } from '../pages/graph/canvas.tsx';
import { useAnswerDraft } from './answer-drafts.ts';
import { Badge } from './badge.tsx';
import { EditTask } from './edit-task.tsx';
import { Icon } from './icon.tsx';
import { Facts, Loaded, Problem } from './layout.tsx';
import { LONGEST_LIST } from './more.tsx';
import { Points } from './points.tsx';
import { Prose } from './prose.tsx';
import { AddTaskButton, CancelTask } from './task-forms.tsx';
import { announce } from './toasts.tsx';

type Draft = Result<'get_draft'>;
type Task = Draft['tasks'][number];

/** A planner's draft, to be read, edited and then approved or sent back. */
export function DraftPlan({ planId, decisionId }: { planId: string; decisionId: string }) {
  const graph = useRead('get_graph', {
    plan_id: planId,
    unfinished: true,
    limit: LONGEST_LIST,
  }).data;
  return (
    <Loaded query={useRead('get_draft', { plan_id: planId })}>
      {(draft) => (
        <>
          <Facts
            entries={[
              [
                'Goal',
                <span key="goal" className="verbatim">
                  {draft.goal}
                </span>,
              ],
              ['Projected cost', describeProjection(draft)],
              ['Planning cost', draft.spent.cost_usd ? formatMoney(draft.spent.cost_usd) : null],
            ]}
          />
          <Points title="It was sent back with" items={draft.comments} />
          <Prose>{draft.description}</Prose>
          {graph && graph.edges.length > 0 && <Canvas key={graph.total} graph={graph} isInline />}
          <DraftTasks tasks={draft.tasks} />
          <Answer draft={draft} decisionId={decisionId} />
        </>
      )}
    </Loaded>
  );
}

function describeProjection({ projection }: Draft): string {
  const estimate = projection?.cost_usd ?? projection?.tokens;
  if (!estimate) return 'Unknown until a task with a known cost is complete';
  const amount = (value: number) =>
    projection?.cost_usd ? formatMoney(value) : `${formatNumber(Math.round(value))} tokens`;
  const { expected, low, high, measured_tasks } = estimate;
  const range = low === null || high === null ? '' : ` (${amount(low)} to ${amount(high)})`;
  return `About ${amount(expected)}${range}, going by ${countOf(measured_tasks, 'complete task')}`;
}

/** The tasks are folded, so an edit made while the plan is being read has to be pointed out. */
function DraftTasks({ tasks }: Pick<Draft, 'tasks'>) {
  const termsOf = ({ wave: _wave, ...terms }: Task) => JSON.stringify(terms);
  const [opened] = useState(() => new Set(tasks.map(termsOf)));
  return (
    <div className="checks">
      {tasks.map((task) => (
        <DraftTask key={task.task_id} task={task} isChanged={!opened.has(termsOf(task))} />
      ))}
    </div>
  );
}

function DraftTask({ task, isChanged }: { task: Task; isChanged: boolean }) {
  const { task_id, kind, accept, after_cancelled } = task;
  const { mayDecide } = useRights();
  const [open, setOpen] = useState<'edit' | 'cancel'>();
  const onClose = () => setOpen(undefined);
  return (
    <details className="fold">
      <summary>
        <Icon name="chevron" />
        <span>
          <span className="id">{task_id}</span> {task.title}
        </span>
        <span className="row end pushed">
          {isChanged && (
            <Badge tone="amber" meaning="Since you opened this page.">
              Changed
            </Badge>
          )}
          {after_cancelled.length > 0 && <Badge tone="red">Can never start</Badge>}
          {kind && <Badge>{inWords(kind)}</Badge>}
        </span>
      </summary>
      <div className="stack">
        <Prose>{task.description}</Prose>
        <Facts
          entries={[
            [
              'After',
              task.after
                .map((id) => (after_cancelled.includes(id) ? `${id} (cancelled)` : id))
                .join(', '),
            ],
            ['Scope', task.scope.join(', ')],
            [
              'Must pass',
              accept.map(({ path, hidden }) => (hidden ? `${path} (hidden)` : path)).join(', '),
            ],
          ]}
        />
        {mayDecide && (
          <div className="row">
            <button type="button" onClick={() => setOpen('edit')}>
              Edit
            </button>
            <button type="button" onClick={() => setOpen('cancel')}>
              Leave out
            </button>
          </div>
        )}
        {open === 'edit' && <EditTask task_id={task_id} onClose={onClose} />}
        {open === 'cancel' && <CancelTask task_id={task_id} onClose={onClose} />}
      </div>
    </details>
  );
}

function Answer({ draft, decisionId }: { draft: Draft; decisionId: string }) {
  const { plan_id: planId, version: draft_version } = draft;
  const stored = useAnswerDraft(decisionId);
  const comment = stored.draft.note;
  const answer = comment.trim() || undefined;
  const change = useChange('answer_decision');
  if (!useRights().mayDecide) return <p className="muted small">Answering needs an admin token.</p>;

  const isSent = change.isPending || change.isSuccess;
  const send = (option: 'approve' | 'reject', message: string) => {
    const onSuccess = ({ warnings }: { warnings?: string[] }) => {
      stored.forget();
      announce(message, warnings);
    };
    change.mutate({ decision_id: decisionId, option, answer, draft_version }, { onSuccess });
  };
  const hint = 'A comment for the planner, or a note for every worker';
  return (
    <div className="answer">
      <Problem error={change.error} />
      <textarea
        aria-label={hint}
        placeholder={hint}
        rows={2}
        value={comment}
        onChange={(event) => stored.change({ note: event.target.value })}
      />
      <div className="row end">
        <AddTaskButton planId={planId} />
        <button
          type="button"
          className="pushed"
          disabled={isSent || !answer}
          onClick={() => send('reject', 'Sent the plan back.')}
        >
          Send back
        </button>
        <button
          type="button"
          className="primary"
          disabled={isSent}
          onClick={() => send('approve', 'Approved the plan.')}
        >
          Approve the plan
        </button>
      </div>
    </div>
  );
}
