// What a watched program has read becomes what its call relies on.
import { dirname } from 'node:path';
import { abandon } from '../../io/abandon.js';
import type { Scope } from '../../files/calls/scope.js';
import { chunksOf, sameContent } from '../../files/store/content.js';
import { isWithin, lookAgainAt, lstatIfPresent } from '../../files/store/disk.js';
import { SYSTEM_FOLDER } from '../../files/store/lower-layer.js';
import { RUN_START_MS } from '../../files/store/stamps.js';
import type { Declared, FileKind } from '../../files/types.js';
import type { DirectoryUse } from './scripts.js';
import type { UpperLayer, LayerNeed } from './upper-layer.js';

export class Reads {
  /** The call's own files among those that were used. */
  readonly ownFiles = new Set<string>();
  readonly #scope: Scope;
  readonly #layer: UpperLayer;
  readonly #isMapped: boolean;
  readonly #revision: number;
  /** What the task, or another of its programs, has changed while this one ran. */
  readonly #changed: ReadonlySet<string>;
  readonly #ownAtStart: ReadonlySet<string>;
  readonly #done = new Set<string>();
  /** The times of the files that were seen. Those that are not on the disk yet have none. A time since the start of the run is a
   * reading of the clock, of which only the order counts. */
  readonly #times: Map<string, number | undefined>;
  /** Many tools look at a file before they replace it. If it is an `@out` file, its old size is taken not to matter. */
  readonly #outputs = new Set<string>();
  #declared: Declared[] | undefined;
  #hasSeenOwn = false;

  constructor(
    scope: Scope,
    layer: UpperLayer,
    revision: number,
    isMapped: boolean,
    times: Map<string, number>,
  ) {
    this.#times = times;
    this.#scope = scope;
    this.#layer = layer;
    this.#isMapped = isMapped;
    this.#revision = revision;
    this.#changed = scope.files.changedSince(revision);
    this.#ownAtStart = new Set(scope.files.ownPaths());
  }

  kind(path: string): FileKind {
    const kind = this.#scope.files.kind(path);
    if (this.#changed.has(path)) changed(path);
    if (!this.#scope.files.own(path) && this.#isFirst(`kind ${path}`) && !this.#layer.showed(path, 'entry'))
      changed(path);
    return kind;
  }

  linkTarget(path: string): string {
    const target = this.#scope.files.linkTarget(path);
    if (target === '') return target;
    if (this.#changed.has(path)) changed(path);
    if (!this.#scope.files.own(path) && this.#isFirst(`link ${path}`) && !this.#stillShows(path, 'entry'))
      changed(path);
    return target;
  }

  list(path: string): void {
    if (!this.#isFirst(`list ${path}`)) return;
    this.#scope.files.list(path);
    if ([...this.#changed].some((other) => dirname(other) === path)) changed(path);
    const own = this.#scope.files.own(path);
    if (!(own?.kind === 'dir' && !own.keeps) && !this.#stillShows(path, 'listing')) changed(path);
  }

  /** A trace does not tell which details of a file were used, so all are taken to count. */
  file(path: string, isRead: boolean): void {
    const { files } = this.#scope;
    const { observer } = files;
    if (files.own(path)) {
      if (this.#changed.has(path)) changed(path);
      this.#hasSeenOwn ||= this.#ownAtStart.has(path);
      this.ownFiles.add(path);
      return;
    }
    if (!this.#isFirst(`${isRead} ${path}`)) return;
    const copy = this.#layer.copies.get(path);
    const time = copy ? copy.mtimeMs : (observer.lower.ask('stat:mtimeMs', path) as number | undefined);
    const isOld = time !== undefined && time < RUN_START_MS;
    if (!isRead && this.#isOutput(path) && observer.lower.ask('size', path) !== 0) this.#outputs.add(path);
    else if (isRead || !isOld) this.#content(path);
    else files.size(path);
    const mode = files.modeBits(path);
    if (copy && copy.mode !== mode) changed(path);
    if (isOld && observer.ask('stat:mtimeMs', path) !== time) changed(path);
    const links = observer.ask('stat:nlink', path);
    if (copy && links !== 1) abandon(`starts a program that uses a copy of ${path}, which has several names`);
    this.#times.set(path, time);
    const real = this.#isMapped && !copy && !SYSTEM_FOLDER.test(path) ? lstatIfPresent(path) : undefined;
    if (real && (real.uid !== process.geteuid!() || real.gid !== process.getegid!()))
      abandon(`starts a program that uses ${path}, whose owner it would not see`);
    if (!this.#stillShows(path, 'entry')) changed(path);
  }

  directory(path: string, use: DirectoryUse): void {
    if (use === 'nothing' || !this.#isFirst(`${use} ${path}`)) return;
    const { files } = this.#scope;
    const layer = this.#layer;
    const own = files.own(path);
    const isNew = own?.kind === 'dir' && !own.keeps;
    const isMerged = layer.timeOfFolder(path) !== undefined || files.hasChangedSince(0, path);
    if (use === 'time and shape') {
      if (isMerged) abandon(`starts a program that counts the links of ${path}, which an overlay hides`);
      for (const field of ['nlink', 'size']) files.observer.ask(`stat:${field}`, path);
    }
    if ([...this.#changed].some((other) => dirname(other) === path)) changed(path);
    if (isNew || this.#hasOwnEntry(path)) return void (this.#hasSeenOwn ||= this.#ownAtStart.size > 0);
    const time =
      layer.timeOfFolder(path) ?? (files.observer.lower.ask('stat:mtimeMs', path) as number | undefined);
    if (time !== undefined && time < RUN_START_MS && files.observer.ask('stat:mtimeMs', path) !== time)
      changed(path);
    this.#times.set(path, time);
    // One that is not in the overlay shows each change at once.
    lookAgainAt(path);
    if (layer.timeOfFolder(path) === undefined && (lstatIfPresent(path)?.ctimeMs ?? 0) >= layer.startedMs)
      changed(path);
  }

  /** The kernel opens the interpreter of a script by itself. */
  interpreterOf(path: string): string | undefined {
    if (!this.#isFirst(`run ${path}`)) return undefined;
    const { files } = this.#scope;
    if (files.modeBits(path) & 0o6000) abandon(`starts ${path}, which runs as another user`);
    for (const chunk of chunksOf(files.content(path)))
      return /^#![ \t]*(\/\S+)/.exec(Buffer.from(chunk.subarray(0, 256)).toString())?.[1];
    return undefined;
  }

  /** The program may have left an output alone for what it was. */
  settleOutputs(): void {
    for (const path of this.#outputs) {
      if (this.#scope.files.own(path)) continue;
      this.#content(path);
      if (!this.#stillShows(path, 'entry')) changed(path);
    }
  }

  /** The program may have compared the files' times. With `isExact`, it may have copied one. */
  settleTimes(isExact: boolean): void {
    const { observer } = this.#scope.files;
    if (isExact && this.#hasSeenOwn) abandon('starts a program that copies the time of a new file');
    const sorted = [...this.#times].sort(
      ([a, timeOfA = Infinity], [b, timeOfB = Infinity]) =>
        timeOfA - timeOfB || (timeOfA < RUN_START_MS ? 0 : this.#layer.compareAges(a, b)),
    );
    for (const [index, [path, time = Infinity]] of sorted.entries()) {
      if (time < RUN_START_MS) continue;
      if (isExact && observer.ask('stat:mtimeMs', path) !== time) changed(path);
      if (index > 0 && observer.ask(`after:${sorted[index - 1][0]}`, path) !== true) changed(path);
    }
  }

  /** Comes last, and looks afresh, since the real thing may change until it has been observed. */
  #stillShows(path: string, need: LayerNeed): boolean {
    lookAgainAt(path);
    return this.#layer.showed(path, need);
  }

  #content(path: string): void {
    const content = this.#scope.files.content(path);
    const copy = this.#layer.copies.get(path);
    if (copy && !sameContent(content, copy.content)) changed(path);
  }

  /** Whether the task has added or removed a name there before the start, and so has set the directory's time. */
  #hasOwnEntry(folder: string): boolean {
    const { files } = this.#scope;
    const inside = [...this.#ownAtStart].filter((path) => dirname(path) === folder);
    for (const path of inside) files.observer.ask('kind', path);
    if (this.#layer.ownFolders.has(folder)) return true;
    // It may have made a file and removed it again, or renamed one over another.
    if (files.hasChangedNames(folder, this.#revision))
      abandon(`starts a program that uses the time of ${folder}`);
    return false;
  }

  #isOutput(path: string): boolean {
    const { options } = this.#scope;
    this.#declared ??= options.declared.flatMap((tag) => {
      const resolved = this.#layer.resolve(options.cwd(), tag.path, true);
      return resolved === undefined ? [] : { ...tag, path: resolved };
    });
    const tags = this.#declared.filter((tag) => isWithin(path, tag.path));
    return tags.length > 0 && tags.every(({ direction }) => direction === 'out');
  }

  #isFirst(key: string): boolean {
    return this.#done.size < this.#done.add(key).size;
  }
}

export function changed(path: string): never {
  abandon(`starts a program that uses ${path} while it changes`);
}
