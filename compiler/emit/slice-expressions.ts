import { ts } from 'ts-morph';
import { THIS } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { dotted, fileAccess, INSPECTS_RETURNS, STORES } from '../analysis/builtins.js';
import type { Effects } from '../analysis/effects.js';
import type { Relevance } from '../analysis/relevance.js';
import {
  boundNames,
  calledName,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isPlainAssignment,
  isReference,
  isShortCircuit,
  walk,
} from '../analysis/syntax.js';
import type { Renderer } from './render.js';
import { isVisibleAt } from './tasks.js';

/** Writes the expressions of a slice: calls are issued first, and what needs their results waits or is dropped. */
export class SliceExpressions {
  readonly temporaries: string[] = [];
  readonly #renderer: Renderer;
  readonly #analysis: Analysis;
  readonly #relevance: Relevance;

  constructor(renderer: Renderer, relevance: Relevance) {
    this.#renderer = renderer;
    this.#analysis = renderer.bundle.analysis;
    this.#relevance = relevance;
  }

  temporary(): string {
    const name = `$ss_${this.#renderer.replaced.size}_${this.temporaries.length}`;
    this.temporaries.push(name);
    return name;
  }

  /** Expressions that make the calls in `node`, in order, and leave their futures in temporaries. */
  hoist(node: ts.Node): string[] {
    const { drivers, symbols } = this.#analysis;
    if (!drivers.bears(node) || isFn(node)) return [];
    if (ts.isConditionalExpression(node) || isShortCircuit(node)) return this.#hoistChoice(node);
    const foreign = ts.isCallExpression(node) ? symbols.foreign(node.expression) : undefined;
    const isSite = drivers.sitesAt(node).length > 0;
    const steps: string[] = [];
    ts.forEachChild(node, (child) => void steps.push(...this.hoist(child)));
    if (isSite) return [...steps, this.#store(node, this.#call(node as ts.CallExpression))];
    const ordersCalls =
      drivers.awaitsCalls(node) || (foreign !== undefined && dotted(foreign).startsWith('Promise.'));
    return ordersCalls ? [...steps, this.#store(node, this.#renderer.inside(node))] : steps;
  }

  /** Whether it can be evaluated later, and more than once. */
  isPure(node: ts.Node): boolean {
    return this.assignedBy(node)?.length === 0;
  }

  /** The outer variables that `node` assigns, if that is all that it does. */
  assignedBy(node: ts.Node, effects: Effects = this.#effectsOf(node)): ts.Symbol[] | undefined {
    if (effects.readsFiles || effects.writesFiles || effects.changesContext || effects.reachesOut)
      return undefined;
    const isUnhoisted = (part: ts.Node): boolean =>
      !this.#isHoisted(part, node) &&
      (ts.isAwaitExpression(part) ||
        ts.isYieldExpression(part) ||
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
  lazy(node: ts.Node): string {
    const value = inner(node);
    const renderer = this.#renderer;
    const isLiteral = ts.isArrayLiteralExpression(value) || ts.isObjectLiteralExpression(value);
    if (renderer.replaced.has(value) || ts.isSpreadElement(value)) return renderer.render(node);
    if (
      isLiteral &&
      findOwn(value, (part) => ts.isSpreadElement(part) || ts.isSpreadAssignment(part)).length === 0
    ) {
      const parts = ts.isArrayLiteralExpression(value)
        ? value.elements
        : value.properties.filter(ts.isPropertyAssignment).map(({ initializer }) => initializer);
      return this.#withLazy(parts, node);
    }
    const operands = this.#operandsOf(node, []);
    const isTrivial =
      isReference(value) ||
      isFn(value) ||
      (operands.length === 0 && !isAccess(value) && !ts.isCallExpression(value));
    if (isTrivial || !this.isPure(node)) return renderer.render(node);
    return `$ss.derive((${operands.join(', ')}) => (${renderer.render(node)})${operands.map((name) => `, ${name}`).join('')})`;
  }

  /** Runs `code`, which does no more than assign these variables, now or when its operands are there. */
  lazyAssignment(node: ts.Node, assigned: readonly ts.Symbol[], code: string): string {
    const targets = assigned.map((symbol) => this.#renderer.name(symbol, node)).join(', ');
    const operands = this.#operandsOf(node, assigned);
    return `[${targets}] = $ss.deriveAll(${assigned.length}, (${operands.join(', ')}) => { ${code} return [${targets}]; }, ${operands.join(', ')})`;
  }

  /** An expression whose value is not needed. What it stores may be a future. */
  effect(node: ts.Node): string {
    const value = inner(node);
    if (isPlainAssignment(value) && isAccess(inner(value.left))) return this.#withLazy([value.right], node);
    const stores =
      ts.isCallExpression(value) &&
      STORES.has(calledName(value) ?? '') &&
      !this.#renderer.replaced.has(value);
    const stored = stores
      ? value.arguments.filter((argument) => !this.#renderer.bundle.guardOf(inner(argument)))
      : [];
    return this.#withLazy(stored, node);
  }

  /** Statements that make unknown whatever `nodes` would have written and is in scope at `at`. */
  invalidate(nodes: readonly ts.Node[], at: ts.Node, effectsOf: (node: ts.Node) => Effects): string {
    const { constants, symbols } = this.#analysis;
    const { bundle } = this.#renderer;
    const statements = nodes
      .flatMap((node) => this.#relevance.writesOf(effectsOf(node)))
      .flatMap(({ root, keys }) => {
        const path = JSON.stringify(keys);
        if (root === THIS) return `$ss.invalidate(this, ${path});`;
        if (!bundle.names.isShared(root) && !isVisibleAt(root, at, bundle)) return [];
        if (constants.isCode(root))
          return keys.length > 0 && root.flags & ts.SymbolFlags.Class
            ? `$ss.invalidate(${this.#renderer.name(root, at)}, ${path});`
            : [];
        const name = this.#renderer.name(root, at);
        return keys.length === 0 ? `${name} = $ss.unknown;` : `${name} = $ss.invalidate(${name}, ${path});`;
      });
    const files = nodes
      .flatMap((node) => (this.#relevance.isKept(node) ? findOwn(node, ts.isCallExpression) : []))
      .flatMap((call) => {
        const foreign = symbols.foreign(call.expression);
        const [path] = call.arguments;
        const writes = foreign && fileAccess(foreign) === 'write' && /File(Sync)?$/.test(dotted(foreign));
        return writes && path && this.isPure(path)
          ? `$ss.invalidateFile(() => ${this.#renderer.render(path)});`
          : [];
      });
    return [...new Set([...statements, ...files])].join(' ');
  }

  /** The truth of a condition, as `method` of the scout's interface gives it, or at once if it has effects. */
  test(node: ts.Node, method: string, leading = ''): string {
    const text = this.#renderer.render(node);
    if (this.isPure(node)) return `$ss.${method}(${leading}() => (${text}))`;
    const suspends =
      findOwn(
        node,
        (part) => !this.#isHoisted(part, node) && (ts.isAwaitExpression(part) || ts.isYieldExpression(part)),
      ).length > 0;
    return suspends || method === 'settle' ? `!!$ss.use(${text})` : `$ss.decide(() => (${text}))`;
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

  #effectsOf(node: ts.Node): Effects {
    return this.#analysis.effects.without(node, (part) => this.#renderer.replaced.has(part));
  }

  #isHoisted(part: ts.Node, within: ts.Node): boolean {
    return (
      ts.findAncestor(part, (found) => this.#renderer.replaced.has(found) || (found === within && 'quit')) !==
      undefined
    );
  }

  #store(node: ts.Node, text: string): string {
    const name = this.temporary();
    this.#renderer.replaced.set(node, name);
    return `${name} = ${text}`;
  }

  #withLazy(parts: readonly ts.Node[], whole: ts.Node): string {
    const { replaced } = this.#renderer;
    const fresh = parts.filter((part) => !replaced.has(part) && !ts.isOmittedExpression(part));
    for (const [part, text] of fresh.map((part) => [part, this.lazy(part)] as const))
      replaced.set(part, text);
    const text = this.#renderer.render(whole);
    for (const part of fresh) replaced.delete(part);
    return text;
  }

  /** The variables and temporaries whose present values a deferred evaluation of `node` must keep. */
  #operandsOf(node: ts.Node, also: readonly ts.Symbol[]): string[] {
    const { symbols, constants } = this.#analysis;
    const names = new Set(also.map((symbol) => this.#renderer.name(symbol, node)));
    walk(node, (part) => {
      const temporary = this.#renderer.replaced.get(part);
      const symbol = isReference(part) || isAccess(part) ? symbols.named(part) : undefined;
      if (temporary) names.add(temporary);
      else if (symbol && !constants.isCode(symbol) && !contains(node, symbols.declarationOf(symbol)!))
        names.add(this.#renderer.name(symbol, part));
      return temporary === undefined && symbol === undefined;
    });
    return [...names];
  }

  #call(call: ts.CallExpression): string {
    const { drivers } = this.#analysis;
    const sites = drivers.sitesAt(call);
    if (!sites.every((site) => drivers.canFollow(site))) return '$ss.stop()';
    if (sites.some(drivers.isQueued))
      return `Promise.resolve((${this.#renderer.render(call.arguments[0])})())`;
    const direct = sites.filter(({ isCallback }) => !isCallback);
    const isPlain =
      direct.length > 0 && direct.every(({ reference }) => reference === inner(call.expression));
    const args = (call.arguments ?? []).map((argument, index) => {
      const isUnused =
        isPlain &&
        !drivers.bears(argument) &&
        direct.every(
          (site) => !drivers.tasks.has(site.target) && !this.#relevance.needsArgument(site, index),
        );
      const isCallback = sites.some(({ reference }) => reference === inner(argument));
      if (isUnused && !isCallback && this.#relevance.writesOf(this.#effectsOf(argument)).length === 0)
        return '$ss.unknown';
      return isPlain ? this.lazy(argument) : this.#renderer.render(argument);
    });
    const optional = call.questionDotToken ? '?.' : '';
    const text = `${ts.isNewExpression(call) ? 'new ' : ''}${this.#renderer.render(call.expression)}${optional}(${args.join(', ')})`;
    return direct.length === 0 && INSPECTS_RETURNS.has(calledName(call) ?? '')
      ? `(${text}, $ss.unknown)`
      : text;
  }

  /** `a ? b : c`, `a && b` and their like make their calls only if the condition says so. */
  #hoistChoice(node: ts.ConditionalExpression | ts.BinaryExpression): string[] {
    const { drivers } = this.#analysis;
    const [condition, ...ways] = ts.isConditionalExpression(node)
      ? [node.condition, node.whenTrue, node.whenFalse]
      : [node.left, node.right];
    const steps = this.hoist(condition);
    const sites = ways.flatMap((way) => drivers.sitesIn(way));
    if (sites.length === 0) return steps;
    const value = this.temporary();
    steps.push(`${value} = ${this.lazy(condition)}`);
    const [first, second = value] = ways.map((way) => `(${[...this.hoist(way), this.lazy(way)].join(', ')})`);
    const operator = ts.isBinaryExpression(node) ? node.operatorToken.getText() : '&&';
    const goesOn =
      operator === '??' ? `$ss.use(${value}) == null` : `${operator === '||' ? '!' : ''}$ss.use(${value})`;
    const decision = this.temporary();
    const method = sites.some((site) => drivers.repeats(site, node))
      ? 'settle('
      : `decideFor(${JSON.stringify(drivers.tasksOf(sites))}, `;
    const choice = `(${decision} = $ss.${method}() => !!(${goesOn}))) === undefined ? ($ss.gap(), $ss.unknown) : ${decision} ? ${first} : ${second}`;
    return [...steps, this.#store(node, choice)];
  }
}
