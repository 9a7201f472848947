import { refused } from '../../kernel/errors.ts';
import { shellQuote } from '../../kernel/text.ts';
import type { HookEntries, Launcher } from '../client.ts';
import { textsAt } from '../fields.ts';
import { HOOK_TIMEOUT } from '../hooks/event.ts';

const PATH = '.opencode/plugins/baton.js';
const HEADING =
  '// Written by `baton init`, which replaces any edit. `baton uninstall` removes it.';

/** opencode has no command hooks, so a plugin passes its events to `baton hook opencode`. */
function source(baton: string[]): string {
  return `${HEADING}
import { execFile } from 'node:child_process';

const [program, ...args] = ${JSON.stringify(baton)};

export const Baton = async ({ client, directory }) => {
  const briefs = new Map();
  const parents = new Map();
  const conversationOf = (id) => (parents.has(id) ? conversationOf(parents.get(id)) : id);

  // Events go one at a time, in order. Whatever goes wrong, the answer is an empty object.
  let last = Promise.resolve();
  const send = (hook, session, input, output) => {
    const run = (resolve) => {
      const payload = JSON.stringify({ hook, conversation: conversationOf(session), input, output });
      const options = { cwd: directory, timeout: ${HOOK_TIMEOUT} };
      const child = execFile(program, [...args, 'hook', 'opencode'], options, (_, out) => resolve(out));
      child.stdin.on('error', () => {}).end(payload);
    };
    last = last.then(() => new Promise(run)).then(JSON.parse).catch(() => ({}));
    return last;
  };

  return {
    'experimental.chat.system.transform': async ({ sessionID }, { system }) => {
      if (!sessionID || parents.has(sessionID)) return;
      if (!briefs.has(sessionID)) briefs.set(sessionID, send('start', sessionID));
      const brief = (await briefs.get(sessionID))?.hookSpecificOutput?.additionalContext;
      if (brief) system.push(brief);
    },
    'tool.execute.before': async (input, output) => {
      if (input.tool.startsWith('baton_')) await send('tool.execute.before', input.sessionID, input, output);
    },
    'tool.execute.after': async (input, output) => {
      const takesText = typeof output?.output === 'string' && !parents.has(input.sessionID);
      const reply = await send('tool.execute.after', input.sessionID, input, { metadata: { exit: output?.metadata?.exit }, takesText });
      const message = reply?.hookSpecificOutput?.additionalContext;
      if (message) output.output += '\\n\\n' + message;
    },
    event: async ({ event }) => {
      const { sessionID, info, part } = event.properties ?? {};
      if (event.type === 'session.created' && info?.parentID) parents.set(info.id, info.parentID);
      if (part?.type === 'tool' && part.state?.status === 'error') await send('event', part.sessionID, event);
      if (parents.has(sessionID)) return;
      if (event.type === 'session.compacted') briefs.set(sessionID, send('event', sessionID, event));
      if (event.type !== 'session.idle') return;
      const { reason } = await send('event', sessionID, event);
      const body = { parts: [{ type: 'text', text: reason }] };
      if (reason) await client.session.promptAsync({ path: { id: sessionID }, body }).catch(() => {});
    },
    dispose: async () => {
      for (const sessionID of briefs.keys()) await send('end', sessionID);
    },
  };
};
`;
}

/** The words that stand for `baton` in a plugin that Baton wrote, and a formatter may have changed. */
function batonIn(text: string): string[] | undefined {
  const words = /const \[program, \.\.\.args\] = (\[[^\]]*\])/.exec(text)?.[1];
  try {
    return words ? textsAt(JSON.parse(words.replaceAll("'", '"'))) : undefined;
  } catch {
    return undefined;
  }
}

export function opencodePlugin(launcher: Launcher): HookEntries {
  return {
    path: PATH,
    purpose: 'hooks',
    install(text) {
      if (text?.trim() && !text.startsWith(HEADING)) {
        throw refused('FOREIGN_FILE', `${PATH} was not written by Baton. Rename it.`);
      }
      return source((launcher.isChosen ? undefined : batonIn(text ?? '')) ?? launcher.baton);
    },
    remove: (text) => (text.startsWith(HEADING) ? '' : text),
    read(text) {
      const baton = batonIn(text);
      if (!baton) return { commands: [], missing: ['any event'] };
      return { commands: [[...baton, 'hook', 'opencode'].map(shellQuote).join(' ')], missing: [] };
    },
  };
}
