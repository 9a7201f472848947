import { mkdirSync, symlinkSync } from 'node:fs';
import { BATON } from '../../support/processes.ts';
import { checkout, scratchFolder } from '../../support/repository.ts';
import { installClient, type RealClient } from './installs.ts';
import { MODEL_URL, runIsolated, SYSTEM_PATH } from './isolation.ts';
import { type Script, startModel } from './model.ts';

const KEY = 'dummy-key';

/** What points each client at the scripted model: variables, and files in its home. None names Baton. */
const SIGN_IN = {
  claude: {
    env: {
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'false',
    },
    files: {},
  },
  codex: {
    env: { SCRIPTED_KEY: KEY },
    files: {
      '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "${MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`,
    },
  },
  gemini: {
    env: { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: KEY },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        // Left to choose a model, it would ask one which to use.
        model: { name: 'gemini-2.5-pro' },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
  },
  opencode: {
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      // With a plugin it tries to install a package, and would retry for over a minute.
      npm_config_offline: 'true',
    },
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'scripted/model',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${MODEL_URL}/v1`, apiKey: KEY },
            models: { model: {} },
          },
        },
      }),
    },
  },
};

/**
 * A user's machine in small: a fresh home, and a PATH with `baton` and the tests' copies of the
 * clients. What runs on it has no other environment, and can reach only the scripted model.
 */
export async function newMachine(clients: RealClient[], script: Script) {
  const home = checkout(scratchFolder());
  const programs = {
    baton: BATON,
    node: process.execPath,
    ...Object.fromEntries(clients.map((client) => [client, installClient(client)])),
  };
  for (const folder of ['bin', 'tmp']) mkdirSync(home.path(folder));
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, home.path(`bin/${name}`));

  const identity = '[user]\nname = Test\nemail = test@example.invalid\n';
  home.write(Object.assign({ '.gitconfig': identity }, ...clients.map((c) => SIGN_IN[c].files)));
  const base = Object.assign(
    { HOME: home.root, TMPDIR: home.path('tmp'), PATH: `${home.path('bin')}:${SYSTEM_PATH}` },
    ...clients.map((client) => SIGN_IN[client].env),
  );
  const { socket, turns } = await startModel(script);
  return {
    home,
    /** Every request that the script has answered. */
    turns,
    run: (argv: string[], { cwd, env = {}, input = '' }) =>
      runIsolated(argv, { cwd, env: { ...base, ...env }, socket, input }),
  };
}
