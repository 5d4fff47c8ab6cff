import children from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bypassingView, isBypassing, isWithin, lstatIfPresent } from '../../files/store/disk.js';
import { CHANGES, descriptorOf, descriptors, effectOfFlags, locate, tree, type Change } from './changes.js';
import type { UndoLog } from './log.js';

type Callable = (this: unknown, ...args: unknown[]) => unknown;
type Form = 'sync' | 'callback' | 'promise';

const HANDLE_METHODS = ['writeFile', 'appendFile', 'write', 'writev', 'truncate', 'chmod', 'utimes', 'close'];

/** Puts the log round each change that this thread makes through `node:fs`. Retirement makes its changes so too. */
export class Watch {
  /** What the last task to run in place has declared as output, which a program that it starts may write. */
  programOutputs: readonly string[] = [];
  readonly #log: UndoLog;
  readonly #checkpoint: string;
  /** The starts of the paths of our staging and of the compiler's cache. */
  readonly #own = locate(tmpdir()).flatMap((folder) =>
    [process.pid, 'cache'].map((name) => join(folder, `superscalar-${name}-`)),
  );

  constructor(log: UndoLog, checkpoint: string) {
    this.#log = log;
    this.#checkpoint = checkpoint;
    for (const name of [...Object.keys(CHANGES), 'close']) {
      this.#wrap(fs, `${name}Sync`, 'sync');
      this.#wrap(fs, name, 'callback');
      this.#wrap(fs.promises, name, 'promise');
    }
    this.#wrapPrograms();
    syncBuiltinESMExports();
  }

  #wrapPrograms(): void {
    for (const name of ['spawnSync', 'execSync', 'execFileSync'] as const) {
      const original = children[name] as Callable;
      Reflect.set(children, name, (...args: unknown[]): unknown => {
        const end = this.#beginProgram();
        try {
          return original(...args);
        } finally {
          end();
        }
      });
    }
    const { prototype } = children.ChildProcess;
    const spawn = Reflect.get(prototype, 'spawn') as Callable;
    const begin = (): (() => void) => this.#beginProgram();
    Reflect.set(prototype, 'spawn', function (this: children.ChildProcess, ...args: unknown[]): unknown {
      this.once('close', begin());
      return spawn.apply(this, args);
    });
  }

  /** The files that the program adds to a declared folder are known only afterwards. */
  #beginProgram(): () => void {
    const outputs = this.programOutputs;
    const find = (): Change[] =>
      this.#changesOf(() => outputs.flatMap((path) => locate(path)).flatMap((path) => tree(path, path)));
    const before = new Map(bypassingView(find));
    bypassingView(() => before.forEach((effect, path) => this.#log.begin(path, effect)));
    return () =>
      bypassingView(() => {
        const made = find().filter(([path]) => !before.has(path));
        for (const [path] of made) this.#log.begin(path, 'made');
        for (const [path] of [...before, ...made]) this.#log.end(path);
      });
  }

  /** With `handle`, the owner is that handle, and its methods lack their first argument. */
  #wrap(owner: object, exported: string, form: Form, handle?: object): void {
    const original = Reflect.get(owner, exported) as Callable | undefined;
    if (original === undefined) return;
    const name = exported.replace(/Sync$/, '');
    const begin = (args: unknown[]): ((result?: unknown) => void) =>
      this.#begin(name, handle ? [handle, ...args] : args);

    function watched(this: unknown, ...args: unknown[]): unknown {
      if (isBypassing()) return original!.apply(this, args);
      const end = bypassingView(() => begin(args));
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
        result =
          form === 'sync' ? bypassingView(() => original!.apply(this, args)) : original!.apply(this, args);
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
    // The name and length, and what `promisify` needs to know.
    const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
    Object.defineProperty(owner, exported, {
      value: Object.defineProperties(watched, properties as PropertyDescriptorMap),
      writable: true,
      configurable: true,
    });
  }

  #begin(name: string, args: unknown[]): (result?: unknown) => void {
    if (name === 'close') descriptors.delete(descriptorOf(args[0]) ?? -1);
    const changes = this.#changesOf(() => CHANGES[name]?.(args) ?? []);
    for (const [path, effect] of changes) this.#log.begin(path, effect);
    return (result) =>
      bypassingView(() => {
        for (const [path] of changes) this.#log.end(path);
        if (name === 'rename') followRename(changes);
        if (result !== undefined) this.#noteResult(name, args, changes, result);
      });
  }

  #noteResult(name: string, args: unknown[], changes: readonly Change[], result: unknown): void {
    if (name === 'open') {
      const fd = descriptorOf(result)!;
      if (changes.length === 0) return void descriptors.delete(fd);
      descriptors.set(fd, [changes[0][0], effectOfFlags(args[1])!]);
      if (typeof result === 'object')
        for (const method of HANDLE_METHODS) this.#wrap(result!, method, 'promise', result!);
    } else if (name === 'mkdtemp') {
      for (const [path, effect] of this.#changesOf(() => locate(result).map((made) => [made, 'made']))) {
        this.#log.begin(path, effect);
        this.#log.end(path);
      }
    }
  }

  #changesOf(find: () => Change[]): Change[] {
    try {
      return find().filter(
        ([path]) => !isWithin(path, this.#checkpoint) && !this.#own.some((own) => path.startsWith(own)),
      );
    } catch {
      return []; // The function itself will refuse such a path, in its own words.
    }
  }
}

/** A file may be written through a descriptor after it has moved. `changes` has the old paths, then the new. */
function followRename(changes: readonly Change[]): void {
  for (const [fd, [path]] of descriptors) {
    const index = changes.findIndex(([changed]) => changed === path);
    const moved = changes[index + changes.length / 2];
    if (index >= 0 && moved && !lstatIfPresent(path)) descriptors.set(fd, moved);
  }
}
