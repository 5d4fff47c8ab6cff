import { Step } from '../../stores.js';

/** What a call has done to a container without looking into it. */
export type JournalLog = readonly [
  /** In threes: a step, a key and an operand. */
  steps: readonly unknown[],
  /** Integers that were added before any of the steps. */
  sums?: Sums,
  /** In twos: a key, and the log of the container that was there at the call. */
  children?: readonly unknown[],
];

/** `totals` are in twos: a key and a sum. No sum has been further from 0 than `magnitude`. */
export type Sums = readonly [step: Step, magnitude: number, totals: readonly unknown[]];

/** The bytes of some elements. `runs` are in twos: the first byte, and how many. A few bytes are latin1 text. */
export type Excerpt = readonly [runs: readonly number[], bytes: Uint8Array | string];

export type ElementsLog = readonly [written?: Excerpt, read?: Excerpt, updates?: JournalLog];

export type EntriesLog = readonly [
  /** As for a table. */
  reads: Uint8Array,
  /** An outcome for the objects that were read, and the new contents of those typed arrays that have changed. */
  changes: Uint8Array,
  contents: readonly (Uint8Array | undefined)[],
  updates: JournalLog,
];

/** The new value. The types say `number`, but the operators do as they would have for any primitive. */
export function combine(step: Step, old: number, operand: number): number {
  switch (step) {
    case Step.add:
      return old + operand;
    case Step.subtract:
      return old - operand;
    case Step.count:
      return operand > 0 ? ++old : --old;
    case Step.addToNullish:
      return (old ?? 0) + operand;
    case Step.addToFalsy:
      return (old || 0) + operand;
    default:
      return combineOtherwise(step, old, operand);
  }
}

function combineOtherwise(step: Step, old: number, operand: number): number {
  if (step === Step.or) return old | operand;
  if (step === Step.and) return old & operand;
  if (step === Step.xor) return old ^ operand;
  if (step === Step.multiply) return old * operand;
  if (step === Step.divide) return old / operand;
  if (step === Step.min) return Math.min(old, operand);
  if (step === Step.max) return Math.max(old, operand);
  return replaces(step, old, operand) ? operand : old;
}

export function isComparison(step: Step): boolean {
  return step >= Step.less && step <= Step.greaterOrEqual;
}

/** For a comparison. */
export function replaces(step: Step, old: number, operand: number): boolean {
  if (step === Step.less) return operand < old;
  if (step === Step.lessOrEqual) return operand <= old;
  return step === Step.greater ? operand > old : operand >= old;
}

/** The step by which a sum of such steps with integers is added to an integer, or -1 if they have no sum. */
export function summingStep(step: Step): number {
  if (step >= Step.add && step <= Step.count) return Step.add;
  const bare = step & ~Step.ofEntry;
  return bare === Step.addToNullish || bare === Step.addToFalsy ? step : -1;
}
