import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';
import { bearer, serve } from '../support/server.ts';
import { installProgram, USER_CACHE } from './harness/installs.ts';
import { CAN_ISOLATE, MODEL_URL, runIsolated, SYSTEM_PATH } from './harness/isolation.ts';

const TOOL = {
  name: '@modelcontextprotocol/conformance',
  version: '0.2.0-alpha.12',
  program: 'dist/index.js',
};

/** Those that apply to any server, at each revision. The rest call the tool's own sample tools. */
const SCENARIOS = [
  ['server-initialize', '2025-11-25'],
  ['ping', '2025-11-25'],
  ['tools-list', '2025-11-25'],
  ['tools-list', '2026-07-28'],
  ['resources-list', '2025-11-25'],
  ['resources-list', '2026-07-28'],
  ['dns-rebinding-protection', '2025-11-25'],
  ['dns-rebinding-protection', '2026-07-28'],
  ['http-header-validation', '2026-07-28'],
];

/** Where `.ci/install-tools` puts one. */
const INSTALLED_NODE = join(USER_CACHE, 'baton-test-node/bin/node');

const NODE =
  process.env.BATON_TEST_NODE_22 ??
  (existsSync(INSTALLED_NODE) ? INSTALLED_NODE : process.execPath);
const nodeVersion = execFileSync(NODE, ['-p', 'process.versions.node'], { encoding: 'utf8' });
const hasNode = Number.parseInt(nodeVersion, 10) >= 22;

if (!hasNode) {
  process.stderr.write(
    `\nThe MCP conformance tests were SKIPPED: their tool needs Node 22, and this is ${nodeVersion}` +
      'Set BATON_TEST_NODE_22 to the path of a node of version 22 or later.\n\n',
  );
}

/** The tool cannot send a token. This adds one, and passes all else on as it is, Host included. */
async function addToken(url: string, token: string) {
  const socket = join(scratchFolder(), 'socket');
  const proxy = createServer((incoming, outgoing) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, ...bearer(token) } };
    const forwarded = request(url + incoming.url, options, (answer) => {
      pipeline(answer, outgoing.writeHead(answer.statusCode, answer.headers), () => {});
    });
    pipeline(incoming, forwarded, () => {});
  });
  await once(proxy.listen(socket), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  return socket;
}

describe.skipIf(!hasNode || !CAN_ISOLATE)('MCP conformance', () => {
  let program: string;
  beforeAll(() => {
    program = installProgram('conformance', TOOL);
  });

  test.each(SCENARIOS)('%s at %s', async (scenario, revision) => {
    const { url, tokens } = await serve(newProject());
    const home = scratchFolder();
    const choice = ['--scenario', scenario, '--spec-version', revision];

    const { code, stdout, stderr } = await runIsolated(
      [NODE, program, 'server', '--url', `${MODEL_URL}/mcp`, ...choice],
      {
        cwd: home,
        env: { HOME: home, PATH: SYSTEM_PATH },
        socket: await addToken(url, tokens.agent),
      },
    );

    expect(stdout, stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
    expect(code).toBe(0);
  });
});
