import { useState } from 'react';
import { useLocation } from 'wouter';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useChange, useRead } from '../../api/queries.ts';
import { Badge } from '../../components/badge.tsx';
import { Field, FormDialog, PlanOptions, type Typed } from '../../components/controls.tsx';
import { Problem } from '../../components/layout.tsx';
import type { Closable } from '../../components/task-forms.tsx';
import { announce } from '../../components/toasts.tsx';
import { useKept } from '../../drafts.ts';
import { countOf } from '../../format.ts';
import { LimitFields, numberIn } from './controls.tsx';

type Agent = Result<'get_run_choices'>['agents'][number];

const AIMS = { queue: 'The whole queue', plan: 'One plan', goal: 'A new goal' };

const fieldOf = ({ name }: Agent) => `agent ${name}`;

export function StartRun({ onClose }: Closable) {
  const { data, error } = useRead('get_run_choices', {});
  if (!data) return <Problem error={error} />;
  if (data.obstacle) return <Problem error={new Error(data.obstacle)} />;
  return <StartForm agents={data.agents} onClose={onClose} />;
}

/** The workers in baton.yaml; failing those, the first client that is installed. */
function usualChoices(agents: Agent[]): Typed {
  const installed = agents.filter(({ is_installed }) => is_installed);
  const configured = installed.filter(({ is_configured }) => is_configured);
  const chosen = configured.length > 0 ? configured : installed.slice(0, 1);
  const ticks = chosen.map((agent) => [fieldOf(agent), 'on']);
  return { aim: 'queue', wait: 'on', ...Object.fromEntries(ticks) };
}

function StartForm({ agents, onClose }: Closable & { agents: Agent[] }) {
  const change = useChange('start_run');
  const draft = useKept<Typed>('run');
  const [, navigate] = useLocation();
  const [lacksAgent, setLacksAgent] = useState(false);
  const live = useRead('list_runs', { live: true, limit: 1 }).data?.total ?? 0;
  const [usual] = useState(() => usualChoices(agents));
  const typed = draft.value ?? usual;
  const chosen = agents.filter((agent) => typed[fieldOf(agent)]);
  const onSuccess = ({ run_id, warnings }: Result<'start_run'>) => {
    draft.set(undefined);
    announce(`Started ${run_id}.`, warnings);
    navigate(pathTo('runs', run_id));
  };
  const submit = (read: (name: string) => string) => {
    const agent = agents.filter((one) => read(fieldOf(one))).map(({ name }) => name);
    // The server takes no agents to mean all of them.
    setLacksAgent(agent.length === 0);
    if (agent.length === 0) return;
    const aim = read('aim');
    const input = {
      agent,
      ...(aim === 'plan' && { plan: read('plan') }),
      ...(aim === 'goal' && { goal: read('goal'), yes: read('yes') !== '' }),
      workers: numberIn(read('workers')),
      budget: numberIn(read('budget')),
      wait: read('wait') !== '',
    };
    change.mutate(input, { onSuccess });
  };
  const error = lacksAgent ? new Error('Choose at least one agent.') : change.error;
  return (
    <FormDialog
      title="Start a run"
      submitLabel={change.isPending ? 'Starting…' : 'Start'}
      change={{ isPending: change.isPending, error }}
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      {live > 0 && (
        <p className="notice" data-tone="amber">
          {countOf(live, 'run is', 'runs are')} going on already. This one would work beside that.
        </p>
      )}
      <Aim typed={typed} />
      <fieldset className="ticks">
        <legend>Agents</legend>
        {agents.map((agent) => (
          <AgentChoice key={agent.name} agent={agent} isChosen={chosen.includes(agent)} />
        ))}
      </fieldset>
      <LimitFields typed={typed} usual={chosen.reduce((sum, { count }) => sum + count, 0)} />
      <Tick name="wait" typed={typed}>
        Keep the run going while it waits for my decisions
      </Tick>
    </FormDialog>
  );
}

/** The fields of the other aims are only hidden, so that what was typed in them is kept. */
function Aim({ typed }: { typed: Typed }) {
  const [plan, setPlan] = useState(typed.plan ?? '');
  return (
    <>
      <fieldset className="ticks across">
        <legend>Work on</legend>
        {Object.entries(AIMS).map(([aim, label]) => (
          <label key={aim}>
            <input type="radio" name="aim" value={aim} defaultChecked={typed.aim === aim} />
            {label}
          </label>
        ))}
      </fieldset>
      <div hidden={typed.aim !== 'plan'}>
        <Field label="Plan">
          <select
            name="plan"
            required={typed.aim === 'plan'}
            value={plan}
            onChange={(event) => setPlan(event.target.value)}
          >
            <option value="">Choose a plan</option>
            <PlanOptions including={plan} />
          </select>
        </Field>
      </div>
      <div hidden={typed.aim !== 'goal'}>
        <Field label="Goal" hint="A planner turns it into a plan">
          <textarea
            name="goal"
            rows={4}
            required={typed.aim === 'goal'}
            defaultValue={typed.goal}
          />
        </Field>
        <Tick name="yes" typed={typed}>
          Start on the plan without my approval
        </Tick>
      </div>
    </>
  );
}

function AgentChoice({ agent, isChosen }: { agent: Agent; isChosen: boolean }) {
  const { name, client, model, role, count, is_configured, is_installed } = agent;
  const facts = [
    is_configured && client,
    model,
    role !== 'worker' && role,
    count > 1 && `${count} of them`,
    is_configured && 'from baton.yaml',
    !is_installed && 'not installed',
  ];
  return (
    <label>
      <input
        type="checkbox"
        name={fieldOf(agent)}
        defaultChecked={isChosen}
        disabled={!is_installed}
      />
      {name}
      <span className="muted small">{facts.filter(Boolean).join(', ')}</span>
      {agent.skips_permissions && <Badge tone="red">Permissions off</Badge>}
    </label>
  );
}

function Tick({ name, typed, children }: { name: string; typed: Typed; children: string }) {
  return (
    <label className="row unwrapped">
      <input type="checkbox" name={name} defaultChecked={typed[name] !== undefined} />
      {children}
    </label>
  );
}
