import path from 'node:path';
import { bindParameters } from '../component.js';
import { digestOfText } from '../reads/facts.js';
import { watcher } from '../watch.js';
import type { Arguments } from './arguments.js';
import type { Batch, Pending } from './batch.js';
import type { Call } from './call.js';
import type { ContentStore } from './contents.js';
import { type ComponentCall, define, type Job, labelOf } from './definition.js';
import { type Directory, type Entries, flatten } from './directory.js';
import { atLine, isProblem, onLine, problem } from './errors.js';
import { filesMatching, range, requireFew, type Row, rowsOf } from './items.js';
import { reuseAtOnce } from './job.js';
import { type JobRecord, loadRecord, whyOutdated } from './records.js';
import { readSetting } from './settings.js';
import type { Sources } from './sources.js';

/**
 * A part of a workflow. It yields when it cannot go on until the steps so far have run, or with `'turn'` only to let
 * the other branches add theirs.
 */
export type Flow<Result = void> = Generator<'turn' | undefined, Result, void>;
type Body<Item = void> = (branch: Branch, item: Item) => Flow;
type Callee = Job | ComponentCall;

/** What all the branches of a run share. */
export interface BranchRun extends Pick<
  Arguments,
  'invertsWhile' | 'keepsGoing' | 'isDryRun' | 'isForced' | 'trial'
> {
  readonly batch: Batch;
  readonly sources: Sources;
  readonly store: ContentStore;
  readonly hasCluster: boolean;
  warn(line: number, message: string): void;
  noteReused(key: string, record: JobRecord): void;
  /** In a dry run, for a statement that depends on a job which has not run. */
  cannotTell(line: number, what: string, job: string): void;
}

/** Is thrown when the job that `--try` names has been planned, since nothing after it is wanted. */
export class TrialReached {
  constructor(
    readonly call: Call,
    readonly result: Pending,
  ) {}
}

/** The file that a branch is in: the workflow's own, or that of a component. */
export interface BranchScope {
  readonly variables: ReadonlyMap<string, string>;
  /** From the folder of the workflow. */
  readonly folder: string;
}

/** The round of each loop that a job stands in. It tells equal calls apart, in the same way in every run. */
class Trail {
  readonly #counts = new Map<string, number>();

  constructor(private readonly name = '') {}

  next(what: string): string {
    const count = (this.#counts.get(what) ?? 0) + 1;
    this.#counts.set(what, count);
    return digestOfText(JSON.stringify([this.name, what, count]));
  }
}

/**
 * A sequence of jobs, each of which gets the directory of the one before. Branches take turns to add their jobs to
 * one batch, so one that waits for a test does not keep the jobs of the others from being called.
 */
export class Branch {
  readonly #run: BranchRun;
  readonly #depth: number;
  #scope: BranchScope;
  #trail: Trail;
  /** Whether another branch runs beside it. */
  #hasCompany = false;
  directory: Pending;

  constructor(run: BranchRun, scope: BranchScope, directory: Pending, depth = 0, trail = new Trail()) {
    this.#run = run;
    this.#scope = scope;
    this.#depth = depth;
    this.#trail = trail;
    this.directory = directory;
  }

  variable(name: string, value: string): string {
    return this.#scope.variables.get(name) ?? value;
  }

  *run(line: number, job: Callee): Flow {
    this.directory = this.#add(line, job, false);
    if (this.#run.batch.isFull) yield;
  }

  /** Runs the statements of a component's workflow as its own. */
  *include(line: number, call: ComponentCall, flow: Body): Flow {
    const [scope, trail] = [this.#scope, this.#trail];
    const { folder, workflow } = call.component;
    const variables = onLine(line, () => bindParameters(call.component, call.values));
    this.#scope = { variables, folder: path.dirname(path.join(folder, workflow!)) };
    this.#trail = new Trail(trail.next(labelOf(call)));
    yield* flow(this);
    [this.#scope, this.#trail] = [scope, trail];
  }

  *if(line: number, test: Callee, yes: Body, no?: Body): Flow {
    const printed = yield* this.#test(line, test);
    if (printed !== undefined) yield* (printed ? yes : no)?.(this) ?? [];
  }

  *while(line: number, test: Callee, body: Body): Flow {
    const outer = this.#trail;
    const name = outer.next(`while ${labelOf(test)}`);
    const trailOf = (round: number): Trail => new Trail(`${name} ${round}`);
    let round = 0;
    for (let mayUnroll = this.#hasCompany && !this.#run.isDryRun && !this.#run.trial; ; round++) {
      // The other branches show first whether they wait.
      if (mayUnroll) yield 'turn';
      if (mayUnroll && this.#run.batch.canUnroll) {
        const rounds = yield* this.#unroll(line, test, body, (more) => trailOf(round + more));
        if (rounds === 'ended') break;
        mayUnroll = rounds > 0;
        round += rounds - 1;
        continue;
      }
      this.#trail = trailOf(round);
      const printed = yield* this.#test(line, test);
      if (printed === undefined || printed === this.#run.invertsWhile) break;
      yield* body(this);
    }
    this.#trail = outer;
  }

  *parallel(line: number, ...bodies: Body[]): Flow {
    yield* this.#fork(
      line,
      bodies,
      (branch, body) => body(branch),
      () => this.#trail,
    );
  }

  /** What the body changes goes into a folder, and the rest of the directory stays as it was. */
  *into(line: number, name: string, body: Body): Flow {
    const folder = onLine(line, () => readSetting('into', name));
    const branch = this.#child(this.#trailFor(folder), this.#depth + 1, this.#hasCompany);
    yield* body(branch);
    this.directory = this.#run.batch.addMerge(line, [this.directory, branch.directory], {
      depth: this.#depth,
      folder,
    });
  }

  *overRange(line: number, isParallel: boolean, from: string, to: string, body: Body<string>): Flow {
    yield* this.overValues(
      line,
      isParallel,
      onLine(line, () => range(from, to)),
      body,
    );
  }

  *overValues(line: number, isParallel: boolean, values: ReturnType<typeof range>, body: Body<string>): Flow {
    yield* this.#loop(line, isParallel, values, body, (value) => this.#trailFor(value));
  }

  *overFiles(line: number, isParallel: boolean, pattern: string, body: Body<string>): Flow {
    const files = yield* this.#files(line, `Which files match ${JSON.stringify(pattern)}`);
    const names = files ? filesMatching(pattern, files) : [];
    if (files && names.length === 0 && !this.directory.value!.awaits)
      this.#run.warn(line, `No file matches ${JSON.stringify(pattern)}.`);
    yield* this.overValues(line, isParallel, names, body);
  }

  *overRows(line: number, isParallel: boolean, table: string, body: Body<Row>): Flow {
    const home = path.resolve(this.#run.sources.home, this.#scope.folder);
    const files = yield* this.#files(line, `What ${table} holds`);
    const rows = files ? onLine(line, () => rowsOf(table, files, home)) : [];
    if (!rows && this.directory.value!.awaits) return;
    if (!rows) {
      const fix = 'Put it in the input, or beside the workflow.';
      throw atLine(line, problem(`There is no table ${JSON.stringify(table)}.`, fix));
    }
    // A row has no name. Its jobs are known by their arguments, so that an edit of another cell repeats none.
    const trail = this.#trailFor('rows');
    yield* this.#loop(line, isParallel, rows, body, () => trail);
  }

  /** Undefined if a failure has left nothing to do. */
  *#files(line: number, what: string): Flow<Entries | undefined> {
    if (!this.directory.value || this.directory.isEarly) yield* this.#awaitBatch();
    const { layers, isBlocked, awaits } = this.directory.value!;
    if (awaits !== undefined) this.#run.cannotTell(line, what, awaits);
    return isBlocked ? undefined : flatten(layers);
  }

  /** Whether the job prints anything. Undefined if it has no result, and then neither has the directory. */
  *#test(line: number, job: Callee): Flow<boolean | undefined> {
    const result = this.#add(line, job, true);
    yield* this.#awaitBatch();
    const { printed, awaits } = result.value!;
    if (awaits !== undefined) this.#run.cannotTell(line, 'What runs here', labelOf(job));
    if (printed === undefined) this.#stop(awaits === undefined ? { isBlocked: true } : { awaits });
    return printed;
  }

  *#awaitBatch(): Flow {
    this.#run.batch.isAwaited = true;
    yield;
  }

  #stop(marks: Pick<Directory, 'isBlocked' | 'awaits'>): void {
    this.directory = { value: { ...this.directory.value!, ...marks } };
  }

  /**
   * Plans rounds whose tests have not run, so that they need not wait for the end of the batch. A test that ends the
   * loop turns the later ones into nothing. Gives the number of rounds, which is 0 if the body itself must wait.
   */
  *#unroll(
    line: number,
    test: Callee,
    body: Body,
    trailOf: (round: number) => Trail,
  ): Flow<number | 'ended'> {
    const { batch, invertsWhile } = this.#run;
    const unrolling = { hasEnded: false };
    const rounds: { before: Pending; guard: Pending }[] = [];
    const plan = (): boolean => {
      const branch = this.#child(trailOf(rounds.length), this.#depth, true);
      try {
        const guard = (branch.directory = branch.#add(line, test, true, !invertsWhile));
        if (!body(branch).next().done) return false;
        rounds.push({ before: this.directory, guard });
        this.directory = branch.directory;
        return true;
      } catch (error) {
        // It is no mistake unless the round is reached.
        if (isProblem(error)) return false;
        throw error;
      }
    };
    // Until the first of them has run, a turn is not the end of the batch.
    while (!rounds[0]?.guard.value && batch.canUnroll && batch.addRound(unrolling, plan)) yield 'turn';
    if (rounds.length === 0) return 0;
    if (!rounds.at(-1)!.guard.value && !unrolling.hasEnded) yield;
    const last = rounds.find(({ guard }) => guard.value!.isSkipped);
    if (!last) return rounds.length;
    this.directory = last.before;
    if (last.guard.value!.isBlocked) this.#stop({ isBlocked: true });
    return 'ended';
  }

  #trailFor(value: string): Trail {
    return new Trail(this.#trail.next(`with ${value}`));
  }

  #child(trail: Trail, depth: number, hasCompany: boolean): Branch {
    const branch = new Branch(this.#run, this.#scope, this.directory, depth, trail);
    branch.#hasCompany = hasCompany;
    return branch;
  }

  *#loop<Item>(
    line: number,
    isParallel: boolean,
    items: Iterable<Item> & { readonly length: number },
    body: Body<Item>,
    trailOf: (item: Item) => Trail,
  ): Flow {
    if (isParallel) {
      onLine(line, () => requireFew(items.length));
      return yield* this.#fork(line, [...items], body, trailOf);
    }
    const outer = this.#trail;
    for (const item of items) {
      this.#trail = trailOf(item);
      yield* body(this, item);
      this.#trail = outer;
    }
  }

  *#fork<Item>(line: number, items: readonly Item[], body: Body<Item>, trailOf: (item: Item) => Trail): Flow {
    if (items.length === 0) return;
    const { batch } = this.#run;
    const hasCompany = this.#hasCompany || items.length > 1;
    const branches = items.map((item) => this.#child(trailOf(item), this.#depth + 1, hasCompany));
    let waiting: Flow[] = [];
    for (let flows = branches.map((branch, i) => body(branch, items[i])); flows.length > 0;) {
      const again: Flow[] = [];
      for (const flow of flows) {
        if (batch.isFull) yield;
        const { done, value } = flow.next();
        if (!done) (value === 'turn' ? again : waiting).push(flow);
      }
      if (again.length > 0) flows = again;
      else [flows, waiting] = [waiting, []];
      if (flows.length > 0) yield again.length > 0 ? 'turn' : undefined;
    }
    const ends = branches.map(({ directory }) => directory);
    this.directory = batch.addMerge(line, [this.directory, ...ends], { depth: this.#depth });
  }

  #add(line: number, job: Callee, isTest: boolean, guards?: boolean): Pending {
    const { batch, sources, store, hasCluster, keepsGoing, isForced, trial } = this.#run;
    try {
      const defined = define(job, this.#scope.folder, sources, hasCluster);
      if (isTest && defined.stdout !== undefined)
        throw problem(
          'A test is judged by what it prints, so its stdout cannot be redirected.',
          'Remove stdout.',
        );
      const call = {
        ...defined,
        key: store.lasts ? this.#trail.next(defined.label) : '',
        isTest,
        guards,
        keepsGoing,
        isForced: isForced(job.name, defined.label),
        depth: this.#depth,
        store,
        inherits: hasCluster ? [path.dirname(store.folder)] : [],
      };
      if (trial?.fits(job.name, call.label))
        throw new TrialReached(call, batch.addJob(line, job.name, this.directory, call));
      // A monitor learns of a job from its call.
      const input = this.#run.isDryRun || watcher() ? undefined : this.directory.value;
      const reused = input && reuseAtOnce(input, call);
      if (reused) {
        this.#run.noteReused(call.key, reused.record);
        return { value: reused.value, isEarly: true };
      }
      const record = hasCluster && store.lasts ? loadRecord(store, call.key) : undefined;
      const isCurrent = record && whyOutdated(record, call, undefined) === undefined;
      return batch.addJob(line, job.name, this.directory, isCurrent ? { ...call, earlier: record } : call);
    } catch (error) {
      if (error instanceof TrialReached) throw error;
      if (error instanceof Error) error.message = `Job ${job.name} cannot run. ${error.message}`;
      throw atLine(line, error);
    }
  }
}

export function strip(text: string, suffix: string): string {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}
