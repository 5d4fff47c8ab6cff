import type { Analysis } from '../../analysis/analysis.js';
import { isAbort } from '../../analysis/jumps.js';
import { boundNames, inner, isPlainAssignment } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { SourceCopy, Name, Pattern } from '../code.js';
import type { Copier } from '../module/copier.js';
import { SliceExpressions, UNKNOWN } from './expressions.js';
import type { Relevance } from './relevance.js';
import type { SliceStatement } from './types.js';

const NOTHING: SliceStatement = { kind: 'nothing' };

/** Plans a slice's statements that hold no others. */
export class SimpleStatements {
  /** Inside a statement that makes no calls and succeeds or fails as a whole. */
  isPlain = false;
  readonly #copier: Copier;
  readonly #analysis: Analysis;
  readonly #relevance: Relevance;
  readonly #expressions: SliceExpressions;

  constructor(copier: Copier, relevance: Relevance, expressions: SliceExpressions) {
    this.#copier = copier;
    this.#analysis = copier.side.analysis;
    this.#relevance = relevance;
    this.#expressions = expressions;
  }

  /** `statement` runs if its values are there. If not, it is deferred, or what it writes becomes unknown. */
  attempt(
    node: ts.Node,
    statement: SliceStatement,
    assigned: readonly ts.Symbol[] | undefined,
  ): SliceStatement {
    if (this.isPlain) return statement;
    if (assigned?.length) return this.#expressions.defer(node, assigned, statement);
    const invalidations = this.#expressions.invalidate([node], node, this.#relevance.residueOf);
    return { kind: 'attempt', statement, invalidations, returns: statement.kind === 'return' };
  }

  plan(node: ts.Node): SliceStatement {
    if (!this.#relevance.isKept(node)) return NOTHING;
    return { kind: 'simple', calls: this.#expressions.hoist(node), rest: this.rest(node) };
  }

  /** What is left of a simple statement when its calls have been made. */
  rest(node: ts.Node): SliceStatement {
    const [relevance, expressions] = [this.#relevance, this.#expressions];
    if (ts.isThrowStatement(node)) return { kind: 'throw' };
    const fence = relevance.fenceAt(node);
    if (fence?.onlyOrders && !ts.isReturnStatement(node) && !ts.isExpression(node))
      return { kind: 'yield', invalidations: expressions.invalidate([node], node, relevance.residueOf) };
    if (fence || isAbort(node, this.#analysis.symbols.checker)) return { kind: 'stop' };
    if (ts.isBreakOrContinueStatement(node)) return { kind: 'jump', node };
    const isWhole = relevance.isKeptWhole(node);
    if (ts.isReturnStatement(node) || ts.isExpression(node)) {
      const value = ts.isReturnStatement(node) ? node.expression : node;
      if (value === undefined) return { kind: 'return', value };
      const hoisted = this.#copier.replaced.get(inner(value));
      if (hoisted || !isWhole) return { kind: 'return', value: hoisted ?? UNKNOWN };
      return this.attempt(node, { kind: 'return', value: expressions.lazy(value) }, undefined);
    }
    if (!isWhole || ts.isExportAssignment(node)) return NOTHING;
    return ts.isVariableDeclaration(node)
      ? this.declaration(node)
      : this.expression((node as ts.ExpressionStatement).expression, node);
  }

  declaration(node: ts.VariableDeclaration): SliceStatement {
    const { symbols, constants } = this.#analysis;
    const { name, initializer } = node;
    if (boundNames(name).some((bound) => constants.isCode(symbols.named(bound)!))) return NOTHING;
    const target = this.#copier.target(name);
    if (initializer === undefined) return { kind: 'assign', target, value: { kind: 'undefined' } };
    if (ts.isIdentifier(name)) return this.#assign(node, target, initializer);
    const value = this.#copier.copy(initializer);
    return this.attempt(node, { kind: 'assign', target, value }, this.#expressions.assignedBy(node));
  }

  #assign(node: ts.Node, target: Name | Pattern | SourceCopy, value: ts.Node): SliceStatement {
    if (this.isPlain) return { kind: 'assign', target, value: this.#copier.copy(value) };
    const statement: SliceStatement = { kind: 'assign', target, value: this.#expressions.lazy(value) };
    // A pure value that is not known yet becomes a future.
    return this.#expressions.isPure(value) ? statement : this.attempt(node, statement, undefined);
  }

  expression(expression: ts.Node, node: ts.Node): SliceStatement {
    const [copier, expressions, bare] = [this.#copier, this.#expressions, inner(expression)];
    if (this.isPlain) return { kind: 'evaluate', value: copier.copy(expression) };
    if (ts.isCallExpression(bare) && bare.expression.kind === ts.SyntaxKind.SuperKeyword)
      return { kind: 'super', value: copier.copy(expression) };
    if (isPlainAssignment(bare) && ts.isIdentifier(bare.left))
      return this.#assign(node, copier.copy(bare.left), bare.right);
    const assigned = expressions.assignedBy(node);
    const value = assigned?.length ? copier.copy(expression) : expressions.effect(expression);
    return this.attempt(node, { kind: 'evaluate', value }, assigned);
  }
}
