import { fileURLToPath } from 'node:url';
import { Incomparable, type Inspector } from '../effects/packages/inspector.js';
import { hashOfText, type PlugInPlace } from '../values/plug-ins.js';

/** Each new one costs a cluster a new start, so later ones stay on the master. */
const MOST_SENT = 256;

/** The modules of the plug-ins that have been met. Remote workers need them beside the tasks' own code. */
export const plugInFiles = new Set<string>();

/** Finds the module that a function comes from. */
export class PlugInFinder {
  readonly #inspector: () => Inspector;
  readonly #files = new Map<string, string | undefined>();
  /** Asking takes a while, and a program may hand over thousands of closures that have one text. */
  readonly #withoutPlace = new Set<string>();
  readonly #counts = new Map<string, number>();

  constructor(inspector: () => Inspector) {
    this.#inspector = inspector;
  }

  readonly placeOf = (fn: object): PlugInPlace | undefined => {
    const hash = hashOfText(fn);
    const file = this.#withoutPlace.has(hash) ? undefined : this.#fileOf(fn);
    if (file === undefined) return void this.#withoutPlace.add(hash);
    if (plugInFiles.size < MOST_SENT) plugInFiles.add(file);
    const ordinal = this.#counts.get(file + hash) ?? 0;
    this.#counts.set(file + hash, ordinal + 1);
    // A module seldom holds so many. They are made as the program runs.
    if (ordinal >= 16) this.#withoutPlace.add(hash);
    return [file, hash, ordinal];
  };

  #fileOf(fn: object): string | undefined {
    try {
      const inspector = this.#inspector();
      try {
        const id = inspector.closuresOf([fn])[0]?.scriptId;
        if (id !== undefined && !this.#files.has(id)) this.#files.set(id, fileOfScript(inspector, id));
        return id && this.#files.get(id);
      } finally {
        inspector.release();
      }
    } catch (error) {
      if (error instanceof Incomparable) return undefined;
      throw error;
    }
  }
}

/** A worker must not load a file that is joined to the runtime, which would run the program again. */
function fileOfScript(inspector: Inspector, id: string): string | undefined {
  const url = inspector.scriptOf(id)?.url ?? '';
  if (!/^(file:|\/)/.test(url) || inspector.sourceOf(id).includes('$ss')) return undefined;
  return url.startsWith('file:') ? fileURLToPath(url) : url;
}
