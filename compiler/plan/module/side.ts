import type { Analysis } from '../../analysis/analysis.js';
import type { Fn } from '../../syntax.js';
import type { BuildLayout } from '../../types.js';
import { ts } from '../../typescript.js';
import type { CatchCopy, CodeGuard, StoreCode } from '../code.js';
import type { Numbers } from '../numbers.js';
import type { Slice, Stub } from '../slices/types.js';
import { IncludedClasses } from './classes.js';
import { Copier } from './copier.js';
import { Declarations } from './declarations.js';
import { Factories } from './factories.js';
import { Imports } from './imports.js';
import { ModulePart, Reach, type Mention, type PartRole } from './part.js';
import type { SidePlan } from './types.js';

export interface PlanningContext {
  readonly analysis: Analysis;
  readonly layout: BuildLayout;
  readonly numbers: Numbers;
}

/** Finds what one kind of thread reaches. The workers and the scout differ in how they copy code. */
export abstract class SidePlanner {
  abstract readonly role: 'worker' | 'scout';
  readonly analysis: Analysis;
  readonly layout: BuildLayout;
  readonly numbers: Numbers;
  readonly imports: Imports = new Imports(this);
  readonly declarations: Declarations = new Declarations(this);
  readonly classes: IncludedClasses = new IncludedClasses(this);
  readonly factories: Factories = new Factories(this);
  readonly #parts: ModulePart[] = [];
  readonly #waiting: ModulePart[] = [];
  readonly #planners = new Map<ModulePart, (copier: Copier) => unknown>();
  #depth = 0;

  constructor({ analysis, layout, numbers }: PlanningContext) {
    this.analysis = analysis;
    this.layout = layout;
    this.numbers = numbers;
  }

  abstract guardsOf(node: ts.Node, copier: Copier): readonly CodeGuard[];

  abstract catchOf(clause: ts.CatchClause, copier: Copier): CatchCopy | undefined;

  /** What stands in place of the function's own body. */
  bodyOf(_fn: Fn, _copier: Copier): Slice | Stub | undefined {
    return undefined;
  }

  storeUseOf(_node: ts.Node, _copier: Copier): StoreCode | undefined {
    return undefined;
  }

  /** Whether this code runs in strict mode here, although it may not in the program. */
  tightens(_node: ts.Node): boolean {
    return false;
  }

  numberMethod(_method: ModulePart): number | undefined {
    return undefined;
  }

  /** A part that is planned when it is first needed, so that long chains of calls need no deep stack. */
  later<Content>(
    root: ts.Node,
    plan: (copier: Copier) => Content,
    role: PartRole = 'declaration',
  ): ModulePart<Content> {
    const part = new ModulePart<Content>(root, role);
    this.#parts.push(part);
    this.#waiting.push(part);
    this.#planners.set(part, plan);
    return part;
  }

  /** What can run from `root`. Unless `byName`, without the members that only their names lead to. */
  reach(root: ModulePart, byName = true): Reach {
    return this.extend(new Reach(), [root, ...(byName ? this.classes.implicit() : [])], byName);
  }

  /** Adds to `reach` what can run from these mentions. */
  extend(reach: Reach, mentions: readonly Mention[], byName = true): Reach {
    const pending = [...mentions];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (typeof next === 'string') {
        if (byName && !reach.names.has(next)) pending.push(...this.classes.named(next));
        reach.names.add(next);
      } else if (!(next instanceof ModulePart)) reach.variables.add(next);
      else if (!reach.parts.has(next)) {
        // A part that is being planned must not set off all the others, each inside the one before.
        if (this.#depth > 0) this.#plan(next);
        else this.#planAll();
        reach.parts.add(next);
        for (const mention of next.mentions.keys()) pending.push(mention);
      }
    }
    return reach;
  }

  /** Repeats `explore` until it includes no more classes, each of which may add members to any reach. */
  untilStable<Outcome>(explore: () => Outcome): Outcome {
    const count = (): number => this.classes.included.size + this.declarations.constructors.length;
    for (;;) {
      const before = count();
      const outcome = explore();
      this.#planAll();
      if (count() === before) return outcome;
    }
  }

  /** The class members that have been reached from anywhere. */
  members(): ModulePart[] {
    return this.#parts.filter(({ root, role }) => ts.isClassElement(root) && role !== 'entry');
  }

  /** Nothing may be added after this. */
  protected finish(): SidePlan {
    const { symbols } = this.analysis;
    const bareImports = this.imports.bare().map((bare) => this.imports.valueOf(bare));
    this.#planAll();
    const variables = this.#parts
      .flatMap(({ mentions }) => [...mentions.keys()])
      .filter(
        (mention): mention is ts.Symbol =>
          typeof mention !== 'string' && !(mention instanceof ModulePart) && symbols.isShared(mention),
      );
    return {
      modules: this.imports.modules(),
      bareImports,
      impliedImports: this.imports.implied(),
      variables: [...new Set(variables)],
      declarations: this.declarations.shared(),
      localDefinitions: this.declarations.local(),
      completions: this.declarations.completions(),
      factories: this.factories.all(),
    };
  }

  #planAll(): void {
    while (this.#waiting.length > 0) this.#plan(this.#waiting.pop()!);
  }

  #plan(part: ModulePart): void {
    const plan = this.#planners.get(part);
    if (plan === undefined) return;
    this.#planners.delete(part);
    this.#depth++;
    part.content = plan(new Copier(this, part));
    this.#depth--;
  }
}
