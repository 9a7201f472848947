import type { Sources } from '../code/sources.ts';

/** What is to be judged, and against which part of a spec. */
export interface Subject {
  sources: Sources;
  /** The code to judge. The rest of the project is read only to understand it. */
  files: string[];
  /** What messages call those files. */
  label: string;
  /** The spec's main file. */
  specFile: string;
  /** As the spec spells it. Empty for the whole spec. */
  path: string;
  /** Whether the files should cover the whole spec, rather than be right in what they touch. */
  isWhole: boolean;
}
