import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../kernel/collections.ts';
import { decodeText } from '../kernel/decode.ts';
import { invalid } from '../kernel/errors.ts';
import { readTextIfPresent } from '../kernel/files.ts';
import { SETTINGS_FILE } from '../kernel/settings/file-name.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { type DefaultBranch, findDefaultBranch } from './default-branch.ts';
import { runGit } from './git.ts';
import { filesOfRefs, stampOf } from './ref-stamps.ts';
import { mainCheckout, type Repository } from './repository.ts';

export interface SettingsInForce {
  settings: Settings;
  defaultBranch: DefaultBranch;
  source: 'committed' | 'working copy' | 'defaults';
  /** The main checkout's file differs from the committed one, and so is not in force. */
  hasUncommittedEdits: boolean;
  /** The file's text, which tells a setting that was left out from one that was chosen. */
  text: string;
}

/**
 * Settings come from the default branch's commit, so that no agent can loosen its own checks by
 * editing a file. The main checkout's working copy counts only while none is committed.
 */
export class SettingsSource {
  readonly #repository: Repository;
  #cached: { inForce: SettingsInForce; watched: string[]; stamp: string } | undefined;

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  /** Every claim asks, so git runs again only when a file that could change the answer has. */
  async load(): Promise<SettingsInForce> {
    const cached = this.#cached;
    if (cached && stampOf(cached.watched) === cached.stamp) return cached.inForce;

    const [checkout, implied] = await Promise.all([
      mainCheckout(this.#repository),
      findDefaultBranch(this.#repository),
    ]);
    const workingCopy = join(checkout, SETTINGS_FILE);
    let watched = [workingCopy, ...this.#refFiles(implied)];
    let stamp = stampOf(watched);
    let inForce = await this.#read(implied, workingCopy);

    const configured = inForce.settings.default_branch;
    if (configured !== undefined && configured !== implied.name) {
      const named = await findDefaultBranch(this.#repository, configured);
      watched = [...watched, ...this.#refFiles(named)];
      stamp = stampOf(watched);
      const there = await this.#read(named, workingCopy);
      inForce = there.source === 'committed' ? there : { ...inForce, defaultBranch: named };
    }
    this.#cached = { inForce, watched, stamp };
    return inForce;
  }

  async #read(defaultBranch: DefaultBranch, workingCopy: string): Promise<SettingsInForce> {
    // Building the schema is a twentieth of a start, and a command that only reads may not need it.
    const [committed, { defaultSettings, parseSettings }] = await Promise.all([
      this.#readCommitted(defaultBranch),
      import('../kernel/settings/index.ts'),
    ]);
    const working = readTextIfPresent(workingCopy)?.text;
    const hasUncommittedEdits =
      ![committed, undefined].includes(working) && committed !== undefined;
    const common = { defaultBranch, hasUncommittedEdits, text: committed ?? working ?? '' };
    if (committed !== undefined) {
      const name = `${SETTINGS_FILE} (as committed on ${defaultBranch.name})`;
      const settings = await parseSettings(committed, name);
      return { ...common, source: 'committed', settings };
    }
    if (working === undefined) {
      assertNotMisnamed(workingCopy);
      return { ...common, source: 'defaults', settings: defaultSettings() };
    }
    const settings = await parseSettings(working, workingCopy);
    return { ...common, source: 'working copy', settings };
  }

  async #readCommitted({ ref }: DefaultBranch): Promise<string | undefined> {
    if (ref === undefined) return undefined;
    const blob = await runGit(this.#repository.root, [
      'cat-file',
      'blob',
      `${ref}:${SETTINGS_FILE}`,
    ]);
    return blob.exitCode === 0 ? decodeText(blob.stdout, SETTINGS_FILE).text : undefined;
  }

  #refFiles({ name }: DefaultBranch): string[] {
    const refs = unique([name, 'main', 'master']).flatMap((branch) => [
      `refs/heads/${branch}`,
      `refs/remotes/origin/${branch}`,
    ]);
    const config = join(this.#repository.commonDir, 'config');
    return [config, ...filesOfRefs(this.#repository, ['refs/remotes/origin/HEAD', ...refs])];
  }
}

/** Passing over `baton.yml` would silently turn checking off. */
function assertNotMisnamed(expected: string): void {
  const misnamed = expected.replace(/yaml$/, 'yml');
  if (!existsSync(misnamed)) return;
  throw invalid('INVALID_SETTINGS', `${misnamed} is not read. Rename it to ${SETTINGS_FILE}.`);
}
