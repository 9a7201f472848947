import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { DASHBOARD } from '../journal/checkouts.ts';
import { newProject } from '../support/project.ts';

const DATA = fileURLToPath(new URL('../../../shared/data/handoffs', import.meta.url));

describe.skipIf(!existsSync(DATA))("a real project's handoffs", () => {
  test('its oversized HANDOFF.md becomes a useful dashboard, and comes back unchanged', async () => {
    const original = readFileSync(`${DATA}/HANDOFF-oversized.md`);
    const project = newProject({ files: { [DASHBOARD]: original } });
    expect((await project.cli(['budget'])).code).toBe(1);

    const { archive } = (await project.cli(['migrate', '--json'])).json;
    expect(readFileSync(project.path(archive.path)).equals(original)).toBe(true);
    expect((await project.cli(['budget'])).code).toBe(0);
    expect(project.read(DASHBOARD)).toMatch(/PR #89 \|.*Protocol review gate.*Immediate Actions/s);
    expect((await project.cli(['search', 'Import-Module standardization'])).stdout).toContain(
      archive.path,
    );

    await project.cli(['migrate', '--undo']);
    expect(project.git('status', '--short')).toBe('');
  });

  test('all its logs are read, and each that fails is told what it lacks', async () => {
    const project = newProject();
    const hub = await project.hub();
    const { total, passed, logs } = await hub.call('lint_logs', { paths: [`${DATA}/sessions`] });
    expect([total, passed]).toEqual([79, 10]);
    for (const { ok, problems } of logs) {
      expect(problems.length === 0).toBe(ok);
      for (const { message } of problems) expect(message).toMatch(/lacks: \w|^There (is|are) no /);
    }
  });
});
