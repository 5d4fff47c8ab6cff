import fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { currentScope, type Scope } from '../../../effects/files/calls/scope.js';
import { copyFrom } from '../../../effects/files/copies.js';
import { prefixPaths, wordsOf } from '../../../effects/sandbox/words.js';
import { contentIncludes, INLINE_BYTES } from '../../../effects/files/store/content.js';
import { codeOf, isWithin } from '../../../effects/files/store/disk.js';
import type { LowerLayer } from '../../../effects/files/store/lower-layer.js';
import { childOf, resolvePath } from '../../../effects/files/store/resolve.js';
import { removeFolder } from '../../../effects/files/store/staging.js';
import { abandon } from '../../../effects/io/abandon.js';
import type { ProgramEnding } from '../../../effects/sandbox/launcher.js';
import type { Needs, Relocated, Remote } from '../../../workflows/remote.js';
import { Replica } from './replica.js';

const MOST_STARTS = 8;
const SCRIPT_BYTES = 64 << 10;
const MOST_KNOWN_PATHS = 10_000;
const PATH_IN_TEXT = /(?<![\w./})*~-])(?:\/[\w.+-]+){2,}/g;
const VARIABLE_IN_TEXT = /\$\{?([A-Za-z_]\w*)/g;

function scope(): Scope {
  return currentScope()!;
}

function lower(): LowerLayer {
  return scope().files.observer.lower;
}

/** Runs the jobs of workflows on one thread of a remote worker. All that they get and give goes through the view. */
export class WorkflowHost implements Remote {
  /** The variables in which jobs have the worker's own folders. */
  readonly #own = { PATH: process.env.PATH ?? '/usr/bin:/bin', HOME: homedir(), TMPDIR: tmpdir() };
  readonly #installed = new Map<string, boolean>();
  /** The paths in commands that the replica has. */
  readonly #admitted = new Set<string>();
  #folder: string | undefined;
  #replica: Replica | undefined;
  #home = '';

  get folder(): string {
    // Beside the calls' folders, so that files can be moved there.
    return (this.#folder ??= fs.mkdtempSync(`${dirname(dirname(scope().files.staging.newPath()))}/jobs-`));
  }

  has(path: string): boolean {
    try {
      return lower().kind(path) !== 'absent';
    } catch (error) {
      if (error instanceof Error) return false; // It is too long for a path.
      throw error;
    }
  }

  fetch(path: string, to: string): boolean {
    const tree = { linkTarget: (step: string) => lower().ask('link', step) as string, enter() {} };
    const copy = (spell: () => string): boolean => {
      try {
        copyFrom(lower(), spell(), to);
        return true;
      } catch (error) {
        // Only the master's answers are errors without a code.
        if (!(error instanceof Error) || codeOf(error)) throw error;
        return false;
      }
    };
    return copy(() => path) || copy(() => resolvePath(tree, '/', path, true));
  }

  deliver(from: string, spelling: string): string {
    return scope().guarded(() => {
      const path = scope().target(spelling);
      // A checkpoint must be able to replay the writing of a file that is still there.
      if (fs.lstatSync(from).isDirectory() && scope().files.kind(path) !== 'absent')
        abandon(`finds ${path} taken`);
      this.#move(from, path);
      return path;
    });
  }

  run(needs: Needs, start: (job: Relocated) => ProgramEnding): ProgramEnding {
    this.#home = resolve(needs.home);
    const replica = (this.#replica ??= new Replica(`${this.folder}/master`, lower, (path) =>
      this.#isInstalled(path),
    ));
    const job = this.#relocate(needs, replica);
    for (let starts = 1; ; starts++) {
      const ending = start(job);
      const missed = this.#updating(() => {
        const changed = replica.findChange();
        if (changed !== undefined) abandon(`starts a program that changes ${changed}`);
        return replica.addMissed();
      });
      if (missed === undefined) return ending;
      if (starts === MOST_STARTS)
        abandon(`starts a program that keeps needing more files, such as ${missed}`);
    }
  }

  inspect(file: string): void {
    const stats = fs.lstatSync(file);
    const root = this.#replica?.root;
    if (root === undefined || stats.isDirectory()) return;
    if (
      stats.isFile()
        ? contentIncludes([{ file, size: stats.size }], root)
        : fs.readlinkSync(file).includes(root)
    )
      abandon('starts a program that shows where its files lie on the worker');
  }

  leaveToMaster(reason: string): never {
    return abandon(reason);
  }

  #move(from: string, path: string): void {
    const { files } = scope();
    const { staging } = files;
    const stats = fs.lstatSync(from);
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) {
      files.makeDirectory(path, mode);
      // Hidden names go last, so that a receipt is written after what it vouches for.
      for (const name of fs.readdirSync(from).sort().reverse())
        this.#move(`${from}/${name}`, childOf(path, name));
      return fs.rmdirSync(from);
    }
    if (!stats.isFile() && !stats.isSymbolicLink()) abandon('starts a program that makes a special file');
    this.inspect(from);
    if (stats.isSymbolicLink()) {
      files.makeLink(path, fs.readlinkSync(from));
      return fs.unlinkSync(from);
    }
    const { size, nlink } = stats;
    const file = staging.newPath();
    fs.renameSync(from, file);
    // Another name for it could be used to change it.
    const piece =
      size > INLINE_BYTES && nlink === 1 ? staging.adopt(file, size) : staging.keep([{ file, size }]);
    files.write(path, [piece], 'write', mode);
    if ((mode & staging.currentUmask()) !== 0) files.changeMode(path, mode);
  }

  /** The replica is thrown away if `action` is cut short. */
  #updating<Result>(action: () => Result): Result {
    const replica = this.#replica!;
    try {
      return scope().guarded(action);
    } catch (error) {
      removeFolder(replica.root);
      this.#replica = undefined;
      this.#admitted.clear();
      throw error;
    }
  }

  #relocate({ command, env = {}, paths, texts = [] }: Needs, replica: Replica): Relocated {
    const { program, exec, args } = command;
    const given = [...args, ...Object.values(env)];
    const words = wordsOf(given) ?? abandon('starts a program with too many arguments');
    const isMasters = (word: string): boolean => word.startsWith('/') && !this.#isInstalled(word);
    const candidates = [program, ...words].filter(isMasters);
    // Text with spaces is either one path or several words.
    const spaced = candidates.filter(
      (word) => /\s/.test(word) && (this.#admitted.has(word) || this.has(word)),
    );
    const isPart = (word: string): boolean =>
      /\s/.test(word) || spaced.some((path) => path.startsWith(`${word} `));
    const named = new Set([...spaced, ...candidates.filter((word) => !isPart(word))]);

    if (given.some((text) => /(^|[\s=:"'])(~|\$\{?HOME\}?)\//.test(text)))
      abandon('starts a program that names the home directory');
    for (const text of [...given, ...texts]) this.#refuseVariables(text);
    for (const text of texts) this.#refusePaths(text);
    for (const path of named) this.#admit(path, replica);
    const lent = paths.filter(isMasters);
    this.#updating(() => lent.forEach((path) => replica.addWhole(path)));

    const relocate = (text: string): string => prefixPaths(text, named, replica.root);
    const variables = Object.entries(env).map(([name, text]) => [name, relocate(text)] as const);
    return {
      command: { program: relocate(program), exec: relocate(exec), args: args.map(relocate) },
      env: { ...this.#own, PATH: this.#searchPath(), ...Object.fromEntries(variables) },
      paths: paths.map((path) => (lent.includes(path) ? replica.root + path : path)),
    };
  }

  /** The master's comes first, as for any task's programs. */
  #searchPath(): string {
    const masters = (process.env.PATH ?? '').split(':');
    const installed = masters.filter((folder) => folder.startsWith('/') && !isWithin(folder, this.#home));
    return [...installed, this.#own.PATH].join(':');
  }

  /** What a command names must be there already, or else the job means to make it. */
  #admit(path: string, replica: Replica): void {
    if (this.#admitted.has(path)) return;
    const isOurs = isWithin(resolve(path), this.#home);
    if (!this.has(path)) abandon(`starts a program that names ${path}, which is not there yet`);
    const isFolder = lower().kind(`${path}/`) === 'dir';
    if (isFolder && !isOurs) abandon(`starts a program that names the folder ${path}`);
    const isWhole = isFolder && resolve(path) !== this.#home;
    this.#updating(() => (isWhole ? replica.addWhole(path) : replica.addWithSiblings(path)));
    const stats = fs.statSync(replica.root + path, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= SCRIPT_BYTES) {
      const text = fs.readFileSync(replica.root + path, 'utf8');
      this.#refusePaths(text);
      this.#refuseVariables(text);
    }
    this.#admitted.add(path);
  }

  #refusePaths(text: string): void {
    if (text.includes(`${this.#home}/`))
      abandon(`hands a program the absolute path ${this.#home} inside a file`);
    for (const [path] of text.matchAll(PATH_IN_TEXT)) {
      if (!this.#isInstalled(path) && this.has(path))
        abandon(`hands a program the absolute path ${path} inside a file`);
    }
  }

  #refuseVariables(text: string): void {
    for (const [, name] of text.matchAll(VARIABLE_IN_TEXT)) {
      const value = name === 'PWD' || Object.hasOwn(this.#own, name) ? undefined : process.env[name];
      if (value?.startsWith('/') && !this.#isInstalled(value))
        abandon(`starts a program that uses $${name}, which is a path on the master`);
    }
  }

  #isInstalled(path: string): boolean {
    if (isWithin(resolve(path), this.#home)) return false;
    if (this.#installed.size === MOST_KNOWN_PATHS) this.#installed.clear();
    if (!this.#installed.has(path))
      this.#installed.set(
        path,
        scope().guarded(() => lower().isInstalled(path)),
      );
    return this.#installed.get(path)!;
  }
}
