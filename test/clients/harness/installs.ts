import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const PLATFORM = `${process.platform}-${process.arch}`;

/** The makers' own packages. Where an install script would pick the binary, its package is named. */
export const PINNED = {
  claude: { name: `@anthropic-ai/claude-code-${PLATFORM}`, version: '2.1.358', program: 'claude' },
  codex: { name: '@openai/codex', version: '0.177.3', program: 'bin/codex.js' },
  gemini: { name: '@google/gemini-cli', version: '0.72.0', program: 'bundle/gemini.js' },
  opencode: { name: `opencode-${PLATFORM}`, version: '1.19.5', program: 'bin/opencode' },
};

export type RealClient = keyof typeof PINNED;

export const REAL_CLIENTS = Object.keys(PINNED) as RealClient[];

export const USER_CACHE = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');

const CACHE = process.env.BATON_TEST_CLIENT_CACHE ?? join(USER_CACHE, 'baton-test-clients');

/** The path of the tests' own copy of a client, which is installed on first use. */
export function installClient(client: RealClient) {
  return installProgram(client, PINNED[client]);
}

export function installProgram(label: string, { name, version, program }) {
  const folder = join(CACHE, `${label}-${version}-${PLATFORM}`);
  if (!existsSync(folder)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = mkdtempSync(`${folder}.`);
    try {
      const flags = ['--prefix', draft, '--ignore-scripts', '--no-audit', '--no-fund'];
      execFileSync('npm', ['install', ...flags, `${name}@${version}`], {
        cwd: draft,
        env: { ...process.env, NODE_EXTRA_CA_CERTS: process.env.BATON_TEST_CERTIFICATES },
      });
      // Only a whole install gets the name. Another test file may have finished one meanwhile.
      if (!existsSync(folder)) renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules', name, program);
}
