import type { Reference } from '../objects/reference.js';

/** The task module and all that it loads, as a master describes it to its workers. */
export interface Code {
  /** Its URL on the master. */
  readonly taskModule: string;
  /** A worker keeps these from run to run, so what changes seldom has an archive of its own. The plan is last. */
  readonly archives: readonly Reference[];
  /** For each task, a native add-on that it may load. Such a task needs a host like the master. */
  readonly addOns: readonly (string | undefined)[];
}

export interface PackedCode {
  readonly code: Code;
  /** The file of each archive, by digest. */
  readonly files: ReadonlyMap<string, string>;
  /** The files of the packages in the archives, which is all that a remote call can load. */
  readonly sources: readonly string[];
}

/** How to lay the archives out, and what else the master has. All paths are the master's. */
export interface CodeLayout {
  readonly taskModule: string;
  /** The working directory that packages see as they load. */
  readonly cwd: string;
  /** The folder of each archive. */
  readonly places: readonly string[];
  /** From each symbolic link to the real path that it leads to. */
  readonly links: Readonly<Record<string, string>>;
  /** The `dist` folder of our own package, for which the worker has its own. */
  readonly own: string;
  /** Folders that were looked into, with the names that may have been left behind. All else in them was sent. */
  readonly scanned: Readonly<Record<string, readonly string[]>>;
  /** The master's disk takes names that differ only in case for the same. */
  readonly foldsCase: boolean;
  /** Where `require` looks last. */
  readonly globalFolders: readonly string[];
  /** Whether `import` may be asked for more than Node's own modules. */
  readonly imports: boolean;
  /** The packages that each name in the task module leads to directly. A package is known by its folder. */
  readonly entries: Readonly<Record<string, readonly string[]>>;
  /** For each task, those names that it uses, and all the packages that they may load. */
  readonly needs: readonly (readonly string[])[];
}
