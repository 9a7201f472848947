import { race } from '../benchmark.ts';
import { manyFiles, settleIndex } from '../large-repository.ts';
import { git } from '../scratch.ts';
import { independentTasks, Project, type Scenario, START_COUNTING, taskId } from './project.ts';
import { fewestRounds, layeredPlan } from './schedule.ts';

export interface Scale {
  /** How long an agent and a check take. The set-up takes half of that. */
  seconds: number;
  files: number;
}

export interface Part {
  measure(scale: Scale): string;
  most: number;
  unit: string;
  run(cli: string, scale: Scale): Promise<{ value: number; detail: string }>;
}

const TOGETHER = 16;
const WORKERS = 8;
const PLAN = layeredPlan([4, 8, 8, 6, 4]);
/** The first tasks pay for making the checkouts, and the further ones are timed. */
const [FIRST, FURTHER] = [3, 20];

async function runOnce(cli: string, scenario: Scenario) {
  const project = new Project(cli, scenario);
  return project.run().finally(() => project.remove());
}

/** Each agent waits until all have begun. The one that repairs a clash takes out one side of it. */
async function landTogether(cli: string, { seconds }: Scale, clashing: string[]) {
  const { landingChecks, seconds: time } = await runOnce(cli, {
    tasks: independentTasks(TOGETHER),
    workers: TOGETHER,
    agent: `
      for name in ${clashing.join(' ')}; do [ $name != $BATON_TASK_ID ] || touch src/$name.clash; done
      [ "$(ls src/*.clash | wc -l)" -lt 2 ] || rm src/${clashing[0]}.clash
      touch "$NOTES/begun.$BATON_TASK_ID"
      until [ "$(ls "$NOTES"/begun.* | wc -l)" -ge ${TOGETHER} ]; do sleep 0.2; done`,
    check: `sleep ${seconds} && [ "$(ls src | grep -c clash)" -lt 2 ]`,
    setup: 'true',
  });
  return { value: landingChecks, detail: `the run took ${time.toFixed(0)} s` };
}

const batch: Part = {
  measure: () => `Check runs to land ${TOGETHER} tasks that finish together`,
  most: 4,
  unit: '',
  run: (cli, scale) => landTogether(cli, scale, []),
};

const pair: Part = {
  measure: () => 'The same, when one pair fails only together',
  most: 12,
  unit: '',
  run: (cli, scale) => landTogether(cli, scale, [taskId(5), taskId(12)]),
};

/** A task costs its agent and one check, landings are free, and one set-up and one check are added. */
function limitOf({ seconds }: Scale): number {
  return fewestRounds(PLAN, WORKERS) * 2 * seconds + seconds / 2 + seconds;
}

const schedule: Part = {
  measure: (scale) =>
    `${PLAN.length} tasks with dependencies and ${WORKERS} workers, against the limit of ${limitOf(scale)} s`,
  most: 1.3,
  unit: '×',
  async run(cli, scale) {
    const wait = `sleep ${scale.seconds}`;
    const setup = `sleep ${scale.seconds / 2}`;
    const scenario = { tasks: PLAN, workers: WORKERS, agent: wait, check: wait, setup };
    const { seconds, setups } = await runOnce(cli, scenario);
    return {
      value: seconds / limitOf(scale),
      detail: `${seconds.toFixed(0)} s; set-ups: ${setups}`,
    };
  },
};

const large: Part = {
  measure: ({ files }) =>
    `Each further task among ${files.toLocaleString('en')} files, against one \`git status\``,
  most: 15,
  unit: '×',
  async run(cli, scale) {
    const project = new Project(cli, {
      tasks: independentTasks(FIRST + FURTHER),
      workers: 1,
      agent: `[ $BATON_TASK_ID = ${taskId(FIRST + 1)} ] || exit 0
        until git cat-file -e baton/integration:src/${taskId(FIRST)}.js; do sleep 0.2; done
        ${START_COUNTING}`,
      check: 'true',
      setup: 'true',
      files: manyFiles(scale.files),
    });
    const status = await timeStatus(project.root);
    const { untilLandedMs, gitProcesses } = await project.run().finally(() => project.remove());
    const each = untilLandedMs / FURTHER;
    const processes = Math.round(gitProcesses / FURTHER);
    const detail = `${each.toFixed(0)} ms against ${status.toFixed(0)} ms; git processes: ${processes}`;
    return { value: each / status, detail };
  },
};

async function timeStatus(root: string): Promise<number> {
  await settleIndex(root);
  return (await race(15, { status: () => git(root, 'status') })).status;
}

export const PARTS = { batch, pair, schedule, large };
