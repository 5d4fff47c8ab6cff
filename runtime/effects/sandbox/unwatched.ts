// Where programs cannot be watched, all that one does is an outside effect.
import { resolve } from 'node:path';
import { abandon } from '../io/abandon.js';
import { outsideEffect } from '../io/turn.js';
import { exists } from '../files/calls/reading.js';
import type { Scope } from '../files/calls/scope.js';
import { bypassingView, disk, isWithin } from '../files/store/disk.js';
import { childOf } from '../files/store/resolve.js';
import { removeFolder } from '../files/store/staging.js';
import { harvest, unmetNeeds } from './harvest.js';
import { Mirror, type MirrorNeed } from './mirror.js';
import { findPrograms, MARKER, stopPrograms } from './processes.js';
import { Lessons } from './sandbox.js';
import type { Command, Limits, ProgramEnd, SandboxRequest, Sandbox, Spawn, Stream } from './sandbox.js';
import { couldBePath, prefixPaths } from './words.js';

const lessons = new Lessons<MirrorNeed>();

/** The paths in variables, alone or in lists such as `PATH`, that lie in `folder`. */
function pathsWithin(folder: string, env: Command['env']): string[] {
  const parts = Object.entries(env).flatMap(([name, value = '']) =>
    /^(OLD)?PWD$/.test(name) ? [] : value.split(':'),
  );
  return folder === '/'
    ? []
    : [...new Set(parts)].filter((part) => couldBePath(part) && isWithin(part, folder));
}

/** The program is started as the task would start it, with a marker by which it can be found. */
abstract class UnwatchedSandbox implements Sandbox {
  abstract readonly showsFolder: boolean;
  abstract readonly isRepeatable: boolean;
  protected abstract readonly command: Command;

  constructor(private readonly folder: string) {}

  run(streams: readonly Stream[], { input, timeoutMs, maxBytes }: Limits): ProgramEnd {
    const { file, args, argv0, cwd, env } = this.command;
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const stdio = streams.map((stream) => (typeof stream === 'string' ? stream : stream.fd));
    const limits = { timeout: timeoutMs, killSignal: 'SIGKILL', maxBuffer: maxBytes } as const;
    const { status, signal, error, pid, output } = bypassingView(() =>
      spawnSync(file, args, { argv0, cwd, env, input, stdio, ...limits }),
    );
    // What it has failed to start may be a tripwire.
    if (error && !signal && this.wasSufficient()) throw error;
    const [stdout, stderr] = [1, 2].map((index) => output?.[index] ?? Buffer.alloc(0));
    return { status: signal ? null : (status ?? 1), pid, stdout, stderr };
  }

  start(streams: readonly Stream[], spawn: Spawn): void {
    spawn(this.command, streams);
  }

  abstract wasSufficient(): boolean;
  abstract takeChanges(status: number, stderr: Buffer): number;

  dispose(wereTaken: boolean): void {
    if (!wereTaken) stopPrograms(this.folder);
    removeFolder(this.folder);
  }
}

/** No sandbox at all, for a program that needs nothing kept from the real disk. */
class RealDisk extends UnwatchedSandbox {
  readonly showsFolder = false;
  readonly isRepeatable = false;
  protected readonly command: Command;

  constructor(scope: Scope, folder: string, request: SandboxRequest) {
    super(folder);
    for (const { path } of scope.options.declared) observeTree(scope, path);
    disk.mkdirSync(folder);
    const cwd = request.cwd.startsWith('/') ? request.cwd : `${scope.options.cwd()}/${request.cwd}`;
    this.command = { ...request, cwd, env: { ...request.env, [MARKER]: folder } };
  }

  wasSufficient(): boolean {
    return true;
  }

  takeChanges(status: number): number {
    return status;
  }
}

/** A copy of the files that the program is expected to use, in which it runs. */
class MirrorSandbox extends UnwatchedSandbox {
  protected readonly command: Command;
  readonly showsFolder = true;
  /** A program that has not found its files has failed. */
  readonly isRepeatable = true;
  hasFailed = false;
  readonly #mirror: Mirror;

  constructor(
    scope: Scope,
    root: string,
    private readonly request: SandboxRequest,
  ) {
    super(root);
    const mirror = (this.#mirror = new Mirror(scope, root));
    const home = scope.options.cwd();
    const cwd = mirror.enter(home, request.cwd);
    const declared = scope.options.declared.map(({ path }) => path).filter((path) => path.startsWith('/'));
    const redirected = new Set(declared);
    for (const word of request.words) {
      if (/^(~|\$HOME)(\/|$)/.test(word)) abandon('starts a program that names the home directory');
      if (word.startsWith('/') && mirror.isShared(word)) continue;
      mirror.place(cwd, word, 'named');
      if (word.startsWith('/')) redirected.add(word);
    }
    const inherited = pathsWithin(home, request.env);
    for (const path of inherited) mirror.place(cwd, path, 'named');
    for (const [path, need] of lessons.of(request)) mirror.place('/', path, need);
    mirror.arm();
    mirror.refuseAbsoluteNames((path) => request.input?.includes(path) === true);

    // After a chdir PWD names another directory, and a shell only looks at it to discard it.
    const isHere = (path: string): boolean =>
      path === cwd || (disk.existsSync(path) && disk.realpathSync(path) === cwd);
    const variables = Object.entries(request.env).map(([name, value = '']): [string, string] => {
      const paths = name === 'PWD' ? [value].filter(isHere) : [...declared, ...inherited];
      return [name, prefixPaths(value, new Set(paths), root)];
    });
    const env = scope.files.observer.lower.environmentFor(request.words, Object.fromEntries(variables));
    const [file, ...args] = [request.file, ...request.args].map((text) =>
      prefixPaths(text, redirected, root),
    );
    this.command = { file, argv0: request.argv0, args, cwd: root + cwd, env: { ...env, [MARKER]: root } };
  }

  wasSufficient(): boolean {
    const unmet = unmetNeeds(this.#mirror);
    lessons.add(this.request, unmet);
    return !(this.hasFailed = unmet.size > 0);
  }

  takeChanges(status: number, stderr: Buffer): number {
    if ((status !== 0 && stderr.length > 0) || stderr.includes('/dev/std')) {
      this.hasFailed = true;
      abandon('starts a program that reports an error');
    }
    if (findPrograms(this.#mirror.root).size > 0) abandon('starts a program that leaves another running');
    harvest(this.#mirror);
    return status;
  }
}

/** Whether the real disk has all that the call has declared or written, and no output must be kept from it. */
function needsNoCopy({ files, options }: Scope): boolean {
  const { lower } = files.observer;
  if (!lower.isLocal || files.revision > 0) return false;
  const pending = [...lower.overlay.keys()];
  return options.declared.every(
    ({ path, direction }) =>
      direction === 'in' && !pending.some((other) => isWithin(other, resolve(options.cwd(), path))),
  );
}

export function unwatchedSandbox(scope: Scope, folder: string, request: SandboxRequest): Sandbox {
  outsideEffect('starts a program, which cannot be watched on this machine', 'program');
  return new (needsNoCopy(scope) ? RealDisk : MirrorSandbox)(scope, folder, request);
}

function observeTree(scope: Scope, spelling: string): void {
  if (!exists(scope, spelling)) return;
  const { path, kind } = scope.find(spelling);
  if (kind === 'file') scope.files.content(path);
  else for (const name of scope.files.list(path)) observeTree(scope, childOf(path, name));
}
