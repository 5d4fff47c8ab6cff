// Logs the accesses of a watched run. Retirement repeats those of each call on the main thread, so that one is enough.
import fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { builtFile } from '../../compiler/build/own-package.js';
import { type HookedCall, listenTo, listenToFiles } from '../../runtime/effects/files/hook.js';
import {
  isChange,
  type Operand,
  operandsOf,
  spellingOf,
  usesFiles,
} from '../../runtime/effects/files/operands.js';
import { bypassingView, isBypassing } from '../../runtime/effects/files/store/disk.js';
import { locate, wholeTree } from '../../runtime/plugins/checkpoint/undo/changes.js';
import { watchPrograms } from '../../runtime/plugins/checkpoint/undo/programs.js';
import { registryPath } from '../../runtime/plugins/warm/registry.js';
import { type Access, type Input, stateOf, writeAccess } from './accesses.js';

const PACKAGES = /[\\/]node_modules([\\/]|$)/;
const CHANGES_TREE = new Set(['rm', 'rmdir', 'rename', 'cp']);

export class AccessLogger {
  readonly #log: number;
  readonly #seen = new Set<string>();
  /** How the paths of our own files start. */
  readonly #own: string[] = [];

  /** `folder` is the watcher's own. */
  constructor(file: string, folder: string) {
    const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'superscalar');
    this.#log = fs.openSync(file, 'a');
    for (const own of [
      folder,
      registryPath(),
      builtFile(),
      cache,
      process.env.SUPERSCALAR_CACHE_DIR || cache,
    ])
      this.ignore(own);
    for (const name of [process.pid, 'cache']) this.#ignoreStart(join(tmpdir(), `superscalar-${name}-`));
  }

  ignore(folder: string): void {
    this.#ignoreStart(resolve(folder) + sep);
  }

  #ignoreStart(start: string): void {
    this.#own.push(start, ...bypassingView(() => locate(`${start}x`)).map((real) => real.slice(0, -1)));
  }

  #isOwn(path: string): boolean {
    return this.#own.some((own) => (path + sep).startsWith(own));
  }

  /** From now on, for all that this thread does. */
  listen(): void {
    listenToFiles(usesFiles, (call, proceed) => {
      if (isBypassing()) return proceed();
      this.#attempt(() => this.#noteCall(call));
      return proceed();
    });
    watchPrograms((describe) => {
      this.#noteUnseen();
      this.#attempt(() => describe().outputs.forEach(([real]) => this.#noteWrite('write', real)));
      // Only at its end, so that what it has written is not taken for a change.
      return () =>
        this.#attempt(() => {
          for (const path of describe().named) if (fs.existsSync(path)) this.#noteInput('look', path);
        });
    });
    listenTo(process, 'dlopen', 'sync', (_, proceed) => (this.#noteUnseen(), proceed()));
  }

  noteModule(file: string): void {
    if (!this.#isOwn(file)) this.#attempt(() => this.#noteInput('read', file));
  }

  /** Its folders count by their names, and `withFiles`, its files by their contents. */
  noteTree(root: string, withFiles: boolean): void {
    this.#attempt(() => {
      for (const path of wholeTree([root])) {
        if (fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) this.#noteInput('list', path);
        else if (withFiles) this.#noteInput('read', path);
      }
    });
  }

  /** A bad path is for the function itself to refuse. */
  #attempt(action: () => void): void {
    try {
      bypassingView(action);
    } catch {
      // Nothing is there to watch.
    }
  }

  #noteCall({ name, args }: HookedCall): void {
    const operands = operandsOf(name, args).flatMap((operand): (Operand & { path: string })[] => {
      const spelling = spellingOf(operand.given);
      return spelling === undefined ? [] : [{ ...operand, path: resolve(spelling) }];
    });
    // Retirement keeps copies of the files that it overwrites.
    if (operands.some(({ path }) => this.#isOwn(path))) return;
    const isRecursive = (args[1] as { recursive?: unknown } | null | undefined)?.recursive === true;
    for (const { path, use } of operands) {
      if (use === 'look' || use === 'read' || use === 'list') this.#noteInput(use, path);
      if (use === 'update' && name === 'open') this.#noteInput('read', path);
      if (name === 'mkdtemp') this.#noteUnseen();
      if (isChange({ use })) this.#noteWrite(CHANGES_TREE.has(name) ? 'tree' : 'write', path);
      if (name === 'cp' ? use === 'read' : use === 'list' && isRecursive) this.noteTree(path, name === 'cp');
    }
  }

  #noteInput(use: Input['use'], path: string): void {
    this.#note(use, path, (real) => ({ use, path, real, state: stateOf({ use, path }) }));
  }

  #noteWrite(use: 'write' | 'tree', path: string): void {
    this.#note(use, path, (real) => ({ use, real }));
  }

  #note(use: Access['use'], path: string, describe: (real: string) => Access): void {
    if (this.#seen.size === this.#seen.add(`${use} ${path}`).size || PACKAGES.test(path)) return;
    for (const real of locate(path)) writeAccess(this.#log, describe(real));
  }

  #noteUnseen(): void {
    if (this.#seen.size < this.#seen.add('unseen').size) writeAccess(this.#log, { use: 'unseen' });
  }
}
