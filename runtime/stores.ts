// A store is a variable or a container that a task only updates, or of which it uses single elements. It does not travel
// with the call. A worker logs what the call does to it, and retirement repeats that on the real one.
import type { ExpectedWrite } from './manifest.js';

/** A variable or a property. `assigned` is a variable's place among those that the task assigns. */
export interface CellPlan {
  readonly kind: 'cell';
  readonly assigned?: number | undefined;
}

export interface ContainerPlan {
  readonly kind: 'container';
  /** The task looks at elements, or at the length. */
  readonly reads?: boolean | undefined;
  readonly measures?: boolean | undefined;
  /** It has the likes of `a[i] += x`, which are cheaper to compute than to log, as long as no two calls share an element. */
  readonly accumulates?: boolean | undefined;
}

/** An object on the way to stores. `others` are all the other properties that the task touches. */
export interface HolderPlan {
  readonly kind: 'holder';
  readonly parts: readonly (readonly [key: string, plan: StorePlan])[];
  readonly others: readonly string[];
}

export type StorePlan = CellPlan | ContainerPlan | HolderPlan;

export interface TaskStores {
  readonly inputs: readonly { readonly input: number; readonly plan: StorePlan }[];
  /** How many inputs the task has. A call whose stores have been cut out has one more. */
  readonly inputCount: number;
  /** What it is expected to change besides, and whether it assigns any other variable. */
  readonly otherWrites: readonly ExpectedWrite[];
  readonly assignsOthers: boolean;
}

/** What a logged update does with the old value and its operand. */
export const Step = {
  set: 0,
  add: 1,
  subtract: 2,
  /** `++` and `--`, which make a number of a string. */
  count: 3,
  /** `(old ?? 0) + operand` and `(old || 0) + operand` */
  addToNullish: 4,
  addToFalsy: 5,
  or: 6,
  and: 7,
  xor: 8,
  /** `if (operand < old) old = operand`, and so on. */
  less: 9,
  lessOrEqual: 10,
  greater: 11,
  greaterOrEqual: 12,
  multiply: 13,
  divide: 14,
  min: 15,
  max: 16,
  /** The methods of arrays, sets and maps. */
  push: 17,
  fill: 18,
  copy: 19,
  insert: 20,
  remove: 21,
} as const;

/** Added to a step that concerns an entry of a `Map`, and not a property. */
export const OF_ENTRY = 32;
