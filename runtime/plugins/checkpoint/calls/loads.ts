// What a worker has loaded: the modules of packages, and the files that they and `@local` variables have read for later.
// Any call with packages may rest on all of it.

import fs from 'node:fs';
import Module from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import type { Gate } from '../../../effects/files/calls/patch.js';
import { isWithin } from '../../../effects/files/store/disk.js';
import { answerOfLoad, type Load, type LoadLists } from './load-lists.js';
import { INSTALLED } from './packages.js';

/** As seen from the bundle that this module is part of. */
const OWN_CODE = fileURLToPath(new URL('../../..', import.meta.url)).slice(0, -1);
const SYSTEM_PATH = /^\/(proc|sys|dev)\//;
const TAKES_CONTENTS = /^(readFile|open|openAsBlob|readdir|opendir)$/;

/** For Node 20, whose hooks run on a thread of their own. */
const HOOKS = `
  let port;
  export const initialize = (data) => void (port = data);
  export async function resolve(specifier, context, next) {
    let found;
    try {
      return (found = await next(specifier, context));
    } finally {
      port.postMessage([specifier, context.parentURL, found?.url]);
    }
  }`;

type SeenImport = [specifier: string, parent: string | undefined, url: string | undefined];

export interface LoadHost {
  bypassingView<Result>(action: () => Result): Result;
  isBypassing(): boolean;
  isInTask(): boolean;
  setGate(gate: Gate): void;
}

export class Loads {
  /** The files outside installed packages that calls have loaded, with their digests. The program may write these. */
  readonly late = new Map<string, string>();
  readonly #lists: Pick<LoadLists, 'add'>;
  readonly #host: LoadHost;
  readonly #taskModule: string;
  readonly #seen = new Set<string>();
  /** The folders of linked packages. */
  readonly #linked = new Set<string>();
  #news: [Load, answer: unknown][] = [];
  #list: string | undefined;
  #imports: MessagePort | undefined;

  /** It must be made before the tasks' packages load. */
  constructor(lists: Pick<LoadLists, 'add'>, host: LoadHost, taskModule: string) {
    this.#lists = lists;
    this.#host = host;
    this.#taskModule = fileURLToPath(taskModule);
    host.setGate({
      translate: (path) => path,
      forLoader: (args) => (this.#noteRead('stat', args[0]), args),
      read: (name, args, _, real) => (this.#noteRead(name, args[0], args[1]), real(args)),
    });
    this.#watchRequire();
    this.#watchImports();
  }

  /** To be called at the end of loading, and after each call. */
  hearImports(isLate: boolean): void {
    for (let heard; this.#imports && (heard = receiveMessageOnPort(this.#imports));)
      this.#noteImport(heard.message as SeenImport, isLate);
  }

  /** A package may keep what a call has read of its own files. */
  noteCallRead(path: string): void {
    if (INSTALLED.test(path) || [...this.#linked].some((folder) => isWithin(path, folder)))
      this.note(['content', path]);
  }

  note(load: Load): void {
    const key = load.join('\0');
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    this.#news.push([load, this.#host.bypassingView(() => answerOfLoad(load))]);
  }

  /** The name of the list of all that has been loaded so far. */
  save(): string {
    if (this.#news.length > 0 || this.#list === undefined)
      this.#list = this.#lists.add(this.#list, this.#news);
    this.#news = [];
    return this.#list;
  }

  /** A change to the task module counts through the fingerprint of each task, and one to our own code does not. */
  #counts(path: string): boolean {
    return !path.startsWith(this.#taskModule) && !isWithin(path, OWN_CODE) && !SYSTEM_PATH.test(path);
  }

  #noteRead(name: string, given: unknown, options?: unknown): void {
    if (typeof given !== 'string' && !(given instanceof URL) && !Buffer.isBuffer(given)) return;
    const path = resolve(given instanceof URL ? fileURLToPath(given) : given.toString());
    if (!this.#counts(path)) return;
    if (name === 'glob' || (options as { recursive?: unknown } | undefined)?.recursive)
      this.note(name === 'glob' ? ['unknown'] : ['tree', path]);
    else this.note([TAKES_CONTENTS.test(name) ? 'content' : 'kind', path]);
  }

  #noteModule(file: string, isLate: boolean): void {
    if (!this.#counts(file)) return;
    if (INSTALLED.test(file)) return this.note(['content', file]);
    this.#host.bypassingView(() => {
      if (!isLate) this.note(['content', file]);
      else if (!this.late.has(file)) this.late.set(file, String(answerOfLoad(['content', file])));
      let folder = dirname(file);
      while (folder !== dirname(folder) && !fs.existsSync(join(folder, 'package.json')))
        folder = dirname(folder);
      if (!isWithin(process.cwd(), folder)) this.#linked.add(folder);
    });
  }

  #noteImport([specifier, parent, url]: SeenImport, isLate: boolean): void {
    if (url?.startsWith('file:')) this.#noteModule(fileURLToPath(url), isLate);
    const isPlain = url !== undefined && (/^(\.|\/|\w+:)/.test(specifier) || !url.startsWith('file:'));
    if (!isPlain && parent?.startsWith('file:') && this.#counts(fileURLToPath(parent)))
      this.note(['import', specifier, new URL('.', parent).href]);
  }

  #watchRequire(): void {
    const loader = Module as unknown as { _resolveFilename: (...args: unknown[]) => string };
    const original = loader._resolveFilename;
    const note = (request: string, parent: string | undefined, file: string | undefined): void => {
      if (Module.isBuiltin(request) || this.#host.isBypassing()) return;
      if (parent && this.#counts(parent)) this.note(['require', request, `${dirname(parent)}/`]);
      if (file) this.#noteModule(file, this.#host.isInTask());
    };
    loader._resolveFilename = function (this: unknown, ...args: unknown[]): string {
      let file: string | undefined;
      try {
        return (file = original.apply(this, args));
      } finally {
        note(String(args[0]), (args[1] as NodeJS.Module | undefined)?.filename, file);
      }
    };
  }

  #watchImports(): void {
    if (!('registerHooks' in Module)) {
      const { port1, port2 } = new MessageChannel();
      this.#imports = port1;
      const url = `data:text/javascript,${encodeURIComponent(HOOKS)}`;
      return (Module as { register: typeof import('node:module').register }).register(url, {
        data: port2,
        transferList: [port2],
      });
    }
    type Context = { parentURL?: string; conditions: Iterable<string> };
    const hook = (
      specifier: string,
      context: Context,
      next: (...args: unknown[]) => { url: string },
    ): object => {
      let found: { url: string } | undefined;
      try {
        return (found = next(specifier, context));
      } finally {
        if (![...context.conditions].includes('require'))
          this.#noteImport([specifier, context.parentURL, found?.url], this.#host.isInTask());
      }
    };
    (Module.registerHooks as (hooks: object) => void)({ resolve: hook });
  }
}
