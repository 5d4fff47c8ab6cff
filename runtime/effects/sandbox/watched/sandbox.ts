import { abandon } from '../../io/abandon.js';
import { mayHaveOutsideEffects, noteEffect, outsideEffect, requirePermit } from '../../io/turn.js';
import type { Scope } from '../../files/calls/scope.js';
import { atOneGlance } from '../../files/store/disk.js';
import { removeFolder } from '../../files/store/staging.js';
import { Lessons, newFolder } from '../sandbox.js';
import type { Command, Limits, ProgramEnd, SandboxRequest, Sandbox, Spawn, Stream } from '../sandbox.js';
import { DirectoryLooks } from './directories.js';
import { InstalledFiles } from './installed.js';
import { UpperLayer, type LayerNeed } from './upper-layer.js';
import { Mounts } from './mounts.js';
import type { Privilege } from './namespace.js';
import { unmetNeeds } from './needs.js';
import { notePassedTrial, privilegeToWatch } from './privilege.js';
import { Reads } from './reads.js';
import { Replay } from './replay.js';
import { TracedRun } from './run.js';
import { Scripts } from './scripts.js';
import type { TracedAccess, Trace } from './trace.js';

const lessons = new Lessons<LayerNeed>();
/** Where programs have been found to write, such as a cache in the home directory. */
const writtenFolders = new Set<string>();

/** A mount namespace, in which the program sees every file at its real path, and a trace of all that it does. */
export class WatchedSandbox implements Sandbox {
  readonly showsFolder = false;
  usedOwnFiles?: ReadonlySet<string>;
  readonly #mounts: Mounts;
  readonly #layer: UpperLayer;
  readonly #command: Command;
  readonly #revision: number;
  readonly #isOpen = mayHaveOutsideEffects('program');
  #run: TracedRun | undefined;
  #trace: Trace | undefined;
  #installed: InstalledFiles | undefined;

  constructor(
    private readonly scope: Scope,
    folder: string,
    private readonly request: SandboxRequest,
    private readonly privilege: Privilege,
  ) {
    const { files, options } = scope;
    const { lower } = files.observer;
    const { file, argv0, env, words } = request;
    if (file !== argv0 || /=|^-?$/.test(file) || '' in env) abandon('starts a program under an unusual name');
    if (files.hasSetTimes) abandon('starts a program after another has set the times of files');
    this.#mounts = new Mounts(folder);
    const layer = (this.#layer = new UpperLayer(scope, folder, this.#mounts));
    const home = options.cwd();
    const cwd = layer.resolve(home, request.cwd, true) ?? abandon(`starts a program in ${request.cwd}`);
    atOneGlance(() => this.#putFilesIn(cwd));
    layer.seal();
    this.#revision = files.revision;
    this.#command = { ...request, cwd, env: lower.environmentFor(words, env) };
  }

  run(streams: readonly Stream[], limits: Limits): ProgramEnd {
    return this.#begin(streams, undefined, Boolean(limits.input?.length)).wait(limits);
  }

  start(streams: readonly Stream[], spawn: Spawn): void {
    this.#begin(streams, spawn, false);
  }

  get isRepeatable(): boolean {
    const { outside, accesses } = this.#read();
    const usesDevice = ({ path, action }: TracedAccess): boolean =>
      action === 'update' && /^\/dev\/(?!null|tty$)/.test(path);
    return !this.#isOpen || (outside === undefined && !accesses.some(usesDevice));
  }

  wasSufficient(): boolean {
    const needs = unmetNeeds(this.scope.files, this.#layer, this.#read(), writtenFolders);
    for (const [path, need] of needs) if (need === 'room') writtenFolders.add(path);
    lessons.add(this.request, needs);
    return needs.size === 0;
  }

  get tracedMs(): number {
    return this.#run!.endedMs - this.#layer.startedMs;
  }

  takeChanges(): number {
    const { scope, request } = this;
    const trace = this.#read();
    if (trace.status !== undefined) notePassedTrial(this.privilege);
    this.#confirmPrivilege();
    const isMapped = this.privilege === 'mapped';
    if (trace.unsupported !== undefined) abandon(`starts a program that ${trace.unsupported}`);
    if (trace.readsGroups && isMapped && process.getgroups!().some((id) => id !== process.getegid!()))
      abandon('starts a program that asks for its groups');
    if (trace.status === undefined) abandon('starts a program that does not come to its end');
    const { accesses } = this.#run!.trace!;
    const scripts = new Scripts(accesses, request, this.#mounts.upper);
    if (trace.setsColumns && scripts.usesColumns) abandon('starts a program that asks about the terminal');
    const reads = new Reads(scope, this.#layer, this.#revision, isMapped, this.#installed!.observe());
    new Replay({
      scope,
      mounts: this.#mounts,
      layer: this.#layer,
      reads,
      looks: new DirectoryLooks(accesses, request, scripts),
      trace,
      request,
      toleratesOrder: !this.isRepeatable || (this.#isOpen && !scope.files.observer.lower.isLocal),
    }).run();
    this.usedOwnFiles = reads.ownFiles;
    return trace.status;
  }

  dispose(): void {
    if (this.#run) this.#run.dispose();
    else removeFolder(this.#mounts.folder);
  }

  #putFilesIn(cwd: string): void {
    const { request } = this;
    const { options } = this.scope;
    const layer = this.#layer;
    const home = options.cwd();
    // A program that has acted cannot be started again, so it gets room wherever it is likely to write.
    const likely = this.#isOpen ? ['/tmp', '/dev/shm', request.env.HOME] : [];
    for (const path of [cwd, request.env.TMPDIR ?? '/tmp', ...likely, ...writtenFolders])
      if (path?.startsWith('/')) layer.add('/', path, 'room');
    layer.addVersions();
    layer.add(home, request.cwd, 'entry');
    for (const { path, direction } of options.declared) {
      if (direction !== 'in') layer.add(home, path, 'room');
      if (direction !== 'out') layer.add(home, path, 'listing', true);
    }
    for (const word of request.words) layer.add(cwd, word, 'entry');
    for (const [path, need] of lessons.of(request)) layer.add('/', path, need);
  }

  #begin(streams: readonly Stream[], spawn: Spawn | undefined, hasInput: boolean): TracedRun {
    const options = { privilege: this.privilege, isOpen: this.#isOpen, streams, spawn };
    return (this.#run = new TracedRun(this.#command, this.#mounts, this.#layer.removed, options, hasInput));
  }

  /** It is presumed only for a call that is ahead of its turn, which is then made again in its turn. */
  #confirmPrivilege(): void {
    if (privilegeToWatch(() => newFolder(this.scope)) !== this.privilege)
      requirePermit('starts a program, which cannot be watched on this machine', 'program');
  }

  #read(): Trace {
    if (this.#trace) return this.#trace;
    const { trace } = this.#run!;
    if (trace === undefined) {
      this.#confirmPrivilege();
      abandon('could not start a program');
    }
    // It has had the effect, even if its call has been given up since.
    if (trace.outside !== undefined && this.#isOpen) noteEffect('program');
    else if (trace.outside !== undefined) outsideEffect(`starts a program that ${trace.outside}`, 'program');
    const isMapped = this.privilege === 'mapped';
    this.#installed = new InstalledFiles(
      this.scope.files,
      this.#layer,
      this.#mounts,
      isMapped,
      trace.accesses,
    );
    return (this.#trace = { ...trace, accesses: [...this.#installed.others] });
  }
}
