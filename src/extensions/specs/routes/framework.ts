import type { Observer } from '../code/observer.ts';
import type { Sources } from '../code/sources.ts';
import type { Tracer } from '../code/tracer.ts';
import type { RouteTable } from './table.ts';

export interface FrameworkContext {
  sources: Sources;
  tracer: Tracer;
  table: RouteTable;
}

/** Watches the code being traced, and fills the table with what its framework would serve. */
export type Framework = (workbench: FrameworkContext) => Observer & {
  /** Runs once all code has been traced. */
  finish?(): void;
};
