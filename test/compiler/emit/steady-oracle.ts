// Stands in for the runtime in a built program. It runs every call in place, and holds each proof against what happens.
import { findSteady } from '../../../runtime/main/survey.js';
import { ProgramState } from '../../../runtime/main/site.js';
import type { Manifest, Target } from '../../../runtime/manifest.js';
import { captureState } from '../../../runtime/memory/codec/index.js';
import { sameState } from '../../../runtime/memory/codec/state.js';

const bytesOf = (object: object) =>
  Buffer.from(object instanceof ArrayBuffer ? object.slice(0) : new ArrayBuffer(0));

class Oracle extends ProgramState {
  readonly active = true;
  readonly #checks: { stretch: number; check: () => void }[] = [];
  #checkOfCall = () => {};
  readonly watch = { at() {}, enter: () => this.#checkOfCall, leave: (check: () => void) => check() };

  constructor(private readonly manifest: Manifest) {
    super();
    this.viewsAreBare = manifest.viewsAreBare;
  }

  due = () => false;
  surveys = () => true;
  caught() {}

  retire(id: number, args: unknown[], surroundings: undefined) {
    const task = this.manifest.tasks[id];
    const inputs = this.inputsOf({ id, task, args, surroundings });
    this.#checkOfCall = task.targets ? this.#promise('call', inputs, task.targets) : () => {};
    return false;
  }

  survey(stretch: number, locals: unknown[]) {
    const { variables, targets } = this.manifest.stretches![stretch];
    const inputs = [...locals, ...variables.map((id) => this.read(id))];
    this.#checks.push({ stretch, check: this.#promise('stretch', inputs, targets) });
  }

  past(stretch: number) {
    if (this.#checks.at(-1)?.stretch === stretch) this.#checks.pop()!.check();
  }

  within(stretch: number, evaluate: () => unknown) {
    const value = evaluate();
    this.past(stretch);
    return value;
  }

  #promise(what: string, inputs: unknown[], targets: readonly Target[]) {
    const steady = [...findSteady(inputs, targets, this, Infinity)];
    const before = steady.map((object) => ({ state: captureState(object, this), bytes: bytesOf(object) }));
    const isLarge = before.some(({ state, bytes }) => state.items.length >= 100 || bytes.length >= 1000);
    if (isLarge) console.error(`steady ${what}`);
    return () => {
      const isKept = (object: object, i: number) =>
        sameState(before[i].state, captureState(object, this)) && before[i].bytes.equals(bytesOf(object));
      if (!steady.every(isKept)) console.error(`broken ${what}`);
    };
  }
}

export const link = (manifest: Manifest) => new Oracle(manifest);
