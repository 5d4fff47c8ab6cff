// Predicts which code needs the results of calls. A mistake costs time.
import { ancestorsOf, boundNames, contains, findOwn, isLoop, type Fn } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { jumpsOutOf, loopsEndedBy } from './jumps.js';

/** Tells whether a part of `code` makes a call, or reads a variable that may hold something made from a result there. */
export function fedByResults(
  code: ts.Node,
  { drivers, effects, symbols }: Analysis,
): (node: ts.Node) => boolean {
  const roots = new Set<unknown>();
  const isFed = (node: ts.Node): boolean =>
    drivers.bears(node) || effects.of(node).reads.some(({ root }) => roots.has(root));
  for (const node of findOwn(
    code,
    (part) => ts.isVariableDeclaration(part) || ts.isExpressionStatement(part),
  )) {
    if (!isFed(node)) continue;
    const names = ts.isVariableDeclaration(node) ? boundNames(node.name) : [];
    for (const name of names) roots.add(symbols.named(name));
    for (const { root } of effects.without(node, (part) => drivers.sitesAt(part).length > 0).writes)
      roots.add(root);
  }
  return isFed;
}

/** Whether one run of `fn` seems to make several calls, none of which needs the result of another. */
export function hasIndependentCalls(fn: Fn, analysis: Analysis): boolean {
  const { drivers, annotations } = analysis;
  const isFed = fedByResults(fn.body, analysis);
  const endsOnResult = (loop: ts.IterationStatement): boolean =>
    !annotations.speculated.has(loop) &&
    findOwn(loop, ts.isIfStatement).some(
      (branch) => isFed(branch.expression) && jumpsOutOf(branch).flatMap(loopsEndedBy).includes(loop),
    );
  const free = drivers
    .sitesIn(fn)
    .filter((site) => drivers.canFollow(site) && (site.isCallback || !site.call.arguments?.some(isFed)));
  return free.some((site) => {
    const loop = ancestorsOf(site.call).find(isLoop);
    if (drivers.repeats(site, fn)) return loop === undefined || !endsOnResult(loop);
    return free.some(({ call }) => call.pos >= site.call.end && mayFollow(call, site.call));
  });
}

/** Whether `later` may run after `call`, whatever that gives. */
function mayFollow(later: ts.Node, call: ts.Node): boolean {
  return [call, ...ancestorsOf(call)]
    .filter((node) => !contains(node, later))
    .every((node) => {
      const { parent } = node;
      if (ts.isReturnStatement(node)) return false;
      if (!contains(parent, later)) return true;
      const isLazy = ts.isBinaryExpression(parent) && /^(&&|\|\||\?\?)$/.test(parent.operatorToken.getText());
      return !isLazy && !ts.isConditionalExpression(parent) && !ts.isIfStatement(parent);
    });
}
