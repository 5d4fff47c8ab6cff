import type { Reference } from '../objects/reference.js';

/** The task module and all that it loads, as a master describes it to its workers. */
export interface Code {
  /** Its URL on the master. */
  readonly taskModule: string;
  /** A worker keeps these from run to run, so what changes seldom has a parcel of its own. */
  readonly parcels: readonly Reference[];
  /** For each task, a native add-on that it may load. Such a task needs a host like the master. */
  readonly addOns: readonly (string | undefined)[];
}

export interface PackedCode {
  readonly code: Code;
  /** The file of each parcel, by digest. */
  readonly files: ReadonlyMap<string, string>;
}
