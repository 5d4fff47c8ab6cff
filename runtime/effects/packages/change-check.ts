// Tells whether all that a snapshot has read is as it was, which takes far less time than another walk.
import { types } from 'node:util';
import { Environment } from './closures.js';
import { bytesOf } from './contents.js';
import type { Inspector } from './inspector.js';
import { ShapeCheck } from './shape-check.js';
import { isObject, Shape } from './shape.js';
import { Watches } from './watches.js';

/** How the snapshot lets an equal object take the place of one that it has met. */
export interface Adopter {
  mayAdopt(old: object, copy: object): boolean;
  adopt(old: object, copy: object): void;
}

function isPlain(value: unknown): value is object {
  return isObject(value) && !types.isProxy(value) && Reflect.getPrototypeOf(value) === Object.prototype;
}

export class ChangeCheck {
  readonly shapes: Shape[] = [];
  readonly watches = new Watches();
  readonly #memories: { object: object; copy: Buffer }[] = [];
  readonly #variables = new Map<Environment, Map<string, unknown>>();
  readonly #inspector: () => Inspector;
  readonly #adopter: Adopter;
  /** For all shapes but those that have been replaced, as they may be at each call. */
  #shapeCheck: ShapeCheck | undefined;
  readonly #replaced = new Set<number>();

  constructor(inspector: () => Inspector, adopter: Adopter) {
    this.#inspector = inspector;
    this.#adopter = adopter;
  }

  addMemory(object: object, bytes: Uint8Array): void {
    this.#memories.push({ object, copy: Buffer.from(bytes) });
  }

  addVariable(environment: Environment, name: string, value: unknown): void {
    if (!this.#variables.has(environment)) this.#variables.set(environment, new Map());
    this.#variables.get(environment)!.set(name, value);
  }

  holds(): boolean {
    return (
      this.#hasSameShapes() &&
      this.watches.hold() &&
      this.#memories.every(({ object, copy }) => copy.equals(bytesOf(object)!)) &&
      this.#hasSameVariables()
    );
  }

  changedShapes(): Shape[] {
    return this.shapes.filter((_, index) => !this.#isCurrentShape(index));
  }

  #hasSameShapes(): boolean {
    if (this.#shapeCheck?.holds() && [...this.#replaced].every((index) => this.#isCurrentShape(index)))
      return true;
    if (!this.shapes.every((_, index) => this.#isCurrentShape(index))) return false;
    this.#shapeCheck = new ShapeCheck(this.shapes.filter((_, index) => !this.#replaced.has(index)));
    return true;
  }

  #isCurrentShape(index: number): boolean {
    return this.shapes[index].isCurrent() || this.#adoptCopies(index);
  }

  #hasSameVariables(): boolean {
    if (this.#variables.size > 0) Environment.refresh([...this.#variables.keys()], this.#inspector());
    for (const [environment, variables] of this.#variables)
      for (const [name, value] of variables) if (!Object.is(environment.valueOf(name), value)) return false;
    return true;
  }

  /**
   * Many packages put a new object in the place of an equal one at each use, as in `this.options = { ...defaults }`.
   * That leaves the digest as it is, and needs no new walk. Gives whether nothing else has changed in the shape.
   */
  #adoptCopies(index: number): boolean {
    const was = this.shapes[index];
    const now = new Shape(was.object, undefined, was.isLeftOut);
    const isAdopted = was.equals(now, (old, copy) => {
      if (!isPlain(old) || !isPlain(copy) || !this.#adopter.mayAdopt(old, copy)) return false;
      const place = this.shapes.findIndex(({ object }) => object === old);
      const shape = new Shape(copy);
      if (place < 0 || !this.shapes[place].equals(shape, () => false)) return false;
      this.#replace(place, shape);
      this.#adopter.adopt(old, copy);
      return true;
    });
    if (isAdopted) this.#replace(index, now);
    return isAdopted;
  }

  #replace(index: number, shape: Shape): void {
    this.shapes[index] = shape;
    if (this.#replaced.size < this.#replaced.add(index).size) this.#shapeCheck = undefined;
  }
}
