import { stopPrograms } from '../../effects/sandbox/processes.js';
import { stillHolds } from '../../effects/files/retire.js';
import { bypassingView } from '../../effects/files/store/disk.js';
import { removeFolder } from '../../effects/files/store/staging.js';
import type { Decoded } from '../../values/codec/index.js';
import { aspectsOf, difference, PRINTED, type Aspects } from './aspects.js';
import { fileBreaches } from './files.js';
import { digest, reachedOnlyFrom, watchForChange } from './graphs.js';
import { OldContents } from './outputs.js';
import { unpack } from './parcel.js';
import type { TrialAnswer, Breach, ExaminedCall, WatchedTask, Watchlist } from './protocol.js';
import type { TrialApi } from './trial-api.js';
import { CannotTry, runTrial, type Trial } from './trial.js';

/** A difference is blamed on a tag only if it shows so many times, between runs that agree. */
const CONFIRMATIONS = 3;

interface TrialRun {
  readonly trial: Trial;
  readonly aspects: Aspects;
}

/** What varies between the runs of a call. By default, each `@local` is new and each `@out` as it was. */
interface Variation {
  readonly input?: Decoded;
  readonly kept?: readonly number[];
  readonly spoilt?: readonly OldContents[];
}

/** Two runs that should have been alike were not. */
class Unstable extends Error {}

/** Tries the calls of a program, one at a time. */
export class Examiner {
  readonly #watchlist: Watchlist;
  readonly #api: TrialApi;
  /** For each task, what its repeated runs have shown. None of it is looked for again. */
  readonly #known: Breach[][];

  constructor(watchlist: Watchlist, api: TrialApi) {
    this.#watchlist = watchlist;
    this.#api = api;
    this.#known = watchlist.tasks.map(() => []);
  }

  async examine(call: ExaminedCall, answer: (message: TrialAnswer) => void): Promise<void> {
    const { tasks, staging } = this.#watchlist;
    const known = this.#known[call.task];
    const examination = new Examination(this.#api, tasks[call.task], call, staging, known);
    let last: TrialAnswer;
    try {
      const [first, breaches] = await examination.watch();
      answer({ breaches });
      last = { breaches: await examination.repeat(first) };
      known.push(...last.breaches);
    } catch (error) {
      const obstacle = error instanceof CannotTry ? error.message : `could not be tried (${String(error)})`;
      last = { breaches: [], obstacle };
    }
    // The program may end as soon as it has the answer.
    examination.tidy(last.obstacle !== undefined);
    answer(last);
  }
}

/** The runs of one call. */
class Examination {
  readonly #folders: string[] = [];
  readonly #locals: readonly number[];
  #printsAlike = true;

  constructor(
    private readonly api: TrialApi,
    private readonly task: WatchedTask,
    private readonly call: ExaminedCall,
    private readonly staging: string,
    private readonly known: readonly Breach[],
  ) {
    this.#locals = task.locals.map(({ variable }) => variable);
  }

  /** Runs the call as the program is about to, and compares what it touches with its tags. */
  async watch(): Promise<[TrialRun, Breach[]]> {
    const { api, task, call } = this;
    const input = unpack(call.input, api);
    const changeable = task.inputs.flatMap(({ mayChange }, index) => (mayChange ? [input.roots[index]] : []));
    const watches = task.inputs.map(
      ({ mayChange }, index) =>
        !mayChange && watchForChange(reachedOnlyFrom(input.roots[index], changeable, api), api),
    );
    const isBlamed = this.known.some(({ kind }) => kind === 'local-matters');
    const run = await this.#run({ input, kept: isBlamed ? [] : this.#locals });

    const breaches = fileBreaches(run.trial, task, call);
    watches.forEach((hasChanged, index) => {
      if (hasChanged && hasChanged()) breaches.push({ kind: 'changed-input', input: index });
    });
    call.locals.forEach((parcel, local) => {
      if (!parcel || isBlamed) return;
      if (digest(unpack(parcel, api).roots, api) !== digest([api.kept.get(this.#locals[local])], api))
        breaches.push({ kind: 'changed-local', local });
    });
    return [run, breaches];
  }

  /** Runs it again with all that should not matter changed, and looks for the cause if something does. */
  async repeat(first: TrialRun): Promise<Breach[]> {
    if (this.known.some(({ kind }) => kind === 'unstable')) return [];
    const outputs = this.#outputsOf(first.trial);
    const again = await this.#run({ spoilt: outputs });
    if (difference(first.aspects, again.aspects) === undefined) return [];
    let breaches: Breach[];
    try {
      const plain = await this.#run({});
      breaches = [...(await this.#blameLocals(first, plain)), ...(await this.#blameOutputs(plain))];
      const aspect = difference(first.aspects, again.aspects)!;
      if (breaches.length === 0 && aspect !== PRINTED) throw new Unstable(aspect);
    } catch (error) {
      if (!(error instanceof Unstable)) throw error;
      breaches = [{ kind: 'unstable', aspect: error.message }];
    }
    // Asynchronous work of the program's may be writing, although its thread is held.
    const { files } = first.trial;
    if (files && !bypassingView(() => stillHolds(files)))
      throw new CannotTry('reads a file that changes while it is tried');
    return breaches;
  }

  tidy(mayHavePrograms: boolean): void {
    for (const folder of this.#folders) {
      if (mayHavePrograms) stopPrograms(folder);
      removeFolder(folder);
    }
  }

  async #blameLocals(first: TrialRun, plain: TrialRun): Promise<Breach[]> {
    const aspect = difference(first.aspects, plain.aspects);
    if (aspect === undefined) return [];
    const breaches: Breach[] = [];
    for (const [local, variable] of this.#locals.entries()) {
      const run = await this.#confirm({ kept: [variable] }, plain);
      if (run)
        breaches.push({ kind: 'local-matters', local, aspect: difference(run.aspects, plain.aspects)! });
    }
    if (breaches.length > 0 || aspect === PRINTED) return breaches;
    if (this.#locals.length < 2 || !(await this.#confirm({ kept: this.#locals }, plain)))
      throw new Unstable(aspect);
    return this.#locals.map((_, local) => ({ kind: 'local-matters', local, aspect }));
  }

  async #blameOutputs(plain: TrialRun): Promise<Breach[]> {
    const breaches: Breach[] = [];
    for (const output of this.#outputsOf(plain.trial)) {
      const run = await this.#confirm({ spoilt: [output] }, plain);
      if (run) breaches.push(output.explain(run.trial));
    }
    return breaches;
  }

  /** Gives a run of the variation, if it ends otherwise than plain runs do, every time. */
  async #confirm(variation: Variation, plain: TrialRun): Promise<TrialRun | undefined> {
    let run: TrialRun | undefined;
    for (let count = 0; count < CONFIRMATIONS; count++) {
      run = await this.#run(variation);
      const aspect = difference(run.aspects, plain.aspects);
      if (aspect === undefined) return undefined;
      const noise = difference((await this.#run({})).aspects, plain.aspects);
      // A line with a time in it is no fault, but then the output proves nothing.
      if (noise === PRINTED) this.#printsAlike = false;
      else if (noise !== undefined) throw new Unstable(noise);
      if (aspect === PRINTED && !this.#printsAlike) return undefined;
    }
    return run;
  }

  /** A call that throws need not have filled them. */
  #outputsOf(expected: Trial): OldContents[] {
    const isKnown = (input: number): boolean =>
      this.known.some((old) => 'input' in old && old.input === input);
    const inputs = this.task.inputs.flatMap(({ tag }, input) =>
      tag === 'out' && !isKnown(input) ? input : [],
    );
    if (inputs.length === 0 || expected.threw) return [];
    const original = unpack(this.call.input, this.api);
    return inputs.map((input) => new OldContents(input, original, expected, this.api));
  }

  async #run(variation: Variation): Promise<TrialRun> {
    const { api, task, call } = this;
    const { input = unpack(call.input, api), kept = [], spoilt = [] } = variation;
    for (const output of spoilt) output.spoilIn(input);
    const folder = `${this.staging}/${this.#folders.length}`;
    this.#folders.push(folder);
    const renewed = this.#locals.filter((variable) => !kept.includes(variable));
    const trial = await runTrial(api, task, call, { input, renewed, folder });
    return { trial, aspects: aspectsOf(trial, task, api) };
  }
}
