import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { ExecutionContext } from 'ava';
import { takeAbandonment } from '../../../runtime/effects/io/abandon.js';
import { permitOutsideEffects } from '../../../runtime/effects/io/turn.js';
import { patchChildProcesses } from '../../../runtime/effects/sandbox/patch.js';
import { commit, removeStaging, stillHolds } from '../../../runtime/effects/files/retire.js';
import {
  beginTransaction,
  bypassingView,
  type Declared,
  endTransaction,
  type FileRecord,
  type Inherited,
  installFileView,
} from '../../../runtime/effects/files/view.js';

/** Runs code as the main thread would, although this thread has the view. */
export const really = bypassingView;

// The loader tidies its cache in the background, which must not be taken for the work of a task.
do await setImmediate();
while (process.getActiveResourcesInfo().some((resource) => /^(FS|Close)Req/.test(resource)));

let printed: string[] = [];
installFileView({ writeStandardStream: (fd, data) => printed.push(`${fd}:${Buffer.from(data).toString()}`) });
patchChildProcesses();

export interface Run<Value> {
  value?: Value;
  error?: unknown;
  abandoned: string | undefined;
  record: FileRecord | undefined;
  printed: string[];
}

export interface Setting {
  declared?: Declared[];
  inherited?: Inherited;
  /** As in its turn, or with `@unordered`. */
  mayActOutside?: boolean;
}

export const input = (path: string, kind: Declared['kind'] = 'path'): Declared => ({
  path,
  direction: 'in',
  kind,
});
export const output = (path: string, kind: Declared['kind'] = 'path'): Declared => ({
  path,
  direction: 'out',
  kind,
});

/** Everything beneath `folder`, with modes, contents and link targets. */
export function snapshot(folder: string): Record<string, string> {
  const describe = (path: string): [string, string][] => {
    const stats = fs.lstatSync(join(folder, path));
    const mode = stats.mode.toString(8);
    if (stats.isSymbolicLink()) return [[path, `-> ${fs.readlinkSync(join(folder, path))}`]];
    if (stats.isFile()) return [[path, `${mode} ${fs.readFileSync(join(folder, path), 'latin1')}`]];
    return [
      [path, mode],
      ...fs.readdirSync(join(folder, path)).flatMap((name) => describe(join(path, name))),
    ];
  };
  return really(() => Object.fromEntries(describe('.')));
}

/** A working directory, which becomes the current one, and a staging root. */
export class Workspace {
  readonly base = really(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-test-'))));
  readonly cwd = join(this.base, 'work');
  readonly root = join(this.base, 'staging');
  #folders = 0;

  constructor(t: ExecutionContext, files: Record<string, string> = {}) {
    this.reset(files);
    t.teardown(() => {
      process.chdir(tmpdir());
      removeStaging(this.root);
      really(() => fs.rmSync(this.base, { recursive: true }));
    });
  }

  reset(files: Record<string, string> = {}): void {
    really(() => {
      fs.rmSync(this.cwd, { recursive: true, force: true });
      fs.mkdirSync(this.cwd);
      process.chdir(this.cwd);
      for (const [path, text] of Object.entries(files)) this.write(path, text);
    });
  }

  write(path: string, text: string): void {
    really(() => {
      fs.mkdirSync(join(path, '..'), { recursive: true });
      fs.writeFileSync(path, text);
    });
  }

  read(path: string): string {
    return really(() => fs.readFileSync(path, 'utf8'));
  }

  newFolder(): string {
    return join(this.root, String(this.#folders++));
  }

  ahead<Value>(task: () => Value, setting: Setting = {}): Run<Value> {
    try {
      this.#begin(setting);
      return this.#end({ value: task() });
    } catch (error) {
      return this.#end({ error });
    }
  }

  async aheadAsync<Value>(task: () => Promise<Value>, setting: Setting = {}): Promise<Run<Value>> {
    try {
      this.#begin(setting);
      return this.#end({ value: await task() });
    } catch (error) {
      return this.#end({ error });
    }
  }

  /** Commits a run if it holds, and says whether it did. */
  retire({ record, abandoned }: Run<unknown>): boolean {
    if (abandoned !== undefined || (record && !stillHolds(record))) return false;
    if (record) commit(record);
    return true;
  }

  #begin({ declared = [], inherited, mayActOutside = false }: Setting): void {
    permitOutsideEffects(mayActOutside);
    printed = [];
    beginTransaction({
      folder: this.newFolder(),
      cwd: this.cwd,
      declared,
      inherited: structuredClone(inherited),
    });
  }

  #end<Value>(outcome: { value?: Value; error?: unknown }): Run<Value> {
    const record = structuredClone(endTransaction());
    return { ...outcome, record, abandoned: takeAbandonment(), printed };
  }
}
