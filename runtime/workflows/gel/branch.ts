import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type Picomatch from 'picomatch';
import type { Batch, Pending } from './batch.js';
import type { ContentStore } from './contents.js';
import { flatten } from './directory.js';
import { atLine, problem } from './errors.js';
import { MOST_BRANCHES, WHOLE_NUMBER } from './limits.js';
import { isOnPath, type Sources } from './sources.js';

/** A job's definition, with its parameters filled in. */
export interface Job {
  readonly name: string;
  readonly given: readonly string[];
  readonly exec: string;
  readonly args?: readonly string[];
  readonly dir?: string;
  readonly ipdir?: string;
  readonly cmdir?: string;
  readonly requires?: string;
}

/** A part of a workflow. It yields when it cannot go on until the steps so far have run. */
export type Flow<Result = void> = Generator<void, Result, void>;

/** What all the branches of a run share. */
export interface BranchRun {
  readonly batch: Batch;
  readonly sources: Sources;
  readonly store: ContentStore;
  readonly variables: ReadonlyMap<string, string>;
  readonly invertsWhile: boolean;
  readonly hasCluster: boolean;
  warn(line: number, message: string): void;
}

/**
 * A sequence of jobs, each of which gets the directory of the one before. Branches take turns to add their jobs to
 * one batch, so one that waits for a test does not keep the jobs of the others from being called.
 */
export class Branch {
  readonly #run: BranchRun;
  readonly #depth: number;
  directory: Pending;

  constructor(run: BranchRun, directory: Pending, depth = 0) {
    this.#run = run;
    this.#depth = depth;
    this.directory = directory;
  }

  variable(name: string, value: string): string {
    return this.#run.variables.get(name) ?? value;
  }

  *run(line: number, job: Job): Flow {
    this.directory = this.#add(line, job, false);
    if (this.#run.batch.isFull) yield;
  }

  /** Whether the job prints anything. */
  *test(line: number, job: Job): Flow<boolean> {
    const result = this.#add(line, job, true);
    yield;
    return result.value!.printed === true;
  }

  /** The test of a `while`. */
  *goesOn(line: number, job: Job): Flow<boolean> {
    return (yield* this.test(line, job)) !== this.#run.invertsWhile;
  }

  *parallel(line: number, ...bodies: ((branch: Branch) => Flow)[]): Flow {
    yield* this.#fork(line, bodies, (branch, body) => body(branch));
  }

  *for(line: number, from: string, to: string, body: (branch: Branch, value: string) => Flow): Flow {
    for (const value of range(line, from, to)) yield* body(this, value);
  }

  *pfor(line: number, from: string, to: string, body: (branch: Branch, value: string) => Flow): Flow {
    requireFew(line, wholeNumber(line, to) - wholeNumber(line, from) + 1);
    yield* this.#fork(line, [...range(line, from, to)], body);
  }

  *pforeach(line: number, pattern: string, body: (branch: Branch, file: string) => Flow): Flow {
    if (!this.directory.value) yield;
    const matches = matcher(pattern);
    const files = [...flatten(this.directory.value!.layers)]
      .flatMap(([name, { kind }]) => (kind !== 'folder' && matches(name) ? name : []))
      .sort();
    if (files.length === 0) this.#run.warn(line, `No file matches ${JSON.stringify(pattern)}.`);
    requireFew(line, files.length);
    yield* this.#fork(line, files, body);
  }

  *#fork<Item>(line: number, items: readonly Item[], body: (branch: Branch, item: Item) => Flow): Flow {
    if (items.length === 0) return;
    const { batch } = this.#run;
    const branches = items.map(() => new Branch(this.#run, this.directory, this.#depth + 1));
    for (let flows = branches.map((branch, i) => body(branch, items[i])); flows.length > 0;) {
      const waiting = [];
      for (const flow of flows) {
        if (batch.isFull) yield;
        if (!flow.next().done) waiting.push(flow);
      }
      flows = waiting;
      if (flows.length > 0) yield;
    }
    const ends = branches.map(({ directory }) => directory);
    this.directory = batch.addMerge(line, [this.directory, ...ends], this.#depth);
  }

  #add(
    line: number,
    { name, given, exec, args = [], dir, ipdir, cmdir, requires }: Job,
    isTest: boolean,
  ): Pending {
    const { batch, sources, store, hasCluster } = this.#run;
    const show = (value: string): string => (/^-?\d+$/.test(value) ? value : JSON.stringify(value));
    try {
      const isChoosy = requires !== undefined;
      const { program, version } = sources.program(exec, dir, isChoosy && hasCluster);
      const shared = cmdir === undefined ? undefined : sources.shared(cmdir);
      return batch.addJob(line, name, this.directory, {
        label: given.length > 0 ? `${name}(${given.map(show).join(', ')})` : name,
        given,
        exec,
        program,
        isOnPath: isOnPath(exec, dir),
        isChoosy,
        home: sources.home,
        args,
        added: ipdir === undefined ? undefined : sources.added(ipdir),
        shared: shared?.layer,
        version: version + (shared?.version ?? ''),
        isTest,
        depth: this.#depth,
        store,
        // A checkpoint may replay what a remote job has made.
        inherits: hasCluster || store.lasts ? [dirname(store.folder)] : [],
      });
    } catch (error) {
      if (error instanceof Error) error.message = `Job ${name} cannot run. ${error.message}`;
      throw atLine(line, error);
    }
  }
}

function* range(line: number, from: string, to: string): Generator<string> {
  for (let value = wholeNumber(line, from), last = wholeNumber(line, to); value <= last; value++)
    yield String(value);
}

export function strip(text: string, suffix: string): string {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}

function wholeNumber(line: number, text: string): number {
  if (WHOLE_NUMBER.test(text)) return Number(text);
  throw atLine(
    line,
    problem(
      `The loop's bound ${JSON.stringify(text)} is not a whole number.`,
      'Give one of at most 15 digits.',
    ),
  );
}

function requireFew(line: number, count: number): void {
  if (count <= MOST_BRANCHES) return;
  const message = `The loop would have ${count} parallel rounds, and the limit is ${MOST_BRANCHES}.`;
  throw atLine(line, problem(message, 'Give each job more of the work.'));
}

function matcher(pattern: string): (name: string) => boolean {
  if (pattern === '') return () => false;
  // Loaded here, since workers have no use for it.
  const picomatch = createRequire(import.meta.url)('picomatch') as typeof Picomatch;
  // It would take these for parts of a regular expression.
  const glob = pattern.replace(/\\.|[()|"]/g, (found) => (found.length > 1 ? found : `\\${found}`));
  const matches = picomatch(glob, { nonegate: true, noextglob: true, posix: true });
  return (name) => matches(name);
}
