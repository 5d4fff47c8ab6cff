import { ANY_DEPTH, ANY_KEY } from '../../runtime/manifest.js';
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { ancestorsOf, contains, findOwn, isFn } from '../syntax.js';
import { ts } from '../typescript.js';

/** The variables into which results of the calls in one loop flow, or in one function that a loop calls. */
export class LoopResults {
  readonly #analysis: Analysis;
  readonly #keys = new Map<Root, Set<string>>();
  /** Those that get a result in every round, or are replaced by one in some. */
  readonly #certain = new Set<Root>();
  readonly #loop: ts.Node;

  constructor(loop: ts.Node, analysis: Analysis) {
    this.#analysis = analysis;
    this.#loop = loop;
    const statements = findOwn(
      isFn(loop) ? loop.body : loop,
      (node) => ts.isExpressionStatement(node) || ts.isVariableDeclaration(node),
    );
    const concise = isFn(loop) && !ts.isBlock(loop.body) ? [loop.body] : [];
    const parts = [
      ...statements,
      ...concise,
      ...(ts.isForStatement(loop) && loop.incrementor ? [loop.incrementor] : []),
    ];
    for (let pending = parts, before = -1; pending.length !== before;) {
      before = pending.length;
      pending = pending.filter((statement) => !this.#absorb(statement));
    }
  }

  /** Whether the value of `node` needs a result. */
  feed(node: ts.Node): boolean {
    return this.#analysis.drivers.bears(node) || this.#readBy(node).length > 0;
  }

  isCertain(root: Root): boolean {
    return this.#certain.has(root);
  }

  /** The variable, if any, by which `node` needs a result of an earlier round. */
  carriedInto(node: ts.Node, ignores?: (root: Root) => boolean, seen = new Set<Root>()): Root | undefined {
    const { symbols } = this.#analysis;
    const body = isFn(this.#loop) ? this.#loop : (this.#loop as ts.IterationStatement).statement;
    for (const root of this.#readBy(node).filter((found) => !seen.has(found) && !ignores?.(found))) {
      seen.add(root);
      const declaration = root === THIS ? undefined : symbols.declarationOf(root)!;
      const isOuter = declaration === undefined || !contains(body, declaration);
      if (isOuter && !this.#isSetAnew(root, node)) return root;
      const source = declaration && ts.findAncestor(declaration, ts.isVariableDeclaration)?.initializer;
      const carried = !isOuter && source ? this.carriedInto(source, undefined, seen) : undefined;
      if (carried) return carried;
    }
    return undefined;
  }

  /** Each round assigns it, from something else, before `use`. */
  #isSetAnew(root: Root, use: ts.Node): boolean {
    const { effects } = this.#analysis;
    return findOwn(isFn(this.#loop) ? this.#loop.body : this.#loop, ts.isExpressionStatement).some(
      (statement) => {
        const { reads, writes } = effects.of(statement);
        const assigns = writes.some((write) => write.root === root && write.keys.length === 0);
        return (
          statement.end <= use.pos &&
          contains(statement.parent, use) &&
          assigns &&
          !reads.some((read) => read.root === root)
        );
      },
    );
  }

  #readBy(node: ts.Node): Root[] {
    return this.#analysis.effects.of(node).reads.flatMap(({ root, key }) => {
      const keys = this.#keys.get(root);
      // The scout stores futures, so it knows how many there are.
      if (keys === undefined || key === 'length' || key === 'size') return [];
      return key === undefined || keys.has(key) || keys.has(ANY_KEY) ? [root] : [];
    });
  }

  #absorb(statement: ts.Node): boolean {
    const conditions = ancestorsOf(statement)
      .filter(ts.isIfStatement)
      .filter((branch) => contains(this.#loop, branch));
    if (!this.feed(statement) && !conditions.some(({ expression }) => this.feed(expression))) return false;
    const { drivers, effects } = this.#analysis;
    for (const { root, keys, weak } of effects.without(statement, (part) => drivers.sitesAt(part).length > 0)
      .writes) {
      const key = keys.length === 0 || keys[0] === ANY_DEPTH ? ANY_KEY : keys[0];
      if (!weak && (conditions.length === 0 || keys.length === 0)) this.#certain.add(root);
      if (!weak) this.#keys.set(root, (this.#keys.get(root) ?? new Set<string>()).add(key));
    }
    return true;
  }
}
