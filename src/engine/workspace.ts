import type { Clock } from '../kernel/clock.ts';
import { invalid } from '../kernel/errors.ts';
import { toPath } from '../kernel/files.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { tryGit } from '../repo/git.ts';
import { hostName } from '../repo/host.ts';
import { findRepository, type Repository, repositoryId } from '../repo/repository.ts';
import { type SettingsInForce, SettingsSource } from '../repo/settings-source.ts';
import { locateStore } from '../store/location.ts';
import { Store } from '../store/store.ts';
import type { Feature, Wiring } from './feature.ts';

export interface WorkspaceOptions {
  /** A path or `file://` URI in the repository. Default: `BATON_ROOT`, else the current folder. */
  root?: string | undefined;
  /** A file path or a `postgres://` URL. Default: `BATON_DB`, else SQLite in the git folder. */
  database?: string | undefined;
  /** Replaces the database's time, for tests of what happens as time passes. */
  clock?: Clock | undefined;
}

/** The modules that make up the product, as `hub.ts` puts them together. */
export interface Assembly {
  features: readonly Feature[];
  wiring: Wiring;
}

/** One repository with all its worktrees, its settings and its database. */
export class Workspace {
  readonly repository: Repository;
  readonly store: Store;
  readonly features: readonly Feature[];
  readonly wiring: Wiring;
  readonly #settings: SettingsSource;
  #host: string | undefined;
  #id: string | undefined;
  #ownsDatabase = false;

  private constructor(
    repository: Repository,
    { features, wiring }: Assembly,
    options: WorkspaceOptions,
  ) {
    this.repository = repository;
    this.features = features;
    this.wiring = wiring;
    this.#settings = new SettingsSource(repository);
    this.store = new Store({
      location: locateStore(options.database ?? process.env.BATON_DB, repository.stateDir),
      workspaceId: () => this.id(),
      clock: options.clock,
    });
    // Rows may already bear the machine's name, which must be noted before it changes.
    if (this.store.exists) this.#host = hostName(repository);
  }

  static async open(assembly: Assembly, options: WorkspaceOptions): Promise<Workspace> {
    const start = toPath(options.root || process.env.BATON_ROOT || '.');
    return new Workspace(await findRepository(start), assembly, options);
  }

  /** The name by which rows know this machine. It stays when the machine's own name changes. */
  get host(): string {
    this.#host ??= hostName(this.repository);
    return this.#host;
  }

  settingsInForce(): Promise<SettingsInForce> {
    return this.#settings.load();
  }

  async settings(): Promise<Settings> {
    return (await this.#settings.load()).settings;
  }

  /** The same in every clone: the `workspace` setting, else an id from the first commit. */
  async id(): Promise<string> {
    this.#id ??= (await this.settings()).workspace ?? (await this.#repositoryId());
    return this.#id;
  }

  /** A file named by `BATON_DB` is easily left set while working in another repository. */
  async assertOwnDatabase(): Promise<void> {
    const { location } = this.store;
    if (this.#ownsDatabase || location.kind !== 'sqlite' || location.isDefault) return;
    const stored = (await this.#storedOwner()) ?? (await this.#recordOwner());
    if (stored !== (await this.id()) && stored !== (await this.#repositoryId(true))) {
      throw invalid(
        'WRONG_WORKSPACE',
        `${location.path} holds the queue of another workspace (${stored}). Point BATON_DB at ` +
          `another file, or put "workspace: ${stored}" in baton.yaml if this is a clone of it.`,
      );
    }
    this.#ownsDatabase = true;
  }

  async #storedOwner(): Promise<string | undefined> {
    const query = this.store.db.selectFrom('facts').select('value').where('name', '=', 'workspace');
    return (await query.executeTakeFirst())?.value;
  }

  async #recordOwner(): Promise<string | undefined> {
    const owner = { name: 'workspace', value: await this.id() };
    await this.store.transact('exclusive', ({ db }) =>
      db
        .insertInto('facts')
        .values(owner)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
    return this.#storedOwner();
  }

  async #repositoryId(mayBeShallow = this.store.kind === 'sqlite'): Promise<string> {
    const shallowness = ['rev-parse', '--is-shallow-repository'];
    if (!mayBeShallow && (await tryGit(this.repository.root, shallowness)) === 'true') {
      throw invalid(
        'NO_WORKSPACE',
        'A shallow clone lacks the first commit, which identifies its queue. Run ' +
          '`git fetch --unshallow`, or commit a "workspace" name in baton.yaml.',
      );
    }
    const { defaultBranch } = await this.settingsInForce();
    return repositoryId(this.repository, defaultBranch.ref ?? 'HEAD');
  }
}
