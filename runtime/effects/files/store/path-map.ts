import { isWithin } from './disk.js';

const NO_PATHS: readonly string[] = Object.freeze([]);

/** The folder that holds a resolved path, or undefined for the root. */
export function folderOf(path: string): string | undefined {
  const end = path.lastIndexOf('/');
  if (end > 0) return path.slice(0, end);
  return end === 0 && path.length > 1 ? '/' : undefined;
}

/** A map from resolved paths, which knows at once that a path has none of them beneath it. */
export class PathMap<Value> extends Map<string, Value> {
  /** For each folder with keys beneath it, how many of its names are keys or lead to some. */
  readonly #uses = new Map<string, number>();

  override set(path: string, value: Value): this {
    if (!this.has(path)) this.#count(folderOf(path), 1);
    return super.set(path, value);
  }

  override delete(path: string): boolean {
    if (this.has(path)) this.#count(folderOf(path), -1);
    return super.delete(path);
  }

  beneath(folder: string): readonly string[] {
    if (!this.#uses.has(folder)) return NO_PATHS;
    return [...this.keys()].filter((path) => path !== folder && isWithin(path, folder));
  }

  #count(folder: string | undefined, step: number): void {
    if (folder === undefined) return;
    const before = this.#uses.get(folder) ?? 0;
    if (before + step > 0) this.#uses.set(folder, before + step);
    else this.#uses.delete(folder);
    if (before === 0 || before + step === 0) this.#count(folderOf(folder), step);
  }
}
