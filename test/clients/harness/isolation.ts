import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

const RELAY = fileURLToPath(new URL('relay.mjs', import.meta.url));
const PORT = 8400;

export const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** Where an isolated program finds the scripted model. */
export const MODEL_URL = `http://127.0.0.1:${PORT}`;

const WITH_LOOPBACK = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** The words that put a command in a network of its own: as root, else as any user. */
const ISOLATE = [['--net'], ['--net', '--map-root-user']]
  .map((flags) => [...flags, ...WITH_LOOPBACK])
  .find(
    (words) =>
      spawnSync('unshare', [...words, 'true'], { env: { PATH: SYSTEM_PATH } }).status === 0,
  );

export const CAN_ISOLATE = ISOLATE !== undefined;

if (!CAN_ISOLATE) {
  process.stderr.write(
    '\nThe tests with real clients were SKIPPED: this machine cannot isolate the network.\n' +
      'They need Linux, `unshare --net` (as root, or with user namespaces) and `ip`.\n\n',
  );
}

/** Runs a command with only the given environment, and with no network but the way to the model. */
export async function runIsolated(argv: string[], { cwd, env, socket, input = '' }) {
  if (!ISOLATE) throw new Error('A real client may not run where the network is not isolated.');
  const words = [...ISOLATE, process.execPath, RELAY, socket, String(PORT), ...argv];
  const child = spawn('unshare', words, { cwd, env, detached: true });
  onTestFinished(() => killGroup(child.pid));
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (chunk) => {
      output[stream] += chunk;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  return { code, ...output };
}

function killGroup(pid: number) {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // Everything in it has ended.
  }
}
