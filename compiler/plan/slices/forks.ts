import type { Analysis } from '../../analysis/analysis.js';
import type { CallSite } from '../../analysis/drivers.js';
import { isAbort, isJump, jumpsOutOf, loopsEndedBy, targetOf, type Jump } from '../../analysis/jumps.js';
import { isBetweenPieces } from '../../analysis/pieces.js';
import { ancestorsOf, contains, findOwn } from '../../syntax.js';
import { ts } from '../../typescript.js';

/** What the scout does at an `if` whose condition depends on a result that is not there yet. */
export type Fork =
  /** Takes one way, because the other throws or ends a `@speculate` loop. */
  | { readonly kind: 'assume'; readonly value: boolean }
  /** Waits: the calls that follow depend on it. `ends` are the loops that it may end. */
  | { readonly kind: 'wait'; readonly ends: readonly ts.IterationStatement[] }
  /** Passes over `skipped`, with the calls in it, and goes on after it. */
  | {
      readonly kind: 'skip';
      readonly skipped: readonly ts.Node[];
      readonly sites: readonly CallSite[];
      readonly jump?: Jump;
    };

export function planFork(
  branch: ts.IfStatement,
  analysis: Analysis,
  isKept: (node: ts.Node) => boolean,
): Fork {
  const { drivers, annotations, symbols } = analysis;
  const isSpeculated = (jump: Jump): boolean =>
    loopsEndedBy(jump).some((loop) => annotations.speculated.has(loop));
  const isUnlikely = (way: ts.Statement | undefined): boolean => {
    const last = way && ts.isBlock(way) ? way.statements.at(-1) : way;
    return last !== undefined && (isAbort(last, symbols.checker) || (isJump(last) && isSpeculated(last)));
  };
  if (isUnlikely(branch.thenStatement)) return { kind: 'assume', value: false };
  if (isUnlikely(branch.elseStatement)) return { kind: 'assume', value: true };

  const jumps = jumpsOutOf(branch).filter((jump) => isKept(jump) && !isSpeculated(jump));
  const ends = jumps.flatMap(loopsEndedBy);
  if (ends.some((loop) => drivers.bears(loop))) return { kind: 'wait', ends };
  const jump = jumps.toSorted((a, b) => targetOf(a).pos - targetOf(b).pos)[0] as Jump | undefined;
  const first = ends.toSorted((a, b) => a.pos - b.pos)[0] ?? branch;
  const skipped = jump ? restOf(first, targetOf(jump)) : [branch];
  const sites = skipped
    .flatMap((node) => drivers.sitesIn(node))
    .filter(({ call }) => !contains(branch.expression, call));
  // Later pieces of a task are expected to follow, since a wait for each result would put its calls in a row.
  const leaves = (way: ts.Statement | undefined): boolean => way !== undefined && jumpsOutOf(way).length > 0;
  const goesOn = sites.some(({ call }) => call.pos >= branch.end) && isBetweenPieces(branch, annotations);
  if (goesOn && leaves(branch.thenStatement) !== leaves(branch.elseStatement))
    return { kind: 'assume', value: leaves(branch.elseStatement) };
  const hasBarrier = skipped.some(
    (node) => findOwn(node, (found) => annotations.barriers.has(found as ts.Statement)).length > 0,
  );
  const isLong = sites.some((site) => skipped.some((node) => drivers.repeats(site, node)));
  return hasBarrier || isLong ? { kind: 'wait', ends: [] } : { kind: 'skip', skipped, sites, jump };
}

/** `first`, and the statements that would run after it up to the end of `target`. */
function restOf(first: ts.Node, target: ts.Node): ts.Node[] {
  const steps = [first, ...ancestorsOf(first)].filter((step) => step !== target && contains(target, step));
  const following = steps.flatMap((step) => {
    const siblings: readonly ts.Node[] = ts.isCaseBlock(step.parent)
      ? step.parent.clauses
      : ((step.parent as ts.Block).statements ?? []);
    return siblings.filter(({ pos }) => pos >= step.end);
  });
  return [first, ...following];
}
