import { lstatIfPresent } from './store/disk.js';
import { compose } from './store/entries.js';
import { LowerLayer, overlayOf, type Overlay } from './store/lower-layer.js';
import { MemoryStaging } from './store/memory-staging.js';
import { removeFolder } from './store/staging.js';
import type { Entry, FileKind, FileRecord, Inherited } from './types.js';
import type { TransactionOptions } from './view.js';

/** Moves the path to the end, as versions are listed with the oldest first. */
function put(entries: Map<string, Entry>, path: string, entry: Entry): void {
  entries.delete(path);
  entries.set(path, entry);
}

/** Takes a directory to stay one for the rest of the frame. Retirement checks that for each member. */
class FrameLayer extends LowerLayer {
  constructor(
    overlay: Overlay,
    umask: () => number,
    private readonly folders: Set<string>,
  ) {
    super(overlay, umask);
  }

  override kind(path: string): FileKind {
    const entry = this.overlay.get(path);
    if (entry || this.folders.has(path)) return entry?.kind ?? 'dir';
    const kind = super.kind(path);
    if (kind === 'dir') this.folders.add(path);
    return kind;
  }
}

/** The versions of files that the members of one frame hand on to each other. Each has a transaction of its own. */
export class FrameVersions {
  readonly #folder: string;
  readonly #inMemory = new MemoryStaging();
  /** What the next member sees in front of the real disk, and the part of it that members have made. */
  readonly #visible: Map<string, Entry>;
  readonly #made = new Map<string, Entry>();
  readonly #folders = new Set<string>();
  #stagedBytes: number | undefined;

  constructor(folder: string, inherited: Inherited | undefined) {
    this.#folder = folder;
    this.#visible = new Map(inherited);
  }

  optionsFor(cwd: string): TransactionOptions {
    const inherited = this.#visible;
    const lower = (umask: () => number): LowerLayer =>
      new FrameLayer(overlayOf(inherited), umask, this.#folders);
    return { folder: this.#folder, cwd, declared: [], inherited, lower, inMemory: this.#inMemory };
  }

  /** Takes in a member's record, and gives the part that its retirement needs. */
  add(record: FileRecord): FileRecord {
    for (const [path, entry] of record.entries) {
      const older = this.#visible.get(path);
      const startsOnDisk = older === undefined && entry.kind === 'file' && entry.appends;
      const prefix = startsOnDisk ? lstatIfPresent(path)?.size : undefined;
      put(this.#visible, path, startsOnDisk ? { ...entry, prefix } : compose(older, entry));
      put(this.#made, path, compose(this.#made.get(path), entry));
    }
    if (record.stagedBytes !== undefined) this.#stagedBytes = (this.#stagedBytes ?? 0) + record.stagedBytes;
    return { ...record, entries: [] };
  }

  /** What the calls after the frame need, and the memory in which some of its pieces lie. */
  close(): { record: FileRecord | undefined; staged: Uint8Array | undefined } {
    const staged = this.#inMemory.close();
    if (this.#made.size === 0 && this.#stagedBytes === undefined)
      return { record: undefined, staged: undefined };
    const record: FileRecord = {
      complete: true,
      observations: [],
      umask: undefined,
      changes: [],
      entries: [...this.#made],
      folder: this.#folder,
      stagedBytes: this.#stagedBytes,
    };
    return { record, staged };
  }

  discard(): void {
    if (this.#stagedBytes !== undefined) removeFolder(this.#folder);
  }
}
