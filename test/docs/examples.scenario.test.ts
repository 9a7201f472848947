// A `console` block in the docs is run, and a block with title="path" is first written to that path.
// In the output that a block shows, "…" stands for anything. A command shown with none must succeed.
import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { BATON } from '../support/processes.ts';
import { newRepository, scratchFolder } from '../support/repository.ts';
import { nodesOf, PAGES } from './pages.ts';

function commandsIn(block: string) {
  return block
    .split(/^\$ /m)
    .slice(1)
    .map((entry) => {
      const [, command, shown] = /^((?:.*\\\n)*.*)\n?([\s\S]*)$/.exec(entry);
      return { command, shown: shown.trim() };
    });
}

function patternFor(shown: string) {
  const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replace(/\s+/g, '\\s+');
  const parts = shown.split('…').map((part) => literal(part.trim()));
  return new RegExp(`^${parts.join('[\\s\\S]*')}$`);
}

/** A terminal in a new repository. It remembers `cd` from one command to the next. */
function newTerminal() {
  const home = scratchFolder();
  const place = join(home, 'place');
  writeFileSync(place, newRepository().root);
  writeFileSync(join(home, 'baton'), `#!/bin/sh\nexec node "${BATON}" "$@"\n`, { mode: 0o755 });
  symlinkSync(process.execPath, join(home, 'node'));
  const PATH = [home, dirname(process.execPath), process.env.PATH].join(delimiter);
  const run = (command: string, input = '') => {
    const script = `exec 2>&1; trap 'printf %s "$PWD" >"$HOME/place"' EXIT\n${command}`;
    const env = { ...process.env, HOME: home, PATH };
    const cwd = readFileSync(place, 'utf8');
    return spawnSync('bash', ['-c', script], { cwd, env, input, encoding: 'utf8' });
  };
  const write = (path, text) => run(`mkdir -p "${dirname(path)}" && cat >"${path}"`, text);
  return { run, write };
}

const withExamples = PAGES.filter((page) =>
  nodesOf(page, 'code').some(({ lang }) => lang === 'console'),
);

test.each(withExamples)('the examples in %s do what it shows', (page) => {
  const terminal = newTerminal();
  for (const { lang, meta, value } of nodesOf(page, 'code')) {
    const [, path] = /title="(.+)"/.exec(meta ?? '') ?? [];
    if (path) terminal.write(path, `${value}\n`);
    if (lang !== 'console') continue;
    for (const { command, shown } of commandsIn(value)) {
      const { status, stdout } = terminal.run(command);
      if (shown) expect(stdout.trim(), command).toMatch(patternFor(shown));
      else expect(status, `${command}\n${stdout}`).toBe(0);
    }
  }
});
