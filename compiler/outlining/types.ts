import type { Counting } from '../analysis/trusted/counting.js';
import type { MovedVariables, Run } from '../analysis/trusted/moves.js';
import type { ts } from '../typescript.js';

/** Some work, which becomes a task of its own. */
export type Piece =
  | { readonly kind: 'statements'; readonly nodes: Run; readonly variables: MovedVariables }
  | { readonly kind: 'expression'; readonly nodes: readonly [ts.Node] }
  /** A call without its arguments, which the program works out. */
  | { readonly kind: 'call'; readonly nodes: readonly [ts.CallExpression] }
  /** A whole loop, of which each call makes as many rounds as the runtime says. */
  | { readonly kind: 'stride'; readonly nodes: readonly [ts.ForStatement]; readonly counting: Counting };

/** A task's body in pieces. Whatever lies between them stays in the program. */
export interface Cut {
  readonly pieces: readonly Piece[];
  /** The code that was cut: the body, and those of functions that it calls. */
  readonly bodies: readonly ts.Node[];
}
