import { dirname, join } from 'node:path';
import type { PathWatcher } from '../../compiler/build/watch.js';
import { AccessReader, type Input, stateOf } from './accesses.js';

/** The files on which one run depends, and which of their changes are its own. */
export class RunInputs {
  /** It may have written files of which its log says nothing. */
  #hasUnseenWrites = false;
  readonly #log: AccessReader;
  readonly #watcher: PathWatcher;
  readonly #isExcluded: (path: string) => boolean;
  readonly #suspects: ReadonlySet<string>;
  readonly #written = new Set<string>();
  readonly #trees = new Set<string>();
  /** The folders on the way to what it has written, which it may have made. */
  readonly #ways = new Set<string>();
  /** Each with whether the run had yet to write it. */
  readonly #inputs = new Map<Input, boolean>();
  #isOver = false;

  /** `suspects` are the paths that changed during the run before, perhaps by its own unseen writes. */
  constructor(
    log: string,
    watcher: PathWatcher,
    isExcluded: (path: string) => boolean,
    suspects: ReadonlySet<string>,
  ) {
    this.#log = new AccessReader(log);
    this.#watcher = watcher;
    this.#isExcluded = isExcluded;
    this.#suspects = suspects;
  }

  /** The real paths that others have changed. */
  changes(): string[] {
    this.#follow();
    const changed = [...this.#inputs.keys()].flatMap((input) => changesOf(input));
    // A write is logged before it is made.
    this.#follow();
    return changed.filter((path) => !this.#isExcluded(path) && (this.#isOver || !this.#isOwn(path)));
  }

  /**
   * The run has ended, so any later change is another's. It gives the suspects for the next run. What the run
   * has read and then written stays an input, and its other outputs do not count.
   */
  end(): string[] {
    this.#follow();
    const suspects: string[] = [];
    for (const [input, isFirstUse] of new Map(this.#inputs)) {
      const state = stateOf(input);
      const changed = changesOf(input, state);
      const isOutput =
        input.use !== 'list' && this.#isWritten(input.real) && !(input.use === 'read' && isFirstUse);
      if (this.#hasUnseenWrites) suspects.push(...changed);
      if (!isOutput && !changed.every((path) => this.#isOwn(path) || this.#isExcluded(path))) continue;
      this.#inputs.delete(input);
      if (!isOutput) this.#inputs.set({ ...input, state }, isFirstUse);
    }
    this.#isOver = true;
    this.#log.close();
    return suspects;
  }

  #follow(): void {
    for (const access of this.#isOver ? [] : this.#log.take()) {
      if (access.use === 'unseen') this.#hasUnseenWrites = true;
      else if ('state' in access) {
        this.#inputs.set(access, !this.#isWritten(access.real));
        this.#watcher.add(access.real, access.use === 'list');
      } else {
        (access.use === 'tree' ? this.#trees : this.#written).add(access.real);
        for (const folder of foldersOf(access.real)) this.#ways.add(folder);
      }
    }
  }

  #isWritten(path: string): boolean {
    return this.#written.has(path) || [path, ...foldersOf(path)].some((each) => this.#trees.has(each));
  }

  #isOwn(path: string): boolean {
    return (
      this.#isWritten(path) || this.#ways.has(path) || (this.#hasUnseenWrites && this.#suspects.has(path))
    );
  }
}

function foldersOf(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersOf(folder)];
}

/** Its own path, or for a folder those that have come or gone. */
function changesOf(input: Input, state = stateOf(input)): string[] {
  if (state === input.state) return [];
  if (input.use !== 'list' || state === '' || input.state === '') return [input.real];
  const [before, now] = [input.state, state].map((names) => new Set(names.split('/').filter(Boolean)));
  return [...before, ...now]
    .filter((name) => before.has(name) !== now.has(name))
    .map((name) => join(input.real, name));
}
