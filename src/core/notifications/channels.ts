import type { Context } from '../../engine/context.ts';
import { SECOND } from '../../kernel/clock.ts';
import { codeOf, messageOf } from '../../kernel/errors.ts';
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
) {
  const sending =
    channel === 'command' ? runNotifier(ctx, settings, message) : post(settings, message);
  return sending.catch((error: unknown) => messageOf(error));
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
  if (result.timedOut) return `no end within ${settings.timeout_seconds}s`;
  if (result.exitCode === 0) return null;
  return `exit ${result.exitCode ?? 'by a signal'} ${clipStart(oneLine(result.output), 200)}`.trim();
}

/** No failure names the URL, which is itself the credential. */
async function post(settings: ChannelSettings, message: Message) {
  const { webhook, webhook_env, timeout_seconds } = settings;
  const url = (webhook_env && process.env[webhook_env]) || webhook;
  if (!url) return `${webhook_env} is not set`;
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
    return response.ok ? null : `HTTP ${response.status}`;
  } catch (error) {
    if (signal.aborted) return `no answer within ${timeout_seconds}s`;
    return (error instanceof Error && codeOf(error.cause)) || 'the URL cannot be used';
  }
}

/** Unescaped, an agent's `<!channel>` would page everybody, and `<url|words>` would hide a link. */
function escapeForSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
