import { isUtf8 } from 'node:buffer';
import type { AcceptanceTest } from '../../core/tasks/api.ts';
import { invalid } from '../../kernel/errors.ts';
import { readBytes, toPath } from '../../kernel/files.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { confine } from '../../repo/confine.ts';
import { findRepository } from '../../repo/repository.ts';
import type { Shell } from './shell.ts';

export const ACCEPTANCE_FLAGS = {
  '--accept <file>': 'A test file that the work must pass. The worker is given it.',
  '--accept-hidden <file>': 'A test file that the work must pass, unseen by agents.',
};

export interface AcceptanceFlags {
  accept?: string[];
  acceptHidden?: string[];
}

/** Reads the files that the flags name. Each keeps its path in the repository. */
export async function readAcceptanceFlags(
  { accept = [], acceptHidden = [] }: AcceptanceFlags,
  shell: Shell,
): Promise<{ accept?: AcceptanceTest[] }> {
  if (accept.length + acceptHidden.length === 0) return {};
  const { root } = await findRepository(toPath(shell.root ?? (process.env.BATON_ROOT || '.')));
  const read = (file: string, hidden: boolean) => {
    const { absolute, relative } = confine(root, toPath(file));
    // The file will land as it is, so its line ends and any byte order mark are kept.
    const bytes = readBytes(absolute, LIMITS.textBytes);
    if (!isUtf8(bytes)) throw invalid('NOT_UTF8', `${file} is not UTF-8 text. Save it as UTF-8.`);
    return { path: relative, content: bytes.toString(), hidden };
  };
  const hidden = acceptHidden.map((file) => read(file, true));
  for (const { path } of hidden) {
    shell.warn(
      `Agents can read ${path} while it is in your checkout. Delete it once Baton has it.`,
    );
  }
  return { accept: [...accept.map((file) => read(file, false)), ...hidden] };
}
