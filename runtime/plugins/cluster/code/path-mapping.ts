import { register, syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import workerThreads, { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { setGate } from '../../../effects/files/calls/patch.js';
import { ABANDONED, abandon, markAbandoned, takeAbandonment } from '../../../effects/io/abandon.js';
import { currentContext, enterContext } from '../../../effects/io/context.js';
import { type Prepared, WorkerApi } from '../../../worker/api.js';
import { messageOf } from '../problem.js';
import { callersOf } from './callers.js';
import { InstalledCode, type Miss } from './copy.js';
import type { HookData } from './import-hooks.js';
import { MAP_META, META_PREFIX } from './meta.js';
import { foldersUp, OWN_CODE } from './paths.js';
import { LoadTimeReads } from './reads.js';
import { mapRequire, isOwn } from './require.js';

const HOOKS = join(OWN_CODE, 'runtime', 'plugins', 'cluster', 'code', 'import-hooks.js');
const FRAMES_SEARCHED = 50;

type Task = (inputs: unknown[]) => Prepared;

/** A worker's API for code that lies under `root`, and must seem to lie where it does on the master. */
export class PathMappedApi extends WorkerApi {
  readonly root: string;
  override readonly tasks = new Proxy<Task[]>([], {
    set: (tasks, id, task: Task) => Reflect.set(tasks, id, this.#checked(Number(id), task)),
  });
  readonly #copy: InstalledCode;
  readonly #traces: Buffer[];
  /** Why a package cannot be trusted on this thread. It may have caught the failure, and kept what it concluded. */
  readonly #invalid = new Map<string, string>();
  /** The modules whose first line has `META_PREFIX`. */
  readonly #shifted = new Set<string>();
  #misses: MessagePort | undefined;
  #isInCall = false;

  /** Made after the thread's guards, and before the task module loads. */
  constructor(root: string) {
    super();
    this.root = root;
    this.#copy = new InstalledCode(root);
    const spellings = new Set([root, this.#copy.root, pathToFileURL(this.#copy.root).pathname]);
    this.#traces = [...spellings].flatMap((text) =>
      (['latin1', 'utf8', 'utf16le'] as const).map((encoding) => Buffer.from(text, encoding)),
    );
    const miss = (missed: Miss): never => {
      this.#invalidate(missed);
      throw ABANDONED;
    };
    enterContext({ ...currentContext(), cwd: this.#copy.plan.cwd });
    setGate(new LoadTimeReads(this.#copy, miss));
    mapRequire(this.#copy, miss);
    this.#mapImports();
    this.#mapStacks();
    this.#guardOtherLoaders(miss);
  }

  /** Whether the bytes show where the code really lies. */
  override betrays(bytes: Uint8Array): boolean {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return this.#traces.some((trace) => buffer.includes(trace));
  }

  override module(url: URL): object {
    return super.module(new URL(this.#copy.mapPaths(url.href)));
  }

  /** This ends every call, before it is asked whether the call was abandoned. */
  override keepLocals(): void {
    super.keepLocals();
    this.#hearMisses();
    this.#isInCall = false;
  }

  /** For the task module's preamble. A package that cannot be loaded stops only the tasks that use it. */
  tryRequire(specifier: string, load: () => unknown): unknown {
    try {
      return load();
    } catch (error) {
      return this.#standInFor(specifier, error);
    }
  }

  async tryImport(specifier: string, load: () => Promise<unknown>): Promise<unknown> {
    try {
      return await load();
    } catch (error) {
      return this.#standInFor(specifier, error);
    } finally {
      this.#hearMisses();
    }
  }

  #standInFor(specifier: string, error: unknown): unknown {
    this.#hearMisses();
    const why = takeAbandonment() ?? this.#copy.mapPaths(messageOf(error));
    const reason = `needs a package that cannot be loaded on a worker (${why})`;
    for (const name of [specifier, ...(this.#copy.plan.entries[specifier] ?? [])])
      this.#invalid.set(name, reason);
    // The declarations of other tasks may still take names from it, or extend them.
    const use = (): object => (this.#isInCall ? abandon(reason) : standIn);
    const standIn: object = new Proxy(function () {}, {
      get: (_, key) => (key === 'then' && !this.#isInCall ? undefined : use()),
      apply: use,
      construct: use,
    });
    return standIn;
  }

  #checked(id: number, task: Task): Task {
    const needs = this.#copy.plan.needs[id];
    return (inputs) => {
      const invalid = this.#invalid.size > 0 ? needs.find((name) => this.#invalid.has(name)) : undefined;
      if (invalid !== undefined) abandon(this.#invalid.get(invalid)!);
      this.#isInCall = true;
      return task(inputs);
    };
  }

  /** Blames the nearest package on the stack, or all if there is no telling. */
  #invalidate({ reason, by }: Miss): void {
    markAbandoned(reason);
    const { taskModule, needs } = this.#copy.plan;
    const all = new Set(needs.flat());
    const suspects = by === undefined ? callersOf(callersOf, FRAMES_SEARCHED) : [by];
    const culprit = suspects
      .map((file) => this.#copy.there(file))
      .filter((file) => file.startsWith('/') && !file.startsWith(this.#copy.plan.own))
      .flatMap(foldersUp)
      .find((path) => path === taskModule || all.has(path) || this.#copy.plan.places.includes(path));
    for (const name of culprit === undefined ? all : [culprit])
      if (!this.#invalid.has(name)) this.#invalid.set(name, `uses a package that ${reason}`);
  }

  #hearMisses(): void {
    for (let heard; this.#misses && (heard = receiveMessageOnPort(this.#misses));)
      this.#invalidate(heard.message as Miss);
  }

  #mapImports(): void {
    Reflect.defineProperty(globalThis, Symbol.for(MAP_META), {
      value: (meta: ImportMeta) => {
        const resolve = meta.resolve.bind(meta);
        const url = this.#copy.mapPaths(meta.url);
        const filename = fileURLToPath(url);
        this.#shifted.add(url);
        Object.assign(meta, { url, filename, dirname: dirname(filename) });
        meta.resolve = (specifier) => this.#copy.mapPaths(resolve(specifier));
      },
    });
    if (!this.#copy.plan.imports) return;
    const { port1, port2 } = new MessageChannel();
    this.#misses = port1;
    const data: HookData = { root: this.root, port: port2 };
    register(pathToFileURL(HOOKS), { data, transferList: [port2] });
  }

  #mapStacks(): void {
    const prepare = Reflect.get(Error, 'prepareStackTrace') as (error: Error, sites: unknown) => string;
    const [ownUrl, mastersUrl] = [OWN_CODE, this.#copy.plan.own].map(
      (path) => `${pathToFileURL(path).href}/`,
    );
    Error.prepareStackTrace = (error, sites) =>
      this.#copy
        .mapPaths(prepare(error, sites).replaceAll(ownUrl, () => mastersUrl))
        .replace(/(file:\/\/\S+):1:(\d+)/g, (place, url: string, column: string) =>
          this.#shifted.has(url) ? `${url}:1:${Number(column) - META_PREFIX.length}` : place,
        );
  }

  #guardOtherLoaders(miss: (missed: Miss) => never): void {
    const dlopen = process.dlopen.bind(process);
    process.dlopen = (module, file, ...flags) => {
      const loaded = module as NodeJS.Module;
      if (loaded.filename === file && isOwn(this.#copy, loaded)) return dlopen(module, file, ...flags);
      try {
        dlopen(module, this.#copy.here(file), ...flags);
      } catch (error) {
        if (error === ABANDONED) throw error;
        const why = this.#copy.mapPaths(messageOf(error));
        miss({ reason: `has a native add-on that does not fit the worker (${why})`, by: undefined });
      }
    };
    // A new thread would have neither the file view nor the path mapping.
    workerThreads.Worker = new Proxy(workerThreads.Worker, {
      construct: () =>
        miss({ reason: 'starts a thread, which would not see the files of the master', by: undefined }),
    });
    syncBuiltinESMExports();
  }
}
