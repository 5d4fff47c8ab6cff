import { hasOwnCopy } from '../../syntax.js';
import type { ExternalImport } from '../../analysis/symbols.js';
import type { Obstacle } from '../../types.js';
import type { ts } from '../../typescript.js';

/** A name is that of a class member, for code whose receiver has no known class. */
export type Mention = ModulePart | ts.Symbol | string;

/** What code may touch beyond the program's own declarations. */
export type Trait =
  'context' | 'buffers' | 'shares-badly' | 'any-package' | `module:${string}` | `name:${string}`;

/** A value through which code reaches packages: a top-level name, an import that is only implied, or an `import()`. */
export type StateRoot = ts.Symbol | ExternalImport | ts.CallExpression;

/** An entry is a function's body that is run without its own parameter list. */
export type PartRole = 'declaration' | 'entry' | 'setting';

/** A node in the graph of what reaches what: a declaration, a class member, a task's entry or the rest of a function. */
export class ModulePart<Content = unknown> {
  /** The source that it is made from. */
  readonly root: ts.Node;
  readonly role: PartRole;
  /** Set once it has been planned. */
  content!: Content;
  /** The nodes that it copies, whole or in part. */
  readonly copied: ts.Node[] = [];
  /** With the last position at which each is mentioned. Symbols are variables that hold data. */
  readonly mentions = new Map<Mention, number>();
  readonly assigned = new Set<ts.Symbol>();
  readonly traits = new Set<Trait>();
  readonly stateRoots = new Set<StateRoot>();
  /** Whether it looks at where its file lies. */
  seesLocation = false;
  /** Something in it that gives up when it is run. */
  obstacle: Obstacle | undefined;
  /** What it loads, if it stands for an import that is not in the source. */
  implied: ExternalImport | undefined;

  constructor(root: ts.Node, role: PartRole) {
    this.root = root;
    this.role = role;
  }

  mention(what: Mention, at = Infinity): void {
    this.mentions.set(what, Math.max(at, this.mentions.get(what) ?? 0));
  }
}

/** All that some code can run or touch. */
export class Reach {
  readonly parts = new Set<ModulePart>();
  readonly variables = new Set<ts.Symbol>();
  readonly names = new Set<string>();

  has(trait: Trait): boolean {
    for (const { traits } of this.parts) if (traits.has(trait)) return true;
    return false;
  }

  /** For an outer variable. A task may reach the function that it stands in, but only another call of that. */
  assigns(symbol: ts.Symbol): boolean {
    for (const { assigned, root } of this.parts)
      if (assigned.has(symbol) && !hasOwnCopy(root, symbol)) return true;
    return false;
  }
}
