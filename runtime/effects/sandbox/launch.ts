import { abandon } from '../io/abandon.js';
import { isOnStrangeHost } from '../io/native.js';
import type { StreamKind } from '../io/terminal.js';
import { mayHaveOutsideEffects, programEffects, requirePermit } from '../io/turn.js';
import { pathArgument } from '../files/calls/arguments.js';
import type { Scope } from '../files/calls/scope.js';
import { writeStandardStream } from '../files/calls/standard-streams.js';
import { contentIncludes } from '../files/store/content.js';
import { disk } from '../files/store/disk.js';
import { wallClock } from '../files/store/transaction.js';
import type { Change } from '../files/types.js';
import { type GivenCommand, keyOf } from './commands.js';
import { overhead } from './overhead.js';
import { currentRunNotes, type OwnFile, ownFilesOf, type RunNotes } from './past-runs.js';
import { MARKER, readProcessFile } from './processes.js';
import { newFolder, type SandboxRequest, type Sandbox, type Stream } from './sandbox.js';
import { StandIn, standardStreams } from './stand-ins.js';
import { unwatchedSandbox } from './unwatched.js';
import { presumedPrivilege, privilegeToWatch } from './watched/privilege.js';
import { WatchedSandbox } from './watched/sandbox.js';
import { couldBePath, wordsOf } from './words.js';

/** Where a stream of the program leads: to the task, nowhere, one of our own streams or a file of the task's. */
export type Route = 'pipe' | 'ignore' | { inherits: 0 | 1 | 2 } | { fd: number };

function routeOf(scope: Scope, given: unknown, index: number): Route {
  if (given == null || given === 'pipe' || given === 'overlapped') return 'pipe';
  if (given === 'ignore') return given;
  const fd =
    given === 'inherit' ? index : given === process.stdout ? 1 : given === process.stderr ? 2 : given;
  if (index === 0 ? fd === 0 : fd === 1 || fd === 2) return { inherits: fd as 0 | 1 | 2 };
  if (typeof fd !== 'number') abandon('connects a program to a stream');
  scope.descriptors.get(fd);
  return { fd };
}

function routesOf(scope: Scope, stdio: unknown): Route[] {
  const given: unknown[] = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
  if (given.length > 3) abandon('gives a program more than three streams');
  return [0, 1, 2].map((index) => routeOf(scope, given[index], index));
}

function inheritedKind(route: Route): StreamKind | undefined {
  return typeof route === 'object' && 'inherits' in route
    ? standardStreams().kinds[route.inherits]
    : undefined;
}

let standIn: number | undefined;

function positionOf(fd: number): number {
  return Number(/^pos:\s*(\d+)/.exec(readProcessFile('self', `fdinfo/${fd}`))![1]);
}

/** A file that stands in for our stdin, and shows by its position whether it was read. */
function standInForStdin(path: string): { fd: number; position: number } {
  if (standIn === undefined) {
    standIn = disk.openSync(path, 'w+');
    disk.unlinkSync(path);
  }
  const position = positionOf(standIn);
  disk.writeSync(standIn, '\n', position);
  return { fd: standIn, position };
}

/** One run of an external program in a sandbox: what to start it with, and what to make of its streams and its end. */
export class Launch {
  readonly folder: string;
  readonly routes: Route[];
  readonly sandbox: Sandbox;
  readonly #scope: Scope;
  readonly #request: SandboxRequest;
  readonly #stdin: { fd: number; position: number } | undefined;
  /** By the number of the stream. */
  readonly #standIns = new Map<number, StandIn>();
  readonly #printedFrom = new Set<number>();
  /** Undefined unless it is watched. */
  readonly #beganMs: number | undefined;
  #tracedMs = 0;
  /** Set once it is accepted. */
  #ending: { status: number; changes: Change[] } | undefined;
  readonly #given: GivenCommand;
  /** Undefined unless it may act ahead of its turn. */
  readonly #notes: RunNotes | undefined;
  readonly #ownFiles: OwnFile[];
  readonly #output: Buffer[][] = [[], []];
  readonly #effectsBefore = programEffects();
  #isNoted = false;

  constructor(scope: Scope, given: GivenCommand) {
    const { file, argv0, args, env, cwd, stdio, input } = (this.#given = given);
    if (process.platform !== 'linux') abandon('starts a program on a system other than Linux');
    if (scope.gaveUp) abandon('starts a program after giving up');
    if (mayHaveOutsideEffects() && isOnStrangeHost())
      abandon('starts a program that may reach the disk or the sockets of another machine');
    this.#scope = scope;
    this.routes = routesOf(scope, stdio);
    const notes = mayHaveOutsideEffects('program') ? currentRunNotes() : undefined;
    if (notes && this.routes.some((route) => typeof route === 'object' && 'fd' in route))
      requirePermit('gives a program one of its files as a stream');
    const words = wordsOf([file, ...args]) ?? abandon('starts a program with too many arguments');
    const request = (this.#request = {
      file,
      argv0,
      args,
      env,
      input,
      cwd: cwd == null || cwd === '' ? '.' : pathArgument(cwd),
      words: [...words].filter(couldBePath),
      inheritsStdin: typeof this.routes[0] === 'object' && 'inherits' in this.routes[0],
      inherits: this.routes.flatMap((route) => inheritedKind(route) ?? []),
    });
    if (request.inherits.includes('device')) abandon('starts a program that inherits a device');
    // The program inherits the umask, and nothing shows whether it relies on it. So retirement must check it.
    scope.files.staging.currentUmask();
    // A run cannot be the trial if it may act.
    const privilege = mayHaveOutsideEffects()
      ? privilegeToWatch(() => newFolder(scope), true)
      : presumedPrivilege();
    if (privilege && scope.files.programs.length === 0 && overhead.declines(scope.options.task))
      abandon('starts programs that take less time than their sandbox');
    this.#beganMs = privilege && wallClock();
    const folder = (this.folder = newFolder(scope));
    this.sandbox = privilege
      ? new WatchedSandbox(scope, folder, request, privilege)
      : unwatchedSandbox(scope, folder, request);
    if (request.inheritsStdin) this.#stdin = standInForStdin(`${folder}.0.${standardStreams().kinds[0]}`);
    for (const index of privilege ? [1, 2] : []) {
      const kind = inheritedKind(this.routes[index]);
      if (kind && kind !== 'socket' && kind !== 'null')
        this.#standIns.set(index, StandIn.take(kind, index, folder));
    }
    this.#ownFiles = notes ? ownFilesOf(scope.files) : [];
    (this.#notes = notes)?.open();
  }

  /** What the program is really given. Unless it is watched, only its stderr tells how it has failed. */
  get streams(): Stream[] {
    return this.routes.map((route, index) => {
      if (typeof route === 'string') return index === 2 && !this.#beganMs ? 'pipe' : route;
      if ('fd' in route) return route;
      if (this.#beganMs && inheritedKind(route) === 'null') return 'ignore';
      return index === 0 ? { fd: this.#stdin!.fd, lasts: true } : (this.#standIns.get(index) ?? 'pipe');
    });
  }

  /** Whether the run has left no trace outside the sandbox, so that it can be repeated. */
  get isRepeatable(): boolean {
    return (
      this.sandbox.isRepeatable && !this.routes.some((route) => typeof route === 'object' && 'fd' in route)
    );
  }

  /** The program's output with the real names in place of the private ones. */
  restoreNames(output: Buffer): Buffer {
    if (!output.includes(this.folder)) return output;
    if (output.includes(MARKER)) abandon('starts a program that prints its environment');
    if (!this.sandbox.showsFolder) return output;
    return Buffer.from(output.toString('latin1').replaceAll(`${this.folder}/`, '/'), 'latin1');
  }

  /** Gives up if restored output still shows that the program did not run in the real directory. */
  checkOutput(output: Buffer): void {
    if (output.includes(this.folder)) abandon('starts a program that prints its private directory');
  }

  /** Prints what the program wrote to stream `index`, if that is one of ours. */
  forward(index: number, output: Buffer): void {
    const route = this.routes[index];
    if (this.#notes) this.#output[index - 1].push(output);
    if (typeof route === 'string' || !('inherits' in route) || route.inherits === 0 || output.length === 0)
      return;
    if (inheritedKind(route) === 'terminal') abandon('starts a program that prints to the terminal');
    const other = this.routes[3 - index];
    if (
      this.#printedFrom.add(index).size > 1 &&
      typeof other === 'object' &&
      'inherits' in other &&
      (route.inherits === other.inherits || standardStreams().isOutputJoined)
    ) {
      abandon('starts a program whose stdout and stderr go to one place');
    }
    writeStandardStream(route.inherits, output);
  }

  /** Takes over what the program did to files, unless the real run may differ. Gives the program's status. */
  accept(ending: number | null, stderr: Buffer): number {
    if (ending === null) abandon('starts a program that does not come to its end');
    if (this.#stdin && positionOf(this.#stdin.fd) !== this.#stdin.position)
      abandon('starts a program that reads stdin');
    for (const route of this.routes) {
      const file =
        typeof route === 'object' && 'fd' in route ? this.#scope.descriptors.get(route.fd).copy : undefined;
      if (file && contentIncludes([{ file, size: disk.lstatSync(file).size }], this.folder)) {
        abandon('starts a program that prints its private directory');
      }
    }
    const { files } = this.#scope;
    const revision = files.beginChanges();
    const status = this.sandbox.takeChanges(ending, stderr);
    for (const [index, each] of this.#standIns) {
      const output = this.restoreNames(each.output());
      this.checkOutput(output);
      this.forward(index, output);
    }
    const words = this.#request.words.filter((word) => !word.includes('/'));
    files.programs.push({ words, searchPath: this.#request.env.PATH ?? '', status });
    this.#tracedMs = this.sandbox.tracedMs ?? 0;
    this.#ending = { status, changes: files.changesSince(revision) };
    return status;
  }

  /** Comes once all its output has been forwarded. */
  note(): void {
    const { status, changes } = this.#ending!;
    const used = this.#ownFiles.filter(({ path }) => this.sandbox.usedOwnFiles?.has(path) ?? true);
    if (this.#hasActed)
      this.#notes?.add(keyOf(this.#given), status, this.#output, changes, this.#scope.files, used);
    this.#isNoted = true;
  }

  /** The effect of a program that has run beside it counts too. */
  get #hasActed(): boolean {
    return programEffects() > this.#effectsBefore;
  }

  dispose(): void {
    const isAccepted = this.#ending !== undefined;
    this.#notes?.close(this.#hasActed && !this.#isNoted && !this.sandbox.hasFailed);
    this.sandbox.dispose(isAccepted);
    for (const each of this.#standIns.values()) each.release(isAccepted);
    if (isAccepted && this.#beganMs) overhead.noteRun(wallClock() - this.#beganMs, this.#tracedMs);
  }
}
