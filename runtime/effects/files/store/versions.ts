import type { Entry } from '../types.js';
import { bytesOf, sizeOf } from './content.js';
import { disk, lstatIfPresent, withDescriptor } from './disk.js';
import { compose, replacesOlder } from './entries.js';
import type { Overlay } from './lower-layer.js';
import { PathMap } from './path-map.js';

/** A call's place is its number. The scout's own writes lie halfway between calls. */
export type StagedPlace = number;

interface StagedVersion {
  path: string;
  place: StagedPlace;
  /** Orders the versions of one place. */
  serial: number;
  /** Undefined if the main program writes something that the scout does not know. */
  entry: Entry | undefined;
}

interface PathHistory {
  /** In program order. */
  versions: StagedVersion[];
  /** The size of the real file before the first of them, to which appends are added. Unknown until one needs it. */
  baseSize?: number;
}

/** How many of these, which are in program order, come before `place`. */
function countBefore(versions: readonly StagedVersion[], place: StagedPlace): number {
  let [low, high] = [0, versions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (versions[middle].place < place) low = middle + 1;
    else high = middle;
  }
  return low;
}

function insert(versions: StagedVersion[], version: StagedVersion): void {
  versions.splice(versions.findLastIndex(({ place }) => place <= version.place) + 1, 0, version);
}

function realSize(path: string): number {
  try {
    return lstatIfPresent(path)?.size ?? 0;
  } catch {
    return 0; // A wrong forecast is caught at retirement.
  }
}

/** The size of the real file, less the bytes that `entry` appends if it ends in them. */
function sizeBefore(path: string, entry: Entry | undefined): number {
  const size = realSize(path);
  if (entry?.kind !== 'file' || !entry.appends || size < sizeOf(entry.content)) return size;
  const appended = bytesOf(entry.content);
  const tail = Buffer.alloc(appended.length);
  try {
    withDescriptor(path, 'r', (fd) => disk.readSync(fd, tail, 0, tail.length, size - tail.length));
  } catch {
    return size;
  }
  return tail.equals(appended) ? size - tail.length : size;
}

/** The versions of each path that may not have reached the real disk yet. */
export class StagedVersions {
  readonly #histories = new PathMap<PathHistory>();
  /** Those of all paths, in program order. */
  readonly #all: StagedVersion[] = [];
  #serial = 0;

  get isEmpty(): boolean {
    return this.#histories.size === 0;
  }

  paths(): Iterable<string> {
    return this.#histories.keys();
  }

  has(path: string): boolean {
    return this.#histories.has(path);
  }

  beneath(folder: string): readonly string[] {
    return this.#histories.beneath(folder);
  }

  /** Adds to `paths` the `count` others that were written last before `place`. */
  addLatest(paths: Set<string>, count: number, place: StagedPlace): void {
    const wanted = paths.size + count;
    for (let at = countBefore(this.#all, place) - 1; at >= 0 && paths.size < wanted; at--)
      paths.add(this.#all[at].path);
  }

  /** `mayBeReal` says that the real file may have this very version already. */
  add(path: string, place: StagedPlace, entry: Entry | undefined, mayBeReal = false): void {
    const history = this.#histories.get(path) ?? { versions: [] };
    if (entry?.kind === 'file' && entry.appends)
      history.baseSize ??= sizeBefore(path, mayBeReal ? entry : undefined);
    this.#histories.set(path, history);
    const version = { path, place, serial: this.#serial++, entry };
    insert(history.versions, version);
    insert(this.#all, version);
  }

  /** Takes back what was added at one place. */
  withdraw(place: StagedPlace): void {
    const first = countBefore(this.#all, place);
    while (this.#all[first]?.place === place) this.#remove(this.#all.splice(first, 1)[0]);
  }

  /** Forgets the versions up to and at `place`, which the real disk now has. */
  dropThrough(place: StagedPlace): void {
    while (this.#all.length > 0 && this.#all[0].place <= place) {
      const version = this.#all.shift()!;
      const { path, entry } = version;
      const history = this.#remove(version);
      if (history.versions.length === 0) continue;
      if (entry === undefined) history.baseSize = realSize(path);
      else if (entry.kind !== 'file') history.baseSize = 0;
      else history.baseSize = sizeOf(entry.content) + (entry.appends ? history.baseSize! : 0);
    }
  }

  #remove(version: StagedVersion): PathHistory {
    const history = this.#histories.get(version.path)!;
    history.versions.splice(history.versions.indexOf(version), 1);
    if (history.versions.length === 0) this.#histories.delete(version.path);
    return history;
  }

  /** For a file that a call has changed in place. */
  remeasure(path: string): void {
    const history = this.#histories.get(path);
    if (history) history.baseSize = realSize(path);
  }

  /** The place of the latest version before `place`. */
  latestPlace(path: string, place: StagedPlace): StagedPlace | undefined {
    return this.#histories.get(path)?.versions.findLast((version) => version.place < place)?.place;
  }

  /** The latest version before `place` that makes all older ones irrelevant. */
  latestWhole(path: string, place: StagedPlace): StagedVersion | undefined {
    return this.#histories
      .get(path)
      ?.versions.findLast(
        (version) => version.place < place && (!version.entry || replacesOlder(version.entry)),
      );
  }

  entryBefore(path: string, place: StagedPlace): Entry | undefined {
    const history = this.#histories.get(path);
    if (history === undefined) return undefined;
    let entry: Entry | undefined;
    let isKnown = true;
    for (const version of history.versions) {
      if (version.place >= place) break;
      isKnown = version.entry !== undefined && (isKnown || replacesOlder(version.entry));
      entry = isKnown && version.entry ? compose(entry, version.entry) : undefined;
    }
    return entry?.kind === 'file' && entry.appends ? { ...entry, prefix: history.baseSize } : entry;
  }

  before(place: StagedPlace): Overlay {
    return {
      get: (path) => this.entryBefore(path, place),
      keys: () => this.paths(),
      isAfter: (path, other) => this.compareAges(path, other, place) > 0,
    };
  }

  /** Of two paths that have versions before `place`: negative if the first was written first. */
  compareAges(path: string, other: string, place: StagedPlace): number {
    const [a, b] = [path, other].map((one) =>
      this.#histories.get(one)!.versions.findLast((version) => version.place < place)!,
    );
    return a.place - b.place || a.serial - b.serial;
  }
}
