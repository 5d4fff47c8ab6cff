import { watcher } from '../watch.js';
import type { Directory } from './directory.js';
import { atLine } from './errors.js';
import type { Call } from './job.js';

/** A call of a task. Its inputs are places in the list of directories, to which each step adds one. */
export type Step =
  | { readonly job: string; readonly input: number; readonly call: Call }
  | { readonly job: undefined; readonly inputs: number[]; readonly depth: number };

/** A directory that is known once the batch that makes it has run. */
export interface Pending {
  value?: Directory;
}

export type Perform = (steps: Step[], directories: Directory[]) => void;

interface Planned {
  readonly line: number;
  readonly inputs: readonly Pending[];
  readonly result: Pending;
  toStep(places: number[]): Step;
}

/** More would only take memory, since far fewer run ahead. */
const FULL = 4096;

/** The steps that are known to come, whatever their results will be. */
export class Batch {
  #planned: Planned[] = [];
  #directories: Directory[] = [];
  /** By the place of each step's result in that list. */
  #lines: number[] = [];

  /** The result of the step that has just retired. */
  get latest(): Directory {
    return this.#directories.at(-1)!;
  }

  get isFull(): boolean {
    return this.#planned.length >= FULL;
  }

  /** Tells the monitor which line has called for the step that has just retired. */
  noteLatest(): void {
    watcher()?.({ type: 'noted', note: { line: this.#lines[this.#directories.length - 1] } });
  }

  addJob(line: number, job: string, input: Pending, call: Call): Pending {
    watcher()?.({ type: 'expected', step: job, count: 1 });
    return this.#add(line, [input], ([place]) => ({ job, input: place, call }));
  }

  addMerge(line: number, inputs: readonly Pending[], depth: number): Pending {
    return this.#add(line, inputs, (places) => ({ job: undefined, inputs: places, depth }));
  }

  run(perform: Perform): void {
    const planned = this.#planned;
    this.#planned = [];
    const known = [...new Set(planned.flatMap(({ inputs }) => inputs.filter(({ value }) => value)))];
    const all = [...known, ...planned.map(({ result }) => result)];
    const places = new Map(all.map((pending, place) => [pending, place]));
    const steps = planned.map((step) => step.toStep(step.inputs.map((input) => places.get(input)!)));
    const directories = (this.#directories = known.map(({ value }) => value!));
    this.#lines = [...known.map(() => 0), ...planned.map(({ line }) => line)];
    try {
      perform(steps, directories);
    } catch (error) {
      const line = this.#lines[directories.length];
      watcher()?.({ type: 'noted', note: { state: 'failed', line, error: (error as Error).message } });
      throw atLine(line, error);
    }
    all.forEach((pending, place) => (pending.value = directories[place]));
  }

  #add(line: number, inputs: readonly Pending[], toStep: Planned['toStep']): Pending {
    const result = {};
    this.#planned.push({ line, inputs, result, toStep });
    return result;
  }
}
