// The project that the agents work on. It is written in shell, so that a check costs one process.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const BRANCH = 'baton/integration';

export const BATCH = 4;

const SETTINGS = `lease_seconds: 2
checks:
  test: sh check.sh
proof:
  mode: enforce
review:
  agent: always
landing:
  batch: ${BATCH}
`;

const CHECK = `status=0
set -- clash/*
[ $# -le 1 ] || { echo "not ok - only one file may be in clash/"; status=1; }
for test in test/*.sh; do
  [ -e "$test" ] || continue
  if . "./$test"; then echo "ok - $test"; else echo "not ok - $test"; status=1; fi
done
exit $status
`;

const STUB = "export function work() {\n  throw new Error('Not implemented');\n}\n";

export const PROJECT_FILES = {
  'baton.yaml': SETTINGS,
  'check.sh': CHECK,
};

/** Proof can tell from the diff alone that a file with this name is unfinished. */
export const STUB_SUFFIX = '-stub.js';

/** Work that clashes passes by itself, and fails when it is merged with any other that clashes. */
export function writeWork(worktree: string, name: string, flaws = {}) {
  const { isTested = true, isStub = false, clashes = false } = flaws;
  const files = {
    [`src/${name}.sh`]: `echo ${name}\n`,
    ...(isTested && { [`test/${name}.sh`]: `[ -s src/${name}.sh ]\n` }),
    ...(isStub && { [`src/${name}${STUB_SUFFIX}`]: STUB }),
    ...(clashes && { [`clash/${name}.sh`]: `echo ${name}\n` }),
  };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(worktree, path)), { recursive: true });
    writeFileSync(join(worktree, path), content);
  }
}

export function removeWork(worktree: string) {
  for (const folder of ['src', 'test', 'clash']) {
    rmSync(join(worktree, folder), { recursive: true, force: true });
  }
}
