import type { Context } from '../../engine/context.ts';
import { DAY, SECOND } from '../../kernel/clock.ts';
import { codeOf, messageOf } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { clipStart, oneLine } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import type { Channel, Notice } from '../../store/schema/decisions.ts';

export type ChannelSettings = Settings['notifications'];

/** A notice as its receivers get it. The id is the same on a retry, so that they can drop repeats. */
export interface Message extends Notice {
  id: string;
  workspace: string;
}

export interface Failure {
  problem: string;
  /** How long the receiver asked to be left alone, in milliseconds. */
  retryAfter?: number;
}

export function channelsIn({ command, webhook, webhook_env }: ChannelSettings): Channel[] {
  const channels: Channel[] = [];
  if (command) channels.push('command');
  if (webhook || webhook_env) channels.push('webhook');
  return channels;
}

/** Returns what went wrong, or null once the receiver has taken the message. */
export async function send(
  ctx: Context,
  channel: Channel,
  settings: ChannelSettings,
  message: Message,
): Promise<Failure | null> {
  const sending =
    channel === 'command' ? runNotifier(ctx, settings, message) : post(settings, message);
  return sending.catch((error: unknown) => ({ problem: messageOf(error) }));
}

async function runNotifier(ctx: Context, settings: ChannelSettings, message: Message) {
  const result = await runCommand({
    command: settings.command ?? '',
    folder: ctx.repository.root,
    env: {
      BATON_EVENT: message.event,
      BATON_SUBJECT: message.subject,
      BATON_SEVERITY: message.severity,
      BATON_TITLE: message.title,
      BATON_BODY: message.body,
    },
    input: `${JSON.stringify(message)}\n`,
    timeout: settings.timeout_seconds * SECOND,
  });
  if (result.timedOut) return { problem: `no end within ${settings.timeout_seconds}s` };
  if (result.exitCode === 0) return null;
  const output = clipStart(oneLine(maskSecrets(result.output)), 200);
  return { problem: `exit ${result.exitCode ?? 'by a signal'} ${output}`.trim() };
}

/** No failure names the URL, which is itself the credential. */
async function post(settings: ChannelSettings, message: Message) {
  const { webhook, webhook_env, timeout_seconds } = settings;
  const url = (webhook_env && process.env[webhook_env]) || webhook;
  if (!url) return { problem: `${webhook_env} is not set` };
  const text = `[${message.workspace}] ${message.title}\n${message.body}`;
  const signal = AbortSignal.timeout(Math.ceil(timeout_seconds * SECOND));
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text: escapeForSlack(text), mrkdwn: false, baton: message }),
      // Following a redirect would turn the POST into a GET, and report success for nothing.
      redirect: 'manual',
      signal,
    });
    await response.body?.cancel();
    if (response.ok) return null;
    return { problem: `HTTP ${response.status}`, retryAfter: retryAfterOf(response) };
  } catch (error) {
    if (signal.aborted) return { problem: `no answer within ${timeout_seconds}s` };
    return { problem: (error instanceof Error && codeOf(error.cause)) || 'the URL cannot be used' };
  }
}

/** `Retry-After` is a number of seconds or a date. No mistake in it may cost more than a day. */
function retryAfterOf({ headers }: Response): number {
  const asked = headers.get('Retry-After') ?? '';
  const wait = Number.isNaN(Number(asked))
    ? Date.parse(asked) - Date.now()
    : Number(asked) * SECOND;
  return Math.min(Math.ceil(wait) || 0, DAY);
}

/** Unescaped, an agent's `<!channel>` would page everybody, and `<url|words>` would hide a link. */
function escapeForSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
