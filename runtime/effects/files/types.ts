/** A path that a task's tag names, as the task was given it. */
export interface Declared {
  path: string;
  direction: 'in' | 'out' | 'inout';
  kind: 'file' | 'dir' | 'path';
}

/** A few bytes, or a whole file that nobody changes any more. One from a remote worker has its digest. */
export type Piece = Uint8Array | { file: string; size: number; digest?: string };
export type Content = readonly Piece[];

/** Permission bits. They are `masked` if the umask has yet to be taken from them. */
export interface Mode {
  bits: number;
  masked: boolean;
}

export interface FileEntry {
  kind: 'file';
  content: Content;
  /** Whether the content follows that of the older version. */
  appends: boolean;
  /** With `appends`, in an inherited entry: how many bytes of the real file are the older version. */
  prefix?: number;
  mode: Mode;
  /** Whether an older version, if there is one, keeps its mode. */
  keeps: boolean;
}

export interface DirectoryEntry {
  kind: 'dir';
  mode: Mode;
  /** Whether an older directory, if there is one, stays, with its mode and its entries. */
  keeps: boolean;
}

/** A version of what stands at a path. Paths are absolute and lead through no symbolic link. */
export type Entry = FileEntry | DirectoryEntry | { kind: 'link'; target: string } | { kind: 'absent' };

/** The versions that precede a call and may not have reached the real disk yet, the oldest first. */
export type Inherited = readonly (readonly [path: string, entry: Entry])[];

export type InheritedEntries = Inherited | ReadonlyMap<string, Entry>;

export type FileKind = Entry['kind'] | 'other';

/** What can be asked about a path. `LowerLayer.ask` gives the meanings. */
export type Question =
  | 'kind'
  | 'link'
  | 'folder'
  | 'listing'
  | 'size'
  | 'mode'
  | 'newMode'
  | 'device'
  | 'stamp'
  | 'digest'
  | 'writable'
  | 'replaceable'
  | 'mayBeDirectory'
  | `access:${number}`
  | `after:${string}`
  | `stat:${string}`;
export type Answer = string | number | boolean | undefined;

/** Something about the files as they were before a call, on which the call relied. */
export type Observation =
  | { path: string; question: Question; answer: Answer }
  | { path: string; question: 'content'; answer: Content };

export type Change =
  | {
      action: 'write' | 'append';
      path: string;
      content: Content;
      mode: number;
      /** Whether the task took so long before this write, or after it, that the times of files show it. */
      followsPause?: boolean;
      precedesPause?: boolean;
    }
  | { action: 'utimes'; path: string; nanoseconds: string }
  | { action: 'mkdir' | 'chmod'; path: string; mode: number }
  | { action: 'unlink' | 'rmdir'; path: string }
  | { action: 'rename'; path: string; to: string }
  | { action: 'symlink'; path: string; target: string };

/** One run of an external program. */
export interface ProgramRun {
  /** The words of its command that may name a variable or a tool. */
  words: readonly string[];
  /** Its `PATH`. */
  searchPath: string;
  status: number;
}

/** What one call did with files. */
export interface FileRecord {
  /** False if the call gave up or left work unfinished. Such a record never holds. */
  complete: boolean;
  observations: readonly Observation[];
  /** The umask, if the call relied on it. */
  umask: number | undefined;
  /** In the order in which they were made, for the real disk. */
  changes: readonly Change[];
  /** The outcome of the changes, for later calls. */
  entries: Inherited;
  programs?: readonly ProgramRun[];
  folder: string;
  /** Undefined if the folder was never made. */
  stagedBytes: number | undefined;
}
