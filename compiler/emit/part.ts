import type { ts } from 'ts-morph';
import type { Import } from '../analysis/symbols.js';
import type { Obstacle } from '../types.js';
import type { StateRoot } from './packages.js';

/** A name is that of a class member, for code whose receiver has no known class. */
export type Mention = Part | ts.Symbol | string;

/** What code may touch beyond the program's own declarations. */
export type Trait =
  'context' | 'buffers' | 'shares-badly' | 'any-package' | `module:${string}` | `name:${string}`;

/** One piece of the task module: a declaration, a class member, a task's entry or the rest of a function. */
export class Part {
  /** The source that it is made from. */
  readonly root: ts.Node;
  text = '';
  /** With the last position at which each is mentioned. Symbols are variables that hold data. */
  readonly mentions = new Map<Mention, number>();
  readonly assigned = new Set<ts.Symbol>();
  readonly traits = new Set<Trait>();
  /** The values through which it reaches packages. */
  readonly stateRoots = new Set<StateRoot>();
  /** Something in it that gives up when it is run. */
  obstacle: Obstacle | undefined;
  /** What it loads, if it stands for an import that is not in the source. */
  implied: Import | undefined;

  constructor(root: ts.Node) {
    this.root = root;
  }

  mention(what: Mention, at = Infinity): void {
    this.mentions.set(what, Math.max(at, this.mentions.get(what) ?? 0));
  }
}

/** All that some code can run or touch. */
export class Reach {
  readonly parts = new Set<Part>();
  readonly variables = new Set<ts.Symbol>();
  readonly names = new Set<string>();

  has(trait: Trait): boolean {
    return [...this.parts].some(({ traits }) => traits.has(trait));
  }

  assigns(symbol: ts.Symbol): boolean {
    return [...this.parts].some(({ assigned }) => assigned.has(symbol));
  }
}
