import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { bypassingView, isBypassing, isWithin, lstatIfPresent } from '../../../effects/files/store/disk.js';
import { type HookedCall, listenTo, listenToFiles } from '../../../effects/files/hook.js';
import type { Declared } from '../../../effects/files/types.js';
import {
  CHANGES,
  descriptorOf,
  descriptors,
  effectOfFlags,
  locate,
  READS,
  tree,
  wholeTree,
  type UndoChange,
} from './changes.js';
import { STDIN, type InputLog } from './inputs.js';
import type { UndoLog } from './log.js';
import { watchPrograms, type ProgramStart } from './programs.js';

/** As seen from the bundle that this module is part of. */
const OWN_CODE = new URL('../../..', import.meta.url);
const HANDLE_METHODS = ['writeFile', 'appendFile', 'write', 'writev', 'truncate', 'chmod', 'utimes', 'close'];

const isLogged = (name: string): boolean =>
  name === 'close' || Object.hasOwn(CHANGES, name) || Object.hasOwn(READS, name);

/** Puts the log round each change that this thread makes through `node:fs`, as retirement does too, and notes what it reads. */
export class Watch {
  /** What the last task to run in place has declared, which a program that it starts may use. */
  declared: readonly Declared[] = [];
  readonly #log: UndoLog;
  readonly #inputs: InputLog;
  readonly #checkpoint: string;
  #isOver = false;
  /** The starts of the paths of our staging, of the compiler's cache and of our own code. */
  readonly #own = [
    ...locate(tmpdir()).flatMap((folder) =>
      [process.pid, 'cache'].map((name) => join(folder, `superscalar-${name}-`)),
    ),
    ...[process.env.SUPERSCALAR_CACHE_DIR || undefined, OWN_CODE].flatMap((folder) =>
      locate(folder).map((path) => path + sep),
    ),
  ];

  constructor(log: UndoLog, inputs: InputLog, checkpoint: string) {
    this.#log = log;
    this.#inputs = inputs;
    this.#checkpoint = checkpoint;
    listenToFiles(isLogged, (call, proceed) => this.#surround(call, call.args, proceed));
    watchPrograms((describe) => bypassingView(() => this.#beginProgram(describe)));
    this.#watchStdin();
  }

  /** The run will not be undone or resumed, so nothing more need be noted. */
  end(): void {
    this.#isOver = true;
    this.#log.close();
  }

  /** Importing `node:process` takes the stream too, so only a read of it counts. */
  #watchStdin(): void {
    const get = Reflect.getOwnPropertyDescriptor(process, 'stdin')!.get as () => NodeJS.ReadStream;
    let stream: NodeJS.ReadStream | undefined;
    const watch = (stdin: NodeJS.ReadStream): NodeJS.ReadStream => {
      const read = stdin._read.bind(stdin);
      stdin._read = (size) => (this.#noteReads(() => [STDIN]), read(size));
      return stdin;
    };
    if (get) Object.defineProperty(process, 'stdin', { get: () => (stream ??= watch(get.call(process))) });
  }

  /** The files that the program adds to a declared folder are known only afterwards. */
  #beginProgram(describe: () => ProgramStart): () => void {
    const { declared } = this;
    this.#inputs.noteProgram();
    const outputs = declared.filter(({ direction }) => direction !== 'in');
    const find = (): UndoChange[] =>
      this.#changesOf(() => outputs.flatMap(({ path }) => locate(path)).flatMap((path) => tree(path, path)));
    const { named, outputs: streams } = attempt(describe) ?? { named: [], outputs: [] };
    for (const { path, direction } of declared)
      if (direction !== 'out') this.#noteReads(() => wholeTree([path]));
    const before = new Map([...this.#changesOf(() => [...streams]), ...find()]);
    before.forEach((effect, path) => this.#log.begin(path, effect));
    return () =>
      bypassingView(() => {
        const made = find().filter(([path]) => !before.has(path));
        for (const [path] of made) this.#log.begin(path, 'made');
        for (const [path] of [...before, ...made]) this.#log.end(path);
        // Only now, so that the files that it has written do not count.
        this.#noteReads(() => named.filter((path) => lstatIfPresent(path)?.isFile()));
      });
  }

  /** `operands` are the arguments, after the handle if it is a method of one. */
  #surround({ name, form, args }: HookedCall, operands: unknown[], proceed: () => unknown): unknown {
    if (isBypassing() || this.#isOver) return proceed();
    const end = bypassingView(() => this.#begin(name, operands));
    const callback = form === 'callback' && args.findLast((arg) => arg !== undefined);
    if (typeof callback === 'function') {
      args[args.lastIndexOf(callback)] = (...outcome: unknown[]): unknown => (
        end(outcome[1]),
        callback(...outcome)
      );
    }
    let result: unknown;
    try {
      // Only a synchronous function's own calls are known to lie within its change.
      result = form === 'sync' ? bypassingView(proceed) : proceed();
    } catch (error) {
      end();
      throw error;
    }
    if (result instanceof Promise) {
      return result.then(
        (value: unknown) => (end(value), value),
        (error: unknown) => (end(), Promise.reject(error as Error)),
      );
    }
    if (typeof callback !== 'function') end(result);
    return result;
  }

  #begin(name: string, args: unknown[]): (result?: unknown) => void {
    if (name === 'close') descriptors.delete(descriptorOf(args[0]) ?? -1);
    this.#noteReads(() => READS[name]?.(args) ?? []);
    const changes = this.#changesOf(() => CHANGES[name]?.(args) ?? []);
    for (const [path, effect] of changes) this.#log.begin(path, effect);
    return (result) =>
      bypassingView(() => {
        for (const [path] of changes) this.#log.end(path);
        if (name === 'rename') followRename(changes);
        if (result !== undefined) this.#noteResult(name, args, changes, result);
      });
  }

  #noteResult(name: string, args: unknown[], changes: readonly UndoChange[], result: unknown): void {
    if (name === 'open') {
      const fd = descriptorOf(result)!;
      if (changes.length === 0) return void descriptors.delete(fd);
      descriptors.set(fd, [changes[0][0], effectOfFlags(args[1])!]);
      if (typeof result === 'object')
        for (const method of HANDLE_METHODS)
          listenTo(result!, method, 'promise', (call, proceed) =>
            this.#surround(call, [result, ...call.args], proceed),
          );
    } else if (name === 'mkdtemp') {
      for (const [path, effect] of this.#changesOf(() => locate(result).map((made) => [made, 'made']))) {
        this.#log.begin(path, effect);
        this.#log.end(path);
      }
    }
  }

  #noteReads(find: () => string[]): void {
    bypassingView(() => {
      for (const path of attempt(find) ?? []) if (this.#isUsers(path)) this.#inputs.note(path);
    });
  }

  #changesOf(find: () => UndoChange[]): UndoChange[] {
    return (attempt(find) ?? []).filter(([path]) => this.#isUsers(path));
  }

  #isUsers(path: string): boolean {
    return !isWithin(path, this.#checkpoint) && !this.#own.some((own) => path.startsWith(own));
  }
}

function attempt<Result>(find: () => Result): Result | undefined {
  try {
    return find();
  } catch {
    return undefined; // The function itself will refuse such a path, in its own words.
  }
}

/** A file may be written through a descriptor after it has moved. `changes` has the old paths, then the new. */
function followRename(changes: readonly UndoChange[]): void {
  for (const [fd, [path]] of descriptors) {
    const index = changes.findIndex(([changed]) => changed === path);
    const moved = changes[index + changes.length / 2];
    if (index >= 0 && moved && !lstatIfPresent(path)) descriptors.set(fd, moved);
  }
}
