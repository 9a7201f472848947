import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { SECOND } from '../../kernel/clock.ts';
import { codeOf, messageOf } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, clipStart, oneLine, plural, shellQuote } from '../../kernel/text.ts';
import { VERSION } from '../../kernel/version.ts';
import { childEnvironment } from '../../repo/git.ts';
import type { Invocation } from '../client.ts';
import { textAt } from '../fields.ts';
import { type Diagnosis, failed, ok, warning } from './diagnosis.ts';

const REQUEST_OPTIONS = { timeout: 30 * SECOND };

/** Starts a server as a client would, and calls a tool that needs the repository and the database. */
export async function examineServer(root: string, { argv, env }: Invocation): Promise<Diagnosis> {
  const [command = '', ...args] = argv.map((word) => expand(word, root));
  const shown = `\`${maskSecrets(argv.map(shellQuote).join(' '))}\``;
  const variables = Object.entries(childEnvironment(env)).map(([name, value = '']) => [
    name,
    name in env ? expand(value, root) : value,
  ]);
  const transport = new StdioClientTransport({
    command,
    args,
    cwd: root,
    env: Object.fromEntries(variables),
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr = clipStart(stderr + chunk, 400);
  });
  const client = new Client({ name: 'baton-doctor', version: VERSION });
  try {
    await client.connect(transport, REQUEST_OPTIONS);
    const verdict = await question(client, shown);
    const database = expand(env.BATON_DB ?? '', root);
    if (verdict.status !== 'ok' || !database || database === process.env.BATON_DB) return verdict;
    return warning(
      `${shown} has a BATON_DB of its own, so it uses another database than this shell.`,
      'Export BATON_DB where you start the client, so that its hooks get it too.',
    );
  } catch (error) {
    if (codeOf(error) === 'ENOENT') {
      const remedy = `Put ${command} on the PATH, or run \`baton init --command COMMAND\`.`;
      return failed(`${shown} cannot start: ${command} was not found.`, remedy);
    }
    const cause = oneLine(maskSecrets(stderr || messageOf(error)));
    const remedy = 'Mend the entry, or replace it with `baton init --command baton`.';
    return failed(`${shown} did not answer: ${cause}`, remedy);
  } finally {
    await client.close();
  }
}

async function question(client: Client, shown: string): Promise<Diagnosis> {
  const { name, version } = client.getServerVersion() ?? {};
  if (name !== 'baton') {
    return failed(`${shown} is another server, "${name}".`, 'Run `baton init --command baton`.');
  }
  const { tools } = await client.listTools(undefined, REQUEST_OPTIONS);
  // Both tool sets have this one. It changes nothing, and looks for a task that no queue has.
  const probe = { name: 'get_task', arguments: { task_id: '(doctor)' } };
  const { content } = await client.callTool(probe, REQUEST_OPTIONS);
  const reply: unknown = JSON.parse(textAt(content[0], 'text') ?? '{}');
  if (textAt(reply, 'error', 'code') !== 'TASK_NOT_FOUND') {
    const cause = clip(textAt(reply, 'error', 'message') ?? 'It gave an unexpected answer.', 400);
    return failed(
      `${shown} starts, but a call fails: ${cause}`,
      "Check the entry's arguments and env.",
    );
  }
  if (version === VERSION)
    return ok(`${shown} answered a call, and has ${plural(tools.length, 'tool')}`);
  return warning(`${shown} is Baton ${version}, and this is ${VERSION}.`, 'Install one version.');
}

/** The placeholders that clients fill in: `${workspaceFolder}`, `${NAME}`, `${env:NAME}`, `{env:NAME}`. */
function expand(text: string, root: string): string {
  const placeholder = /(?:\$\{(?:env:)?|\{env:)(\w+)(?::-([^}]*))?(?:\}|$)/g;
  return text.replace(placeholder, (written, name, fallback) => {
    if (!written.endsWith('}')) return written;
    return name === 'workspaceFolder' ? root : (process.env[name] ?? fallback ?? '');
  });
}
