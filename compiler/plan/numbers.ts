import type { Portable } from '../analysis/function-values.js';
import { memoised } from '../collections.js';
import type { ts } from '../typescript.js';
import type { StateRoot } from './module/part.js';

function numbering<Key>(): { readonly keys: readonly Key[]; readonly of: (key: Key) => number } {
  const keys: Key[] = [];
  return { keys, of: memoised((key: Key) => keys.push(key) - 1) };
}

/** The numbers on which the edited program, the scout and the workers agree. Each thing gets the next when it is first planned. */
export class Numbers {
  readonly variables = numbering<ts.Symbol>();
  /** These are part of the tasks' fingerprints. */
  readonly classes = numbering<ts.ClassLikeDeclaration>();
  readonly constructors = numbering<ts.Symbol>();
  readonly roots = numbering<StateRoot>();
  /** Those through which other threads know the classes of instances that they may be sent. */
  readonly instanceRoots = new Set<ts.Symbol>();
  readonly files = numbering<ts.SourceFile>();
  /** Those that travel as values, by their nodes. */
  readonly functions = new Map<ts.Node, Portable>();
  /** The nodes of the draws of random numbers that the scout makes too. */
  readonly draws = numbering<ts.Node>();
  readonly #tries = numbering<ts.Node>();

  /** The number of a class that is written as a function. It is that of no other class. */
  classIdOf(constructor: ts.Symbol): number {
    return (1 << 16) + this.constructors.of(constructor);
  }

  /** Two that share a bit cost a prediction at worst. */
  bitOf(statement: ts.TryStatement): number {
    return 1 << (this.#tries.of(statement) % 30);
  }
}
