import { abandon } from '../../io/abandon.js';
import { outsideEffect } from '../../io/turn.js';
import { pathArgument } from '../calls/arguments.js';
import type { Scope } from '../calls/scope.js';
import { writeStandardStream } from '../calls/standard-streams.js';
import { contentIncludes } from '../store/content.js';
import { disk, isWithin } from '../store/disk.js';
import { removeFolder } from '../store/staging.js';
import { harvest, unmetNeeds } from './harvest.js';
import { Mirror, type Need } from './mirror.js';
import { findPrograms, MARKER, stopPrograms } from './processes.js';
import { prefixPaths, wordsOf } from './words.js';

const MAX_LEARNED_PATHS = 64;

export interface Command {
  /** The program and its arguments, or a shell command. */
  texts: readonly string[];
  cwd: unknown;
  env: NodeJS.ProcessEnv;
  stdio: unknown;
}

/** Where a stream of the program leads: to the task, nowhere, one of our own streams or a file of the task's. */
export type Route = 'pipe' | 'ignore' | { inherits: 0 | 1 | 2 } | { fd: number };

/** The undeclared paths that each program has turned out to need on this thread. */
const learned = new Map<string, Map<string, Need>>();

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

/** The first two words, such as an interpreter and its script. */
function programName(texts: readonly string[]): string {
  return texts
    .join(' ')
    .replace(/^\S*sh -c /, '')
    .split(' ', 2)
    .join(' ');
}

function couldBePath(word: string): boolean {
  return word !== '' && word.isWellFormed() && !/[\0\n\uFFFD]/.test(word) && Buffer.byteLength(word) < 256;
}

/** The paths in variables, alone or in lists such as `PATH`, that lie in `folder`. */
function pathsWithin(folder: string, env: NodeJS.ProcessEnv): string[] {
  const parts = Object.values(env).flatMap((value) => String(value).split(':'));
  return folder === '/'
    ? []
    : [...new Set(parts)].filter((part) => couldBePath(part) && isWithin(part, folder));
}

function isSameFile(a: number, b: number): boolean {
  const [first, second] = [disk.fstatSync(a), disk.fstatSync(b)];
  return first.dev === second.dev && first.ino === second.ino;
}

/** One run of an external program in a mirror: what to start it with, and what to make of its end. */
export class Launch {
  readonly mirror: Mirror;
  readonly routes: Route[];
  readonly texts: string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly #scope: Scope;
  readonly #program: string;
  readonly #needs: Map<string, Need>;
  /** A file that stands in for our stdin, and shows by its position whether it was read. */
  readonly #stdin: number | undefined;
  readonly #printedFrom = new Set<number>();
  readonly #outsideWords: string[] = [];
  #isAccepted = false;

  constructor(scope: Scope, command: Command) {
    if (process.platform !== 'linux') abandon('starts a program on a system other than Linux');
    if (scope.gaveUp) abandon('starts a program after giving up');
    if (scope.options.declared.length === 0) outsideEffect('starts a program, and declares no files');
    this.#scope = scope;
    this.routes = routesOf(scope, command.stdio);
    const mirror = (this.mirror = new Mirror(scope));
    const { root } = mirror;
    const home = scope.options.cwd();
    const spelled = command.cwd == null || command.cwd === '' ? '.' : pathArgument(command.cwd);
    const cwd = mirror.enter(home, spelled);

    const words = wordsOf(command.texts) ?? abandon('starts a program with too many arguments');
    const declared = scope.options.declared.map(({ path }) => path).filter((path) => path.startsWith('/'));
    const redirected = new Set(declared);
    for (const word of [...words].filter(couldBePath)) {
      if (/^(~|\$HOME)(\/|$)/.test(word)) abandon('starts a program that names the home directory');
      const isShared = word.startsWith('/') && mirror.isShared(word);
      if (isShared || !word.includes('/')) this.#outsideWords.push(word);
      if (isShared) continue;
      mirror.place(cwd, word, 'named');
      if (word.startsWith('/')) redirected.add(word);
    }
    // Here such a path leads to the real file. On another machine it would lead nowhere, or to that machine's own.
    const inherited = scope.files.observer.ground.isLocal ? [] : pathsWithin(home, command.env);
    for (const path of inherited) mirror.place(cwd, path, 'named');
    this.#program = programName(command.texts);
    this.#needs = learned.get(this.#program) ?? new Map();
    for (const [path, need] of this.#needs) mirror.place('/', path, need);
    mirror.arm();

    this.cwd = root + cwd;
    this.texts = command.texts.map((text) => prefixPaths(text, redirected, root));
    // After a chdir PWD names another directory, and a shell only looks at it to discard it.
    const isHere = (path: string): boolean =>
      path === cwd || (disk.existsSync(path) && disk.realpathSync(path) === cwd);
    this.env = {};
    for (const name in command.env) {
      const value = command.env[name];
      this.env[name] =
        typeof value === 'string'
          ? prefixPaths(
              value,
              new Set(name === 'PWD' && isHere(value) ? [value] : [...declared, ...inherited]),
              root,
            )
          : value;
    }
    this.env = scope.files.observer.ground.environmentFor(this.#outsideWords, this.env);
    this.env[MARKER] = root;
    if (typeof this.routes[0] === 'object' && 'inherits' in this.routes[0]) {
      disk.writeFileSync(`${root}.stdin`, '\n');
      this.#stdin = disk.openSync(`${root}.stdin`, 'r');
    }
  }

  /** What the program is really given. Its stderr is always read, since it tells how the program failed. */
  get stdio(): ('pipe' | 'ignore' | number)[] {
    return this.routes.map((route, index) => {
      if (typeof route === 'string') return index === 2 ? 'pipe' : route;
      if ('fd' in route) return route.fd;
      return index === 0 ? (this.#stdin ?? 'ignore') : 'pipe';
    });
  }

  /** Whether the run leaves no trace outside the mirror, so that it can be repeated. */
  get isRepeatable(): boolean {
    return !this.routes.some((route) => typeof route === 'object' && 'fd' in route);
  }

  /** The program's output with the real names in place of the private ones. */
  restoreNames(output: Buffer): Buffer {
    if (!output.includes(this.mirror.root)) return output;
    if (output.includes(MARKER)) abandon('starts a program that prints its environment');
    return Buffer.from(output.toString('latin1').replaceAll(`${this.mirror.root}/`, '/'), 'latin1');
  }

  /** Gives up if restored output still shows that the program did not run in the real directory. */
  checkOutput(output: Buffer): void {
    if (output.includes(this.mirror.root)) abandon('starts a program that prints its private directory');
  }

  /** Prints what the program wrote to stream `index`, if that is one of ours. */
  forward(index: number, output: Buffer): void {
    const route = this.routes[index];
    if (typeof route === 'string' || !('inherits' in route) || route.inherits === 0 || output.length === 0)
      return;
    if (process.getBuiltinModule('node:tty').isatty(route.inherits))
      abandon('starts a program that prints to the terminal');
    const other = this.routes[3 - index];
    if (
      this.#printedFrom.add(index).size > 1 &&
      typeof other === 'object' &&
      'inherits' in other &&
      isSameFile(route.inherits, other.inherits)
    ) {
      abandon('starts a program whose stdout and stderr go to one place');
    }
    writeStandardStream(route.inherits, output);
  }

  /** Whether the mirror had all that the program reached for. If not, the next one will have more. */
  wasSufficient(): boolean {
    const unmet = unmetNeeds(this.mirror);
    for (const [path, need] of unmet) {
      if (this.#needs.size < MAX_LEARNED_PATHS) learned.set(this.#program, this.#needs.set(path, need));
    }
    return unmet.size === 0;
  }

  /** Takes over what the program did to files, unless its end suggests that the real run would differ. */
  accept(status: number | null, stderr: Buffer): void {
    if (status === null) abandon('starts a program that does not come to its end');
    if ((status !== 0 && stderr.length > 0) || stderr.includes('/dev/std'))
      abandon('starts a program that reports an error');
    if (this.#stdin !== undefined && disk.readSync(this.#stdin, Buffer.alloc(1)) === 0)
      abandon('starts a program that reads stdin');
    if (findPrograms(this.mirror.root).size > 0) abandon('starts a program that leaves another running');
    for (const route of this.routes) {
      const file =
        typeof route === 'object' && 'fd' in route ? this.#scope.descriptors.get(route.fd).copy : undefined;
      if (file && contentIncludes([{ file, size: disk.lstatSync(file).size }], this.mirror.root)) {
        abandon('starts a program that prints its private directory');
      }
    }
    harvest(this.mirror);
    this.#scope.files.programs.push({ words: this.#outsideWords, searchPath: this.env.PATH ?? '', status });
    this.#isAccepted = true;
  }

  dispose(): void {
    if (this.#stdin !== undefined) disk.closeSync(this.#stdin);
    if (!this.#isAccepted) stopPrograms(this.mirror.root);
    removeFolder(this.mirror.root);
  }
}
