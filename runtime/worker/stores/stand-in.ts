import { abandon } from '../../effects/io/abandon.js';
import { because } from '../../shared/reasons.js';
import type { Step } from '../../stores.js';

/** The call needs the real store. */
export function giveUp(): never {
  return abandon(because('needsStore'));
}

/** What a call has in place of a store. The compiler routes each use of one through these methods. */
export abstract class StandIn {
  /** How many changes it has seen. `x += f()` reads `x` before `f` runs, which matters only if `f` changes it. */
  abstract readonly changes: number;
  abstract readonly length: number;

  abstract get(key: unknown): unknown;

  /** Gives `value` back. */
  abstract set(key: unknown, value: unknown): unknown;

  /** `changes` is what it was before the key and the operand were evaluated. */
  abstract update(step: Step, changes: number, key: unknown, operand: unknown): void;

  abstract call(method: string, ...args: unknown[]): unknown;
}

// A use that the compiler has missed must not go unnoticed.
Object.setPrototypeOf(StandIn.prototype, new Proxy({}, { get: giveUp, set: giveUp, has: giveUp }));
