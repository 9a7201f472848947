import { Link } from 'wouter';
import { formatDuration } from '../../../../src/kernel/clock.ts';
import { pathTo } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { Bar } from '../../components/bar.tsx';
import { TaskLink } from '../../components/links.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf, formatMoney, formatNumber, inWords } from '../../format.ts';
import { costOf, type Run } from './looks.ts';
import './runs.css';

/** How far a run has come and what it has cost; while it lives, what each worker is doing. */
export function RunStanding({ run }: { run: Run }) {
  const { tasks_done, tasks_total, landed, spending, budget_usd, workers, seats } = run;
  const isPlanning = seats.some(({ work }) => work?.phase === 'planning');
  return (
    <>
      <ul className="bars run-bars">
        <Bar
          label="Tasks"
          tone="green"
          share={tasks_done / (tasks_total || 1)}
          value={`${formatNumber(tasks_done)} of ${formatNumber(tasks_total)}`}
          note={`${formatNumber(landed)} landed on ${run.branch} in ${formatDuration(run.duration_ms)}`}
        />
        <Bar
          label="Cost"
          tone={budget_usd && (spending.cost_usd ?? 0) >= budget_usd ? 'red' : 'blue'}
          share={budget_usd ? (spending.cost_usd ?? 0) / budget_usd : 0}
          value={costOf(spending) ?? 'None reported'}
          note={budget_usd ? `Budget: ${formatMoney(budget_usd)}` : 'No budget'}
        />
      </ul>
      {run.is_live && run.is_preparing && (
        <p className="notice" data-tone="blue">
          Getting ready. The set-up and the checks are tried in a fresh worktree first.
        </p>
      )}
      {run.is_live && !run.is_preparing && !isPlanning && <Waiting run={run} />}
      {run.is_live && (
        <ul className="rows seats" aria-label="Workers">
          {seats.map((seat) => (
            <Seat key={seat.worker_id} seat={seat} run={run} />
          ))}
        </ul>
      )}
      {run.is_live && workers < seats.length && (
        <p className="muted small">They take turns: {countOf(workers, 'agent')} at a time.</p>
      )}
    </>
  );
}

/** Says why nobody is at work, where a person can change that. */
function Waiting({ run }: { run: Run }) {
  const decisions = useRead('get_status', {}).data?.decisions_total ?? 0;
  if (run.status !== 'running' || run.seats.some(({ work }) => work)) return null;
  if (run.budget_usd !== null && (run.spending.cost_usd ?? 0) >= run.budget_usd) {
    return (
      <p className="notice" data-tone="red">
        The budget is spent. Raise it to go on.
      </p>
    );
  }
  if (decisions === 0) return null;
  return (
    <p className="notice" data-tone="orange">
      No agent is at work, and{' '}
      <Link href="/">{countOf(decisions, 'decision waits', 'decisions wait')} for you</Link>.
    </p>
  );
}

function Seat({ seat, run }: { seat: Run['seats'][number]; run: Run }) {
  const { worker_id, role, absence, work } = seat;
  const name = (
    <strong className="truncated">
      {worker_id} {role !== 'worker' && <span className="muted small">{role}</span>}
    </strong>
  );
  if (!work) {
    return (
      <li>
        {name}
        <span className="muted">{absence ?? (run.status === 'paused' ? 'Paused' : 'Idle')}</span>
      </li>
    );
  }
  const { task_id, title, phase, attempt, since, activity, spending } = work;
  const facts = [inWords(phase), attempt > 1 && `attempt ${attempt}`, costOf(spending)];
  return (
    <li>
      {name}
      <div>
        {task_id === null ? title : <TaskLink id={task_id} title={title} />}
        <p className="muted small">
          {facts.filter(Boolean).join(' · ')} · began <Relative time={since} />
        </p>
        {phase === 'working' && activity && <p className="id truncated">{activity}</p>}
      </div>
      {task_id !== null && (
        <Link href={`${pathTo('tasks', task_id)}?tab=transcript`} aria-label={`Watch ${task_id}`}>
          Watch
        </Link>
      )}
    </li>
  );
}

export function RunTrouble({ run }: { run: Run }) {
  if (run.error === null && run.status !== 'died') return null;
  const tasks = run.seats.flatMap(({ work }) => work?.task_id ?? []);
  const atWork = tasks.length > 0 ? `, with agents at work on ${tasks.join(', ')}` : '';
  return (
    <p className="notice" data-tone="red">
      {run.error?.message ??
        `Its process on ${run.host} went silent${atWork}. Resuming it saves their work and goes on.`}
    </p>
  );
}
