import type { Opaque, Place, Structure, Value } from './values.ts';

/** A call that the tracer cannot follow, as it goes into a package or to something unknown. */
export interface Call {
  callee: Opaque;
  args: Value[];
  /** Python's keyword arguments, or the fields of a Go struct. */
  named: Structure;
  at: Place;
}

export interface DecoratedClass {
  value: Structure;
  decorators: Value[];
  members: { value: Value; decorators: Value[] }[];
}

/** Whoever wants to know what the code does. All knowledge of frameworks is in observers. */
export interface Observer {
  /** May give the call's result. */
  onCall?(call: Call): Value | undefined;
  onClass?(decorated: DecoratedClass): void;
  onRead?(value: Value, at: Place): void;
  onAssign?(owner: Value, name: string, value: Value, at: Place): void;
  onReturn?(value: Value): void;
}
