import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { dotted, fileAccess, INSPECTS_RETURNS, STORES } from '../../analysis/builtins.js';
import type { CodeEffects } from '../../analysis/effects.js';
import { goesOnWith } from '../../annotations/searches.js';
import {
  boundNames,
  calledName,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isLoop,
  isPlainAssignment,
  isReference,
  isShortCircuit,
  walk,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode } from '../code.js';
import type { Copier } from '../module/copier.js';
import type { Relevance } from './relevance.js';
import type { Hoisted, Invalidation, ResumeSite, SliceStatement, Temporary } from './types.js';

export const UNKNOWN: PlannedCode = { kind: 'unknown' };

/** Plans the expressions of a slice: calls are issued first, and what needs their results waits or is dropped. */
export class SliceExpressions {
  readonly temporaries: Temporary[] = [];
  readonly #copier: Copier;
  readonly #analysis: Analysis;
  readonly #relevance: Relevance;
  readonly #points: readonly ResumeSite[];

  constructor(copier: Copier, relevance: Relevance, points: readonly ResumeSite[]) {
    this.#points = points;
    this.#copier = copier;
    this.#analysis = copier.side.analysis;
    this.#relevance = relevance;
  }

  temporary(): Temporary {
    const temporary: Temporary = { kind: 'temporary', id: this.temporaries.length };
    this.temporaries.push(temporary);
    return temporary;
  }

  /** The calls in `node`, in order. Later copies of `node` have their temporaries instead. */
  hoist(node: ts.Node): Hoisted[] {
    const { drivers, symbols } = this.#analysis;
    if (!drivers.bears(node) || isFn(node) || this.#copier.replaced.has(node)) return [];
    if (ts.isConditionalExpression(node) || isShortCircuit(node)) return this.#hoistChoice(node);
    const foreign = ts.isCallExpression(node) ? symbols.foreign(node.expression) : undefined;
    const isSite = drivers.sitesAt(node).length > 0;
    const calls: Hoisted[] = [];
    ts.forEachChild(node, (child) => void calls.push(...this.hoist(child)));
    if (isSite) return [...calls, this.#store(node, this.#call(node as ts.CallExpression))];
    const ordersCalls =
      drivers.awaitsCalls(node) || (foreign !== undefined && dotted(foreign).startsWith('Promise.'));
    return ordersCalls ? [...calls, this.#store(node, this.#copier.inside(node))] : calls;
  }

  /** Whether it can be evaluated later, and more than once. */
  isPure(node: ts.Node): boolean {
    return this.assignedBy(node)?.length === 0;
  }

  /** The outer variables that `node` assigns, if that is all that it does. */
  assignedBy(node: ts.Node, effects: CodeEffects = this.#effectsOf(node)): ts.Symbol[] | undefined {
    if (effects.readsFiles || effects.writesFiles || effects.changesContext || effects.reachesOut)
      return undefined;
    // A second try would draw other numbers.
    if (effects.random) return undefined;
    const isUnhoisted = (part: ts.Node): boolean =>
      !this.#isHoisted(part, node) &&
      (ts.isAwaitExpression(part) ||
        ts.isYieldExpression(part) ||
        (ts.isForOfStatement(part) && part.awaitModifier !== undefined) ||
        part.kind === ts.SyntaxKind.SuperKeyword ||
        this.#analysis.drivers.sitesAt(part).length > 0);
    if (findOwn(node, isUnhoisted).length > 0) return undefined;
    const assigned = new Set<ts.Symbol>();
    for (const write of effects.writes) {
      for (const { root, keys } of this.#analysis.aliases.expand(write, node)) {
        const declaration = root === THIS ? undefined : this.#analysis.symbols.declarationOf(root)!;
        if (
          declaration &&
          declaration !== node &&
          contains(node, declaration) &&
          !this.#isBoundBy(declaration, node)
        )
          continue;
        if (root === THIS || keys.length > 0 || !contains(node, write.node)) return undefined;
        assigned.add(root);
      }
    }
    return [...assigned];
  }

  /** The value of `node`, or a future for it. */
  lazy(node: ts.Node): PlannedCode {
    const value = inner(node);
    const copier = this.#copier;
    const isLiteral = ts.isArrayLiteralExpression(value) || ts.isObjectLiteralExpression(value);
    if (copier.replaced.has(value) || ts.isSpreadElement(value)) return copier.copy(node);
    if (
      isLiteral &&
      findOwn(value, (part) => ts.isSpreadElement(part) || ts.isSpreadAssignment(part)).length === 0
    ) {
      const parts = ts.isArrayLiteralExpression(value)
        ? value.elements
        : value.properties.filter(ts.isPropertyAssignment).map(({ initializer }) => initializer);
      return this.#withLazy(parts, node);
    }
    const operands = this.#operandsOf(node);
    const isTrivial =
      isReference(value) ||
      isFn(value) ||
      (operands.length === 0 && !isAccess(value) && !ts.isCallExpression(value));
    if (isTrivial || !this.isPure(node)) return copier.copy(node);
    return { kind: 'derived', operands, value: copier.copy(node) };
  }

  /** `statement`, which is made from `node`, does no more than assign these variables. */
  defer(node: ts.Node, variables: readonly ts.Symbol[], statement: SliceStatement): SliceStatement {
    const assigned = variables.map((symbol) => this.#copier.name(symbol, node));
    return { kind: 'deferred', statement, assigned, operands: [...assigned, ...this.#operandsOf(node)] };
  }

  /** An expression whose value is not needed. What it stores may be a future. */
  effect(node: ts.Node): PlannedCode {
    const value = inner(node);
    const copier = this.#copier;
    if (isPlainAssignment(value) && isAccess(inner(value.left))) return this.#withLazy([value.right], node);
    const stores =
      ts.isCallExpression(value) && STORES.has(calledName(value) ?? '') && !copier.replaced.has(value);
    const stored = stores ? value.arguments.filter((argument) => !this.#needsValue(inner(argument))) : [];
    return this.#withLazy(stored, node);
  }

  /** Whatever `nodes` would have written, and is in scope at `at`. */
  invalidate(
    nodes: readonly ts.Node[],
    at: ts.Node,
    effectsOf: (node: ts.Node) => CodeEffects,
  ): Invalidation[] {
    const { constants, symbols } = this.#analysis;
    const places = nodes
      .flatMap((node) => this.#relevance.writesOf(effectsOf(node)))
      .flatMap(({ root, keys }): Invalidation | [] => {
        if (root === THIS) return { kind: 'this', keys };
        if (!symbols.isShared(root) && !symbols.isVisibleAt(root, at)) return [];
        const isBlockScoped = root.flags & ts.SymbolFlags.BlockScopedVariable;
        if (isBlockScoped && isLoop(at) && contains(at, symbols.declarationOf(root)!)) return [];
        if (!constants.isCode(root)) return { kind: 'variable', name: this.#copier.name(root, at), keys };
        const isStaticField = keys.length > 0 && root.flags & ts.SymbolFlags.Class;
        return isStaticField ? { kind: 'class', name: this.#copier.name(root, at), keys } : [];
      });
    const files = nodes
      .flatMap((node) => (this.#relevance.isKept(node) ? findOwn(node, ts.isCallExpression) : []))
      .flatMap((call): Invalidation | [] => {
        const foreign = symbols.foreign(call.expression);
        const [path] = call.arguments;
        const writes = foreign && fileAccess(foreign) === 'write' && /File(Sync)?$/.test(dotted(foreign));
        return writes && path && this.isPure(path) ? { kind: 'file', path: this.#copier.copy(path) } : [];
      });
    return [...places, ...files];
  }

  /** A condition that the scout waits for, unless it has effects. */
  settle(node: ts.Node): PlannedCode {
    const value = this.#copier.copy(node);
    return { kind: this.isPure(node) ? 'settled' : 'forced', value };
  }

  /** A condition that may be left undecided. `tasks` are those whose calls depend on it. */
  decide(node: ts.Node, tasks?: readonly number[]): PlannedCode {
    const value = this.#copier.copy(node);
    if (this.isPure(node)) return { kind: 'decided', value, tasks };
    const suspends = (part: ts.Node): boolean =>
      !this.#isHoisted(part, node) && (ts.isAwaitExpression(part) || ts.isYieldExpression(part));
    return { kind: findOwn(node, suspends).length > 0 ? 'forced' : 'decided', value };
  }

  #needsValue(node: ts.Node): boolean {
    return this.#copier.side.guardsOf(node, this.#copier).some(({ kind }) => kind !== 'register');
  }

  #isBoundBy(declaration: ts.Node, node: ts.Node): boolean {
    const isVar =
      (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) === 0 &&
      ts.isVariableDeclaration(declaration);
    return (
      isVar ||
      (ts.isVariableDeclaration(node) && boundNames(node.name).some(({ parent }) => parent === declaration))
    );
  }

  #effectsOf(node: ts.Node): CodeEffects {
    return this.#analysis.effects.without(node, (part) => this.#copier.replaced.has(part));
  }

  #isHoisted(part: ts.Node, within: ts.Node): boolean {
    return (
      ts.findAncestor(part, (found) => this.#copier.replaced.has(found) || (found === within && 'quit')) !==
      undefined
    );
  }

  #store(node: ts.Node, value: PlannedCode): Hoisted {
    const temporary = this.temporary();
    this.#copier.replaced.set(node, temporary);
    return { temporary, value };
  }

  #withLazy(parts: readonly ts.Node[], whole: ts.Node): PlannedCode {
    const { replaced } = this.#copier;
    const fresh = parts.filter((part) => !replaced.has(part) && !ts.isOmittedExpression(part));
    for (const [part, code] of fresh.map((part) => [part, this.lazy(part)] as const))
      replaced.set(part, code);
    const copy = this.#copier.copy(whole);
    for (const part of fresh) replaced.delete(part);
    return copy;
  }

  /** The variables and temporaries whose present values a deferred evaluation of `node` must keep. */
  #operandsOf(node: ts.Node): PlannedCode[] {
    const { symbols, constants } = this.#analysis;
    const operands: PlannedCode[] = [];
    walk(node, (part) => {
      const temporary = this.#copier.replaced.get(part);
      const symbol = isReference(part) || isAccess(part) ? symbols.named(part) : undefined;
      if (temporary) operands.push(temporary);
      else if (symbol && !constants.isCode(symbol) && !contains(node, symbols.declarationOf(symbol)!))
        operands.push(this.#copier.name(symbol, part));
      return temporary === undefined && symbol === undefined;
    });
    return operands;
  }

  #call(call: ts.CallExpression): PlannedCode {
    const { drivers } = this.#analysis;
    const sites = drivers.sitesAt(call);
    if (!sites.every((site) => drivers.canFollow(site))) return { kind: 'stop' };
    if (sites.some(drivers.isQueued))
      return { kind: 'queued', callback: this.#copier.copy(call.arguments[0]) };
    const direct = sites.filter(({ isCallback }) => !isCallback);
    const isPlain =
      direct.length > 0 && direct.every(({ reference }) => reference === inner(call.expression));
    const isSearch = drivers.isSearch(call as ts.Node);
    const given = (call.arguments ?? []).map((argument, index): PlannedCode => {
      const isUnused =
        isPlain &&
        !drivers.bears(argument) &&
        direct.every(
          (site) => !drivers.tasks.has(site.target) && !this.#relevance.needsArgument(site, index),
        );
      const isCallback = sites.some(({ reference }) => reference === inner(argument));
      if (isUnused && !isCallback && this.#relevance.writesOf(this.#effectsOf(argument)).length === 0)
        return UNKNOWN;
      if (isPlain) return this.lazy(argument);
      const copy = this.#copier.copy(argument);
      const point = this.#points.find((each) => each.callback === argument)?.id;
      const callback: PlannedCode =
        point === undefined ? copy : { kind: 'resumed-callback', point, callback: copy };
      return isSearch && isCallback
        ? { kind: 'searching', callback, goesOnWith: goesOnWith(call) }
        : callback;
    });
    return {
      kind: 'call',
      node: call,
      callee: this.#copier.copy(call.expression),
      arguments: given,
      isSearch,
      isResultUnknown: direct.length === 0 && INSPECTS_RETURNS.has(calledName(call) ?? ''),
    };
  }

  /** `a ? b : c`, `a && b` and their like make their calls only if the condition says so. */
  #hoistChoice(node: ts.ConditionalExpression | ts.BinaryExpression): Hoisted[] {
    const { drivers } = this.#analysis;
    const [test, ...ways] = ts.isConditionalExpression(node)
      ? [node.condition, node.whenTrue, node.whenFalse]
      : [node.left, node.right];
    const calls = this.hoist(test);
    const sites = ways.flatMap((way) => drivers.sitesIn(way));
    if (sites.length === 0) return calls;
    const condition = this.temporary();
    calls.push({ temporary: condition, value: this.lazy(test) });
    const choice: PlannedCode = {
      kind: 'choice',
      node,
      condition,
      ways: ways.map((way) => ({ kind: 'sequence', calls: this.hoist(way), value: this.lazy(way) })),
      decision: this.temporary(),
      tasks: sites.some((site) => drivers.repeats(site, node)) ? undefined : drivers.tasksOf(sites),
    };
    return [...calls, this.#store(node, choice)];
  }
}
