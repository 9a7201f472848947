import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shellQuote } from '../../src/kernel/text.ts';
import { scratchFolder } from '../support/repository.ts';

/** A PATH with stand-ins for coding clients and a few tools, so that no real client can be started. */
export function withStandIns(scripts: Record<string, string>) {
  const folder = scratchFolder();
  for (const tool of ['sh', 'git', 'ps', 'cat', 'touch', 'sleep', 'mkdir']) {
    const path = execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' });
    symlinkSync(path.trim(), join(folder, tool));
  }
  for (const [name, script] of Object.entries(scripts)) {
    const record = `echo "$@" > "$NOTES/${name}.args"; cat > "$NOTES/${name}.input"`;
    writeFileSync(join(folder, name), `#!/bin/sh\n${record}\n${script}`, { mode: 0o755 });
  }
  return { env: { PATH: folder, HOME: folder, CODEX_HOME: '', GEMINI_CLI_HOME: '' } };
}

/** The command that prints the events, one to a line. */
export function says(...events: object[]): string {
  return `printf '%s\\n' ${events.map((event) => shellQuote(JSON.stringify(event))).join(' ')}`;
}

/** Starts a scripted agent that speaks the Agent Client Protocol. */
export const ACP_AGENT = `"${process.execPath}" "${fileURLToPath(new URL('acp-agent.mjs', import.meta.url))}"`;
