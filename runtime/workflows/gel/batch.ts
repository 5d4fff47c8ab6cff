import { watcher } from '../watch.js';
import type { Call } from './call.js';
import { type Directory, type Joining, merge } from './directory.js';
import { atLine } from './errors.js';

/** A call of a task. Its inputs are places in the list of directories, to which each step adds one. */
export type Step =
  JobStep | { readonly job: undefined; readonly inputs: number[]; readonly joining: Joining };

export interface JobStep {
  readonly job: string;
  readonly line: number;
  readonly input: number;
  readonly call: Call;
}

/** A directory that is known once the batch that makes it has run. */
export interface Pending {
  value?: Directory | undefined;
  /** It comes from a record, and a run without that would know it only after the batch. */
  readonly isEarly?: boolean;
}

export type Perform = (steps: Step[], directories: Directory[]) => void;

/** Takes the steps one after another on this thread. */
export function performWith(
  run: (input: Directory, step: JobStep) => Directory,
  retire = (): void => {},
): Perform {
  return (steps, directories) => {
    for (const step of steps) {
      directories.push(
        step.job === undefined
          ? merge(
              step.inputs.map((place) => directories[place]),
              step.joining,
            )
          : run(directories[step.input], step),
      );
      retire();
    }
  };
}

/** Whether each job needs the one before it. `known` is the number of directories that there are at the start. */
export function isChain(steps: readonly Step[], known: number): boolean {
  let following: Set<number> | undefined;
  return steps.every((step, i) => {
    const follows = (step.job === undefined ? step.inputs : [step.input]).some((place) =>
      following?.has(place),
    );
    if (step.job === undefined) {
      if (follows) following!.add(known + i);
      return true;
    }
    const isFirst = following === undefined;
    following = new Set([known + i]);
    return isFirst || follows;
  });
}

/** A `while` whose rounds are planned before their tests have run. */
export interface Unrolling {
  hasEnded: boolean;
}

export interface Planned {
  readonly line: number;
  readonly job?: { readonly name: string; readonly call: Call };
  readonly inputs: readonly Pending[];
  readonly result: Pending;
  readonly unrolling: Unrolling | undefined;
  toStep(places: number[]): Step;
}

/** More would only take memory, since far fewer run ahead. */
const FULL = 4096;
/** Rounds that are planned past this could not be issued before the first step has retired. */
const MOST_UNROLLED = 2000;
/** Leaves the loop that makes the calls, which cancels those that were started ahead. */
const REST_IS_SKIPPED = Symbol('the rest is skipped');

/** The steps that are known to come, and those of the rounds that a `while` may go on to. */
export class Batch {
  /** Whether a branch waits for its end, which more rounds of a `while` would put off. */
  isAwaited = false;
  #planned: Planned[] = [];
  #unrolling: Unrolling | undefined;
  #running: readonly Planned[] = [];
  #directories: Directory[] = [];
  #retired = 0;
  /** The number of steps up to the last that may have something to do. */
  #needed = 0;

  /** `onRetired` hears of each step in its turn, and `onError` may add to what a step has thrown. */
  constructor(
    private readonly onRetired: (step: Planned, result: Directory) => void,
    private readonly onError: (step: Planned, error: unknown) => unknown,
  ) {}

  get isFull(): boolean {
    return this.#planned.length >= FULL;
  }

  get canUnroll(): boolean {
    return !this.isAwaited && this.#unrolling === undefined && this.#planned.length < MOST_UNROLLED;
  }

  addJob(line: number, name: string, input: Pending, call: Call): Pending {
    if (!this.#unrolling) watcher()?.({ type: 'expected', step: name, count: 1 });
    return this.#add({
      line,
      job: { name, call },
      inputs: [input],
      toStep: ([place]) => ({ job: name, line, input: place, call }),
    });
  }

  addMerge(line: number, inputs: readonly Pending[], joining: Joining): Pending {
    return this.#add({ line, inputs, toStep: (places) => ({ job: undefined, inputs: places, joining }) });
  }

  /** Adds the steps of one round. They are taken back unless `plan` gives true. */
  addRound(unrolling: Unrolling, plan: () => boolean): boolean {
    const { length } = this.#planned;
    let isWhole = false;
    this.#unrolling = unrolling;
    try {
      return (isWhole = plan());
    } finally {
      this.#unrolling = undefined;
      if (!isWhole) this.#planned.length = length;
    }
  }

  /** Drops the steps that do not lead to this one. */
  narrowTo(last: Pending): void {
    const needed = new Set([last]);
    for (const { inputs, result, job } of this.#planned.toReversed()) {
      if (needed.has(result)) for (const input of inputs) needed.add(input);
      else if (job) watcher()?.({ type: 'expected', step: job.name, count: -1 });
    }
    this.#planned = this.#planned.filter(({ result }) => needed.has(result));
  }

  run(perform: Perform): void {
    const planned = (this.#running = this.#planned);
    this.#planned = [];
    this.isAwaited = false;
    const known = [...new Set(planned.flatMap(({ inputs }) => inputs.filter(({ value }) => value)))];
    const all = [...known, ...planned.map(({ result }) => result)];
    const places = new Map(all.map((pending, place) => [pending, place]));
    const steps = planned.map((step) => step.toStep(step.inputs.map((input) => places.get(input)!)));
    const directories = (this.#directories = known.map(({ value }) => value!));
    [this.#retired, this.#needed] = [0, planned.length];
    try {
      perform(steps, directories);
    } catch (error) {
      const step = planned[Math.min(this.#retired, planned.length - 1)];
      if (error !== REST_IS_SKIPPED) throw atLine(step.line, this.onError(step, error));
    }
    all.forEach((pending, place) => (pending.value = directories.at(place)));
  }

  /** `perform` calls this after each step. */
  retire(): void {
    const [step, result] = [this.#running[this.#retired], this.#directories.at(-1)!];
    if (step.unrolling && result.isSkipped) step.unrolling.hasEnded = true;
    this.onRetired(step, result);
    this.#retired++;
    while (this.#running[this.#needed - 1]?.unrolling?.hasEnded) this.#needed--;
    if (this.#retired >= this.#needed && this.#retired < this.#running.length) throw REST_IS_SKIPPED;
  }

  #add(step: Omit<Planned, 'result' | 'unrolling'>): Pending {
    const result = {};
    this.#planned.push({ ...step, result, unrolling: this.#unrolling });
    return result;
  }
}
