// From a job's trace to the paths on which its result may depend.
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { bypassingView, disk, isWithin } from '../../effects/files/store/disk.js';
import type { Program, Trace, TracedAccess } from '../../effects/sandbox/watched/trace.js';

/**
 * `entry` is what stands at a path, with a file's contents. `listing` is the names in a folder, `modules` those of
 * them that Python could import, `tree` all that lies beneath it, and `target` the text of a link.
 */
export type Aspect = 'entry' | 'target' | 'listing' | 'modules' | 'tree';

export interface Use {
  readonly aspect: Aspect;
  readonly path: string;
  /** The job found nothing there. */
  readonly wasAbsent?: boolean;
  /** The job has read it, and then changed it. */
  readonly isChanged?: boolean;
  /** For a listing: it was made by the job's own program, and not by one that this has started. */
  readonly isByFirst?: boolean;
}

export interface Uses {
  /** In the job's folder, by relative path, which is empty for the folder itself. What it wrote is among them. */
  readonly inside: readonly Use[];
  readonly outside: readonly Use[];
  /** Whether a part of the work was done where the tracer does not follow, such as in a daemon or on another host. */
  readonly isPartial: boolean;
  /** Whether it ran a program that prints all variables. */
  readonly listsVariables: boolean;
  readonly startedMs: number;
}

/** They describe the machine, or are made from files that count themselves. */
const NO_INPUT =
  /^\/(proc|sys|dev(?!\/shm\/)|(var\/)?run(?!\/media\/))(\/|$)|^\/etc\/(ld\.so\.cache|resolv\.conf|hosts|hostname|passwd|group|mtab)$|\/__pycache__(\/|$)/;
const DELEGATES = /\/(ssh|srun|sbatch|qsub|bsub|docker|podman|apptainer|singularity)$/;
const THROUGH_DESCRIPTOR = /^\/(proc\/[^/]+\/(cwd|root|fd\/\d+)|dev\/fd\/\d+)\/./;
const CREATES = /^(overwrite|mkdir|symlink)$/;
const CHANGES = /^(update|overwrite|unlink|rmdir|rename|touch|setTimes|chmod|chown)$/;
const UNTIDY = /^(?!\/)|\/\.{0,2}(\/|$)/;
const TEMPORARY = path.resolve(tmpdir());
const MOST_LINKS = 40;

/** Where a path leads, if the links on its way are followed as far as they exist. */
function realPath(file: string, links = 0): string {
  try {
    return bypassingView(() => realpathSync.native(file));
  } catch {
    const place = path.join(file === '/' ? file : realPath(path.dirname(file), links), path.basename(file));
    try {
      const target = path.resolve(path.dirname(place), disk.readlinkSync(place));
      return links < MOST_LINKS ? realPath(target, links + 1) : place;
    } catch {
      return place;
    }
  }
}

/** A `..` leaves the folder that a link leads to, and not the one that holds the link. */
function tidy(spelling: string): string {
  if (!UNTIDY.test(spelling)) return spelling;
  const at = `${spelling}/`.indexOf('/../');
  if (at < 0) return path.resolve(spelling);
  return tidy(
    `${path.dirname(realPath(path.resolve('/', spelling.slice(0, at))))}/${spelling.slice(at + 4)}`,
  );
}

/** For its first import from a folder, Python looks at it three times, opens it and lists it. */
function isSearchForModules(accesses: readonly TracedAccess[], index: number): boolean {
  const { program, path: folder } = accesses[index];
  const isPython = (each: TracedAccess): boolean =>
    each.program === program && /\/lib\w*\/python/.test(each.path);
  if (!accesses.some(isPython)) return false;
  const before = accesses.slice(Math.max(0, index - 64), index).filter((each) => each.program === program);
  while (before.at(-1)?.action === 'list') before.pop();
  const looks = before.slice(-4).filter((each) => each.action === 'look' && each.path === folder);
  const hasCode = (each: TracedAccess): boolean =>
    each.path.endsWith('.py') && isWithin(tidy(each.path), folder);
  const isOnSearchPath =
    /"-[a-zA-Z]*[cm]"/.test(program.args) || folder.endsWith('-packages') || accesses.some(hasCode);
  return looks.length === 4 && isOnSearchPath;
}

class UseCollector {
  readonly inside = new Map<string, Use>();
  readonly outside = new Map<string, Use>();
  /** The paths outside its folder at which the job has made something new. */
  readonly #made = new Set<string>();
  /** The links that it has made, which may be gone by now. */
  readonly #links = new Map<string, string>();
  readonly #resolved = new Map<string, string>();

  constructor(
    private readonly folder: string,
    private readonly first: Program | undefined,
  ) {}

  add(access: TracedAccess, spelling: string, aspect: Aspect, creates: boolean): void {
    const file = tidy(spelling);
    const up = spelling.indexOf('/..');
    if (up > 0)
      this.add({ ...access, action: 'look', error: undefined }, spelling.slice(0, up), 'entry', false);
    if (isWithin(file, this.folder)) {
      const name = file.slice(this.folder.length + 1);
      const isByFirst = aspect === 'listing' && access.program === this.first;
      // The links in its own folder count with their entries.
      if (aspect !== 'target')
        this.inside.set(`${aspect} ${isByFirst} ${name}`, { aspect, path: name, isByFirst });
      const way = access.follows ? file : path.dirname(file);
      if (!this.#resolved.has(way)) this.#resolved.set(way, realPath(way));
      const real = this.#resolved.get(way)! + file.slice(way.length);
      if (real !== file) this.add(access, real, aspect, creates);
      for (const [link, target] of real === file ? this.#links : [])
        if (isWithin(way, link)) this.add(access, target + file.slice(link.length), aspect, creates);
      if (access.action === 'symlink' && !access.error) this.#noteLink(file, access.to!);
      return;
    }
    // The way to the folder differs from job to job, and the folder of temporary files is never the same twice.
    const isIncidental =
      aspect === 'entry' || aspect === 'target' ? isWithin(this.folder, file) : file === TEMPORARY;
    if (!isIncidental && !NO_INPUT.test(file)) this.#addOutside(access, file, aspect, creates);
  }

  #addOutside({ action, error, flags }: TracedAccess, file: string, aspect: Aspect, creates: boolean): void {
    const key = aspect === 'entry' ? file : `${aspect} ${file}`;
    const earlier = this.outside.get(key);
    const changes = !error && (creates || CHANGES.test(action));
    if (this.#isMade(file)) return;
    if (changes && (earlier ? earlier.wasAbsent : creates)) {
      this.outside.delete(key);
      this.#made.add(file);
    } else if (changes) {
      // A log that is only appended to is no input.
      if (earlier || action === 'rename' || (action === 'update' && !flags.includes('O_WRONLY')))
        this.outside.set(key, { aspect, path: file, isChanged: true });
    } else if (!earlier && (!error || !CHANGES.test(action))) {
      this.outside.set(key, { aspect, path: file, wasAbsent: error === 'ENOENT' && action !== 'run' });
    }
  }

  #noteLink(file: string, text: string): void {
    const target = path.resolve(path.dirname(file), text);
    if (!isWithin(target, this.folder)) this.#links.set(file, target);
  }

  #isMade(file: string): boolean {
    return this.#made.size > 0 && file !== '/' && (this.#made.has(file) || this.#isMade(path.dirname(file)));
  }
}

/** Undefined if the trace cannot be trusted. */
export function usesIn(trace: Trace, folder: string, startedMs: number): Uses | undefined {
  if (trace.unsupported) return undefined;
  const collector = new UseCollector(folder, trace.accesses.at(0)?.program);
  let [isPartial, listsVariables] = [false, false];
  trace.accesses.forEach((access, index, all) => {
    const { action, error, flags, program, path: file, to } = access;
    if (!file.startsWith('/')) return; // It is a pipe or a socket.
    // These lead into its folder by paths that do not show it.
    isPartial ||=
      THROUGH_DESCRIPTOR.test(file) ||
      (action === 'symlink' && !isWithin(file, folder) && isWithin(to!, folder));
    if (action === 'connect')
      return void (isPartial ||= !error && /^\/(var\/)?run\/(?!systemd|dbus)/.test(file));
    if (action === 'run' && !error) {
      // The kernel opens the interpreter of a script by itself.
      const interpreter = access.program.file === file ? undefined : access.program.file;
      if (interpreter?.startsWith('/')) collector.add(access, interpreter, 'entry', false);
      isPartial ||= DELEGATES.test(file);
      listsVariables ||= /\/(print)?env$/.test(file) && /^, \["[^"]*"(, "-[^"]*")*\]/.test(program.args);
    }
    collector.add(access, file, 'entry', CREATES.test(action) || /O_CREAT.*O_EXCL/.test(flags));
    // A program that follows a link itself goes on by paths that do not show it.
    if (flags.startsWith('readlink') && !error) collector.add(access, file, 'target', false);
    if (action === 'list')
      collector.add(access, file, isSearchForModules(all, index) ? 'modules' : 'listing', false);
    if (isWithin(file, folder) && /^(rename|rmdir)$/.test(action)) collector.add(access, file, 'tree', false);
    if (to !== undefined && action !== 'symlink') collector.add(access, to, 'entry', true);
  });
  const [inside, outside] = [collector.inside, collector.outside].map((uses) => [...uses.values()]);
  return { inside, outside, isPartial, listsVariables, startedMs };
}
