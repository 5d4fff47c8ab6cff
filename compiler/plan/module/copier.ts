import { contains, isErased, isFn, placeOf, scopeOf, type Fn, type FunctionScope } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode, SourceCopy, FunctionCopy, Name, Pattern, RefusingCode, Rewrite } from '../code.js';
import { memoGuards } from './memos.js';
import type { ModulePart } from './part.js';
import { replacementFor } from './replacements.js';
import type { SidePlanner } from './side.js';

/** Plans the copies of the user's code that make up one part of the task module, and notes what they mention. */
export class Copier {
  readonly side: SidePlanner;
  readonly part: ModulePart;
  /** Expressions whose values are already in temporaries. */
  readonly replaced = new Map<ts.Node, PlannedCode>();
  /** The functions whose local declarations are parts of their own, since they are being sliced. */
  readonly sliced = new Set<FunctionScope>();
  /** Outer variables that the code round this part declares. */
  readonly bound = new Set<ts.Symbol>();

  constructor(side: SidePlanner, part: ModulePart) {
    this.side = side;
    this.part = part;
  }

  /** With `from` and `to`, only that range of it. */
  copy(node: ts.Node, from = node.getStart(), to = node.end): SourceCopy {
    return this.#copy(node, from, to, true);
  }

  /** As `copy`, but nothing is put in place of `node` itself, or round it. */
  inside(node: ts.Node, from = node.getStart()): SourceCopy {
    return this.#copy(node, from, node.end, false);
  }

  asExpression(node: Fn): FunctionCopy {
    // What comes before the keyword, such as `export`, is left out.
    const first =
      ts.isMethodDeclaration(node) || ts.isArrowFunction(node)
        ? node
        : node.getChildren().find(({ kind }) => kind === ts.SyntaxKind.FunctionKeyword)!;
    return { kind: 'function', node, copy: this.inside(node, first.getStart()) };
  }

  /** A variable, function or class, which is mentioned at `at`. */
  name(symbol: ts.Symbol, at: ts.Node): Name {
    const { symbols, constants } = this.side.analysis;
    const { part } = this;
    const declaration = symbols.declarationOf(symbol)!;
    const isInline =
      !symbols.isShared(symbol) &&
      contains(part.root, declaration) &&
      !(declaration === part.root && part.role === 'entry') &&
      !this.sliced.has(scopeOf(declaration));
    if (!isInline && !this.bound.has(symbol))
      part.mention(constants.isCode(symbol) ? this.side.declarations.declare(symbol) : symbol, at.pos);
    return { kind: 'name', symbol };
  }

  /** The target of an assignment that binds what a declaration binds. */
  target(node: ts.BindingName): Name | Pattern {
    if (ts.isIdentifier(node)) return this.name(this.side.analysis.symbols.named(node)!, node);
    const elements = node.elements.map((element) => {
      if (ts.isOmittedExpression(element)) return undefined;
      const key = element.propertyName;
      return {
        node: element,
        target: this.target(element.name),
        initialiser: element.initializer && this.copy(element.initializer),
        computedKey: key && ts.isComputedPropertyName(key) ? this.copy(key) : undefined,
      };
    });
    return { kind: 'pattern', node, elements };
  }

  /** Code that gives up. `reason` completes "The task ...". */
  refuse(node: ts.Node, reason: string, fix: string): RefusingCode {
    this.part.obstacle ??= { place: placeOf(node), reason: `it ${reason}`, fix };
    return { kind: 'refusal', node, reason };
  }

  #copy(node: ts.Node, from: number, to: number, itself: boolean): SourceCopy {
    let changes: Rewrite[] = [];
    const visit = (current: ts.Node): void => {
      if (current.end <= from || current.pos >= to || isErased(current)) return;
      const body = this.#newBodyFor(current);
      // A block takes no guard, even where it stands for an expression.
      const guards = body ? [] : this.side.guardsOf(current, this).concat(memoGuards(current, this));
      const replacement =
        body ??
        this.replaced.get(current) ??
        replacementFor(current, this) ??
        this.side.storeUseOf(current, this);
      if (replacement) return void changes.push({ node: current, guards, replacement, changes: [] });
      if (guards.length === 0) return ts.forEachChild(current, visit);
      const outer = changes;
      outer.push({ node: current, guards, replacement, changes: (changes = []) });
      ts.forEachChild(current, visit);
      changes = outer;
    };
    this.part.copied.push(node);
    if (itself) visit(node);
    else ts.forEachChild(node, visit);
    return { kind: 'copy', node, from, to, changes };
  }

  #newBodyFor(node: ts.Node): PlannedCode | undefined {
    const { parent } = node;
    const isBody = (parent as Fn | undefined)?.body === node && isFn(parent) && !this.sliced.has(parent);
    return isBody && !this.replaced.has(node) ? this.side.bodyOf(parent, this) : undefined;
  }
}
