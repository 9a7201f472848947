import { HOOK_TIMEOUT, handleHook } from '../../clients/api.ts';

/** Payloads carry whole files. One larger than this is read to its end, and ignored. */
const LARGEST_PAYLOAD = 64 * 1024 * 1024;

/** Whatever it is fed and whatever fails, this prints one JSON object and exits with 0. */
export async function serveHook(client: string, root?: string): Promise<void> {
  let hasAnswered = false;
  const answer = (reply: object) => {
    if (!hasAnswered) process.stdout.write(`${JSON.stringify(reply)}\n`);
    hasAnswered = true;
  };
  const giveUp = (error: unknown) => {
    process.stderr.on('error', () => {});
    process.stderr.write(`baton hook: ${error instanceof Error ? error.message : error}\n`);
    answer({});
    process.exit(0);
  };
  process.on('uncaughtException', giveUp);
  setTimeout(giveUp, HOOK_TIMEOUT / 2, 'No answer in time.').unref();
  await readPayload()
    .then((payload) => handleHook(client, payload, { root, collectInBackground }))
    .then(answer, giveUp);
}

async function readPayload(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size <= LARGEST_PAYLOAD) chunks.push(chunk);
  }
  if (size > LARGEST_PAYLOAD) throw new Error('The payload is over 64 MiB, and was ignored.');
  return Buffer.concat(chunks)
    .toString()
    .replace(/^\uFEFF/, '');
}

/** Any command that uses the database counts the waiting notes first. This one does little else. */
function collectInBackground(root: string): void {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const args = [...process.argv.slice(1, 2), '--root', root, 'list', '--limit', '1'];
  spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).unref();
}
