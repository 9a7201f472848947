import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { checkout, scratchFolder } from '../support/repository.ts';
import { BRANCH, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

const SOURCES = [
  'package.json',
  'src/cart.js',
  'src/index.js',
  'test/all.js',
  'test/cart.check.js',
];

/** Writes a module that exports one function, and the test of it. */
function feature(name: string, code: string, assertion: string): string {
  return `
    echo "module.exports = ${code};" > src/${name}.js
    echo "const ${name} = require('../src/${name}.js'); assert.equal(${assertion});" > test/${name}.check.js`;
}

const exported = (name: string) =>
  `echo "exports.${name} = require('./${name}.js');" >> src/index.js`;

const TASKS = {
  // These two add a line at the same place.
  tax: `
    ${feature('tax', '(cents) => cents / 5', 'shop.tax(500), 100')}; ${exported('tax')}`,
  shipping: `
    ${feature('shipping', '() => 499', 'shop.shipping(), 499')}; ${exported('shipping')}`,
  // One renames the function that the other starts to call.
  rename: `
    for file in src/cart.js test/cart.check.js; do
      sed 's/\\.total/.subtotal/' $file > edited && mv edited $file
    done`,
  receipt: `
    ${feature('receipt', "(items) => 'Due ' + require('./cart.js').total(items)", "receipt([]), 'Due 0'")}`,
  hang: `[ $BATON_RUN = 1 ] && sleep 600
    ${feature('stock', '(count) => count > 0', 'stock(0), false')}`,
  crash: `if [ $BATON_RUN = 1 ]; then echo 'module.exports = 10;' > src/rate.js; kill -9 $$; fi
    ${feature('discount', "(cents) => cents / require('./rate.js')", 'discount(500), 50')}`,
  boast: `if [ $BATON_RUN = 1 ]; then echo 'All done, and the tests pass.'; exit 0; fi
    ${feature('sku', '(name) => name.toUpperCase()', "sku('a1'), 'A1'")}`,
  slip: `grep -q AssertionError $BATON_BRIEF_FILE && sign=/ || sign='*'
    ${feature('euros', '(cents) => cents $sign 100', 'euros(250), 2.5')}`,
  gross: {
    dependencies: ['tax', 'shipping'],
    script: feature(
      'gross',
      "(cents) => cents + require('./index.js').tax(cents) + require('./index.js').shipping()",
      'gross(500), 1099',
    ),
  },
  coupon: {
    dependencies: ['crash'],
    script: feature(
      'coupon',
      "(cents) => cents - require('./discount.js')(cents)",
      'coupon(500), 450',
    ),
  },
  empty: {
    dependencies: ['rename', 'receipt'],
    script: feature('empty', "(items) => !require('./cart.js').subtotal(items)", 'empty([]), true'),
  },
  label: {
    dependencies: ['gross', 'slip', 'boast'],
    script: feature(
      'label',
      "(cents) => require('./euros.js')(require('./gross.js')(cents))",
      'label(500), 10.99',
    ),
  },
};

/** Makes each clashing pair start from the same commit, however slow the machine is. */
const SETUP = `${WITH_SIGNALS}
  case \${BATON_WORKTREE##*/} in
    tax-*) signal tax; await shipping ;;
    shipping-*) signal shipping; await tax ;;
    rename-*) signal rename; await receipt ;;
    receipt-*) signal receipt; await rename ;;
  esac`;

/** A repair goes by the facts in its brief. */
const REPAIR = `
  if grep -q 'conflicts in .src/index.js' $BATON_BRIEF_FILE; then
    grep -v '^[<=>]' src/index.js > edited && mv edited src/index.js
  elif grep -q 'total is not a function' $BATON_BRIEF_FILE; then
    sed 's/\\.total/.subtotal/' src/receipt.js > edited && mv edited src/receipt.js
  fi`;

/** Twelve tasks on a small Node project, whose agents go wrong in six ways. */
export function shopPlan({ database, settings = {} } = {}) {
  const read = (path: string) =>
    readFileSync(new URL(`../fixtures/runner/shop/${path}`, import.meta.url), 'utf8');
  return scriptedRun({
    database,
    files: Object.fromEntries(SOURCES.map((path) => [path, read(path)])),
    settings: { checks: { test: 'node test/all.js' }, worktrees: { setup: SETUP }, ...settings },
    tasks: TASKS,
    other: REPAIR,
  });
}

export async function expectShopFinished(shop, repository: string, { runners = 1 } = {}) {
  const { tasks } = await shop.call('list_tasks', {});
  expect(tasks.map(({ status, evidence }) => `${status} ${evidence}`)).toEqual(
    Array(14).fill('complete verified'),
  );
  const retries = Object.fromEntries(tasks.map((task) => [task.task_id, task.retry_count]));
  expect(retries).toMatchObject({ hang: 1, crash: 1, boast: 1, slip: 0 });
  expect(shop.note('hang.2.1.md')).toContain('AGENT_TIMED_OUT');
  expect(shop.note('crash.2.1.md')).toContain('AGENT_CRASHED');
  expect(shop.note('boast.2.1.md')).toContain('NOTHING_CHANGED');
  const workersOn = (id: string) =>
    shop.launches().flatMap((line) => (line.startsWith(`${id} `) ? line.split(' ')[1] : []));
  for (const id of ['tax', 'shipping', 'rename', 'receipt', 'gross', 'coupon', 'label']) {
    expect(workersOn(id), id).toHaveLength(1);
  }
  // If it started early and was put by, only the runner that launched it can submit it unlaunched.
  expect(workersOn('empty').length).toBeLessThanOrEqual(runners);

  const clone = checkout(scratchFolder());
  clone.git('clone', '--quiet', '--branch', BRANCH, repository, '.');
  for (const name of ['tax', 'shipping', 'receipt', 'stock', 'coupon', 'sku', 'empty', 'label']) {
    expect(clone.exists(`test/${name}.check.js`), name).toBe(true);
  }
  // One for each task, and one for each of the three runs that failed.
  const logs = clone.git('ls-files', '.agents/sessions').split('\n');
  // `empty` has a second if it started on its two prerequisites before their clash was repaired.
  expect(logs).toHaveLength(16 + (await shop.task('empty')).claims.length);
  const line = clone.git('rev-list', '--first-parent', 'HEAD').split('\n');
  expect(line).toHaveLength(13);
  for (const commit of line) {
    clone.git('checkout', '--quiet', commit);
    execFileSync(process.execPath, ['test/all.js'], { cwd: clone.root });
  }
}
