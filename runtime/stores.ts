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

export function someContainer(
  plan: StorePlan,
  test: (container: ContainerPlan) => boolean | undefined,
): boolean {
  if (plan.kind === 'holder') return plan.parts.some(([, part]) => someContainer(part, test));
  return plan.kind === 'container' && test(plan) === true;
}

export interface TaskStores {
  readonly inputs: readonly { readonly input: number; readonly plan: StorePlan }[];
  /** How many inputs the task has. A call whose stores have been cut out has one more. */
  readonly inputCount: number;
  /** What it is expected to change besides, and whether it assigns any other variable. */
  readonly otherWrites: readonly ExpectedWrite[];
  readonly assignsOthers: boolean;
}

/** What a logged update does with the old value and its operand. */
export const enum Step {
  set,
  add,
  subtract,
  /** `++` and `--`, which make a number of a string. */
  count,
  /** `(old ?? 0) + operand` and `(old || 0) + operand` */
  addToNullish,
  addToFalsy,
  or,
  and,
  xor,
  /** `if (operand < old) old = operand`, and so on. */
  less,
  lessOrEqual,
  greater,
  greaterOrEqual,
  multiply,
  divide,
  min,
  max,
  /** The methods of arrays, sets and maps. */
  push,
  fill,
  copy,
  insert,
  remove,
  /** Its operand is a typed array of further steps, which are all numbers. */
  bulk,
  /** Added to a step that concerns an entry of a `Map`, and not a property. */
  ofEntry = 32,
}
