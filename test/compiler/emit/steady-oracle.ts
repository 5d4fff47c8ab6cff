// Stands in for the runtime in a built program. It runs every call in place, and holds each proof against what happens.
import { survey } from '../../../runtime/main/survey.js';
import { ProgramState } from '../../../runtime/main/program.js';
import type { Manifest, Target } from '../../../runtime/manifest.js';
import { captureState } from '../../../runtime/values/codec/index.js';
import { sameState } from '../../../runtime/values/codec/state.js';

const bytesOf = (object: object) =>
  Buffer.from(object instanceof ArrayBuffer ? object.slice(0) : new ArrayBuffer(0));

class Oracle extends ProgramState {
  readonly active = true;
  readonly #checks: { stretch: number; check: () => void }[] = [];
  #checkOfCall = () => {};
  /** The buffers that only tasks may change, as the last task left them. */
  #guarded: (readonly [object, Buffer])[] = [];
  #depth = 0;
  /** The check of a body that calls no task and has not returned. Nothing says so if it throws. */
  #leaf: (() => void) | undefined;
  readonly watch = {
    at() {},
    enter: (isLeaf = false) => {
      this.#inferThrow();
      if (isLeaf) this.#leaf = this.#checkOfCall;
      if (this.#depth++ === 0) this.#checkGuarded();
      return this.#checkOfCall;
    },
    leave: (check: () => void) => {
      if (check === this.#leaf) this.#leaf = undefined;
      this.#inferThrow();
      this.#endBody();
      check();
    },
  };

  constructor(private readonly manifest: Manifest) {
    super();
  }

  due = () => false;
  surveys = () => true;
  caught() {}

  left(check: () => void, value: unknown) {
    this.watch.leave(check);
    return value;
  }

  retire(id: number, args: unknown[], surroundings: undefined) {
    const task = this.manifest.tasks[id];
    const inputs = this.inputsOf({ id, task, args, surroundings });
    this.#checkOfCall = task.targets ? this.#promise('call', inputs, task.targets) : () => {};
    return false;
  }

  survey(stretch: number, locals: unknown[]) {
    this.#inferThrow();
    const { variables, targets } = this.manifest.stretches![stretch];
    const inputs = [...locals, ...variables.map((id) => this.read(id))];
    this.#checks.push({ stretch, check: this.#promise('stretch', inputs, targets) });
  }

  past(stretch: number) {
    this.#inferThrow();
    if (this.#checks.at(-1)?.stretch !== stretch) return;
    this.#checks.pop()!.check();
    this.#checkGuarded();
    if (this.#checks.length === 0) this.#guard([]);
  }

  *within(stretch: number) {
    try {
      yield;
    } finally {
      this.past(stretch);
    }
  }

  #inferThrow() {
    if (this.#leaf) this.#endBody();
    this.#leaf = undefined;
  }

  #endBody() {
    if (--this.#depth === 0) this.#guard(this.#guarded.map(([buffer]) => buffer));
  }

  #guard(buffers: object[]) {
    this.#guarded = buffers.map((buffer) => [buffer, bytesOf(buffer)]);
  }

  #checkGuarded() {
    if (this.#guarded.some(([buffer, bytes]) => !bytes.equals(bytesOf(buffer))))
      console.error('broken stretch');
  }

  #promise(what: string, inputs: unknown[], targets: readonly Target[]) {
    const findings = survey(inputs, targets, this, Infinity);
    const steady = [...findings.reached, ...findings.guarded].filter(
      (object) => !findings.changed.has(object),
    );
    if (what === 'stretch' && this.#checks.length === 0) this.#guard([...findings.guarded]);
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
