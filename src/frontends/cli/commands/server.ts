import { once } from 'node:events';
import { InvalidArgumentError, Option } from 'commander';
import { createToken, listTokens, revokeToken } from '../../../extensions/access/api.ts';
import { oneLine } from '../../../kernel/text.ts';
import { SERVER_DEFAULTS } from '../../http/defaults.ts';
import { isLoopback } from '../../http/hosts.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { style, table } from '../terminal.ts';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

type ServeFlags = {
  host: string;
  port?: number;
  allowHost?: string[];
  allowRuns?: boolean;
  rateLimit: number;
  logLevel?: (typeof LOG_LEVELS)[number];
  link: boolean;
};

function wholeNumberUpTo(most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 0 to ${most}.`);
  };
}

export const serve: CommandSpec = {
  name: 'serve',
  summary: 'Serve the web page, the JSON API and MCP over HTTP.',
  examples: [
    'baton serve',
    'baton serve --port 0',
    'baton serve --host 0.0.0.0 --port 7420 --allow-host baton.example.com --no-link',
  ],
  handlesInterrupt: true,
  configure(command) {
    const { host, port, rateLimit } = SERVER_DEFAULTS;
    const logHelp = 'What to log, as JSON on stderr. Default: warn in a terminal, else info.';
    command
      .option(
        '--port <number>',
        `0 picks a free one. Default: ${port}, or a free one if that is taken.`,
        wholeNumberUpTo(65_535),
      )
      .option('--host <address>', 'The address to listen on.', host)
      .option(
        '--allow-host <name>',
        'A name by which a proxy or other machines reach the server. Repeatable.',
        (name, earlier: string[] = []) => [...earlier, name],
      )
      .option('--allow-runs', 'Let admins start runs even though other machines reach the server.')
      .option(
        '--rate-limit <number>',
        'Requests a minute for each token; 0 is no limit.',
        wholeNumberUpTo(10_000_000),
        rateLimit,
      )
      .addOption(new Option('--log-level <level>', logHelp).choices(LOG_LEVELS))
      .option('--no-link', 'Make and print no admin token, for a service whose output is kept.');
  },
  async run(shell, command) {
    const { startServer } = await import('../../http/server.ts');
    const { allowHost, logLevel, link, ...flags } = command.opts<ServeFlags>();
    const server = await startServer({
      ...flags,
      root: shell.root,
      allowedHosts: allowHost,
      logLevel: logLevel ?? (process.stderr.isTTY ? 'warn' : 'info'),
    });
    try {
      const address = link ? await server.createLink() : server.url;
      shell.show({ url: address, mcp_url: `${server.url}/mcp` }, () => address);
      if (process.stderr.isTTY) {
        shell.note(style.dim(`Open that in a browser. MCP is at ${server.url}/mcp. Ctrl-C stops.`));
        if (!isLoopback(flags.host)) shell.warn('This is plain HTTP. Put a TLS proxy before it.');
      }
      if (!shell.interrupted.aborted) await once(shell.interrupted, 'abort');
    } finally {
      await server.close();
    }
  },
};

const create = operationCommand({
  name: 'create',
  examples: ['baton token create build-box', 'baton token create wall --role viewer --days 30'],
  operation: createToken,
  arguments: { '[name]': 'name' },
  flags: { '--role <role>': 'role', '--days <number>': 'expires_in_days' },
  // Nothing but the secret, so that `$(baton token create)` works.
  render: ({ token }) => token,
});

const day = (time: string | null) => time?.slice(0, 10) ?? 'never';

const list = operationCommand({
  name: 'list',
  examples: ['baton token list', 'baton token list --all'],
  operation: listTokens,
  flags: { '--all': 'all' },
  render({ tokens }) {
    if (tokens.length === 0) return 'No tokens. `baton token create NAME` makes one.';
    return table(
      ['ID', { title: 'NAME', shrinks: true }, 'ROLE', 'STATE', 'MADE', 'USED', 'EXPIRES'],
      tokens.map(({ token_id, name, role, state, created_at, last_used_at, expires_at }) => {
        return [token_id, name, role, state, ...[created_at, last_used_at, expires_at].map(day)];
      }),
    );
  },
});

const revoke = operationCommand({
  name: 'revoke',
  examples: ['baton token revoke build-box', 'baton token revoke TOKEN-003'],
  operation: revokeToken,
  arguments: { '<token>': 'token' },
  render: ({ token_id, name }) => `Revoked ${style.bold(token_id)} (${oneLine(name)}).`,
});

export const token: CommandSpec = {
  ...list,
  name: 'token',
  summary: 'Make, list and revoke the tokens that `baton serve` asks for.',
  examples: ['baton token create build-box --role agent', 'baton token revoke build-box'],
  configure: undefined,
  subcommands: [create, list, revoke],
};
