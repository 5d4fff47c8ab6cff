// A variable may carry results from round to round, and still let calls overlap: it may lag, start anew, get a result only
// in some rounds, or serve one of several chains.
import type { Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { contains, findOwn, isFn, isLoop, isShortCircuit } from '../syntax.js';
import { ts } from '../typescript.js';

/** The first round has no call before it, and the second may still use a starting value. */
const ROUNDS = 3;

/** Calls are numbered from 1 as they are made. Each value has the number of the latest call that it is sure to need. */
type Needs = Map<Root, number>;

class Rounds {
  hasGap = false;
  isJudged = false;
  #needs: Needs = new Map();
  #calls = 0;

  constructor(private readonly analysis: Analysis) {}

  /** `decidedBy` is what the conditions round the statement need. */
  run(node: ts.Node | undefined, decidedBy = 0): void {
    if (node === undefined) return;
    if (ts.isIfStatement(node)) return this.#branch(node, decidedBy);
    if (!ts.isExpression(node) && !ts.isVariableDeclaration(node))
      return node.forEachChild((child) => this.run(child, decidedBy));
    const needed = Math.max(decidedBy, this.#valueOf(node));
    const { effects, drivers } = this.analysis;
    const own = effects.without(node, (part) => drivers.sitesAt(part).length > 0).writes;
    for (const { root } of effects.of(node).writes) {
      const isReplaced = own.some((write) => write.root === root && write.keys.length === 0 && !write.weak);
      this.#needs.set(root, Math.max(needed, isReplaced ? 0 : (this.#needs.get(root) ?? 0)));
    }
  }

  #branch({ expression, thenStatement, elseStatement }: ts.IfStatement, outer: number): void {
    const decidedBy = Math.max(outer, this.#valueOf(expression));
    const before = this.#needs;
    const [yes, no] = [thenStatement, elseStatement].map((way) => {
      this.#needs = new Map(before);
      this.run(way, decidedBy);
      return this.#needs;
    });
    for (const root of new Set([...yes.keys(), ...no.keys()])) {
      const [a, b] = [yes.get(root) ?? 0, no.get(root) ?? 0];
      no.set(root, a === b ? a : Math.max(decidedBy, Math.min(a, b)));
    }
  }

  #valueOf(node: ts.Node): number {
    if (ts.isConditionalExpression(node)) {
      const [test, yes, no] = [node.condition, node.whenTrue, node.whenFalse].map((part) =>
        this.#valueOf(part),
      );
      return Math.max(test, Math.min(yes, no));
    }
    const { effects, drivers } = this.analysis;
    const isApart = (part: ts.Node): boolean =>
      part !== node && (ts.isConditionalExpression(part) || drivers.sitesAt(part).length > 0);
    const found = findOwn(node, isApart);
    const parts = found.filter((part) => !found.some((other) => other !== part && contains(other, part)));
    const needed = Math.max(
      0,
      ...parts.map((part) => this.#valueOf(part)),
      ...effects.without(node, isApart).reads.map(({ root }) => this.#needs.get(root) ?? 0),
    );
    if (drivers.sitesAt(node).length === 0) return needed;
    this.hasGap ||= this.isJudged && needed < this.#calls;
    return ++this.#calls;
  }
}

/** Whether some call may not need the one before it. It is false too where the order of the calls is not plain to see. */
export function mayBreakChain(loop: ts.IterationStatement, analysis: Analysis): boolean {
  const isConditional = (node: ts.Node): boolean =>
    ts.isIfStatement(node) ||
    ts.isSwitchStatement(node) ||
    ts.isConditionalExpression(node) ||
    isShortCircuit(node) ||
    isLoop(node) ||
    isFn(node);
  const isPlain = analysis.drivers
    .sitesIn(loop)
    .every(({ call, isCallback }) => !isCallback && ts.findAncestor(call, isConditional) === loop);
  if (!isPlain) return false;
  const rounds = new Rounds(analysis);
  for (let round = 1; round <= ROUNDS; round++) {
    rounds.isJudged = round === ROUNDS;
    if (ts.isForStatement(loop)) rounds.run(loop.condition);
    else if (ts.isWhileStatement(loop) || ts.isDoStatement(loop)) rounds.run(loop.expression);
    rounds.run(loop.statement);
    if (ts.isForStatement(loop)) rounds.run(loop.incrementor);
  }
  return rounds.hasGap;
}
