import type { NewTask } from '../../core/tasks/api.ts';

export const FORMATS = [
  'plan',
  'taskmaster',
  'beads',
  'backlog',
  'speckit',
  'checklist',
  'github',
  'csv',
] as const;
export type Format = (typeof FORMATS)[number];

/** What a status elsewhere may be declared to mean. */
export const MEANINGS = ['queued', 'blocked', 'deferred', 'complete', 'cancelled'] as const;
export type Meaning = (typeof MEANINGS)[number];

/** The fields that pass from a source to the queue as they are. */
export type Details = Pick<
  NewTask,
  | 'type'
  | 'kind'
  | 'accept'
  | 'phase'
  | 'worker_category'
  | 'capabilities'
  | 'scope'
  | 'checks'
  | 'spec_refs'
  | 'story_refs'
  | 'gate_dependency'
  | 'context'
>;

/** A task as a format's reader found it. Its status, priority and links are in the source's words. */
export interface SourceTask {
  /** Without one, the task is known by its title. */
  id: string | undefined;
  /** How findings name it. */
  where: string;
  title: string;
  description: string;
  status?: string | undefined;
  /** Why it is blocked. */
  reason?: string | undefined;
  priority?: string | undefined;
  labels?: string[] | undefined;
  after: string[];
  /** Dependencies that the source implies without stating them. */
  inferred?: string[] | undefined;
  /** By id, or the very task where the source nests them, as ids may be missing or repeated. */
  parent?: string | SourceTask | undefined;
  /** A plan other than the source's own. */
  plan?: string | undefined;
  details?: Details | undefined;
}

/** A list of tasks within which ids are unique: a file, or one tag of a file. */
export interface Source {
  /** The name that it gives itself, if any. */
  name: string | undefined;
  /** What to call its plan if it has no name. Unlike a name, this does not identify it. */
  title?: string | undefined;
  /** What its user should know that is about no one record. */
  warning?: string | undefined;
  description?: string | undefined;
  tasks: SourceTask[];
  /** The ids of records that were left out as not being work. A link to one is no loss. */
  notWork?: ReadonlySet<string>;
  /** What the source's own configuration says that its statuses mean. */
  statuses?: ReadonlyMap<string, Meaning | 'started'>;
  memories?: Memory[];
}

export interface Memory {
  key: string;
  text: string;
}
