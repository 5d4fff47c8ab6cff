import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { isPrimitive } from '../analysis/builtins.js';
import { drawOf } from '../analysis/draws.js';
import type { CallSite, Drivers } from '../analysis/drivers.js';
import type { FileTag } from '../annotations/types.js';
import { planFork } from '../plan/slices/forks.js';
import type { Relevance } from '../plan/slices/relevance.js';
import { findWorkList } from '../plan/slices/work-lists.js';
import type { NestingPlan } from '../plan/tasks/nesting.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import {
  calledName,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isThis,
  placeOf,
  statementsOf,
  type Fn,
} from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';
import { mayBreakChain } from './chains.js';
import { changesThrough, isShared, isStore } from './changes.js';
import { LoopResults } from './results.js';

export interface LoopContext {
  readonly analysis: Analysis;
  readonly relevance: Relevance;
  readonly plans: readonly TaskPlan[];
  readonly nesting?: readonly (NestingPlan | undefined)[];
}

/** The functions between these sites and their tasks. */
export function driversBelow(sites: readonly CallSite[], drivers: Drivers): Fn[] {
  const called = new Set(sites.map(({ target }) => target).filter((target) => drivers.isDriver(target)));
  for (const driver of called) {
    for (const { target } of drivers.sitesIn(driver)) if (drivers.isDriver(target)) called.add(target);
  }
  return [...called];
}

/** Why each round must wait for the one before. `loop` is a loop, or a call that repeats a callback. */
export function obstacleOfLoop(loop: ts.Node, context: LoopContext): Obstacle | undefined {
  const { analysis, plans } = context;
  const { drivers } = analysis;
  const isStatement = ts.isIterationStatement(loop, false);
  const sites = isStatement ? drivers.sitesIn(loop) : drivers.sitesAt(loop);
  const results = isStatement ? new LoopResults(loop, analysis) : undefined;
  // The entries that are in the list need nothing from the round before.
  const isFed = findWorkList(loop, analysis, context.relevance) !== undefined;
  const carried = isFed || (isStatement && mayBreakChain(loop, analysis)) ? undefined : results;
  const chains = sites.map((site) => chainThrough(site, loop, carried, context));
  const [only, ...others] = drivers.tasksOf(sites).map((id) => plans[id].annotation);
  return (
    // One call that is free of the chain is enough to keep the workers busy. No other fix helps while there is none.
    (chains.every(Boolean) ? chains[0] : undefined) ??
    fenceIn(isStatement ? [loop.statement] : [], sites, context) ??
    (isStatement && results ? exitOf(loop, results, context) : undefined) ??
    (only?.limit === 1 && others.length === 0 ? obstacleAt(only.place, 'limit', only.name) : undefined)
  );
}

function fenceIn(
  roots: readonly ts.Node[],
  sites: readonly CallSite[],
  { analysis, relevance }: LoopContext,
): Obstacle | undefined {
  const { drivers, annotations } = analysis;
  for (const node of [...roots, ...driversBelow(sites, drivers).flatMap(statementsOf)].flatMap((root) =>
    findOwn(root, () => true),
  )) {
    // What only some rounds do does not hold up the others.
    if (
      ts.findAncestor(
        node.parent,
        (found) =>
          ts.isIfStatement(found) ||
          ts.isCatchClause(found) ||
          ((isFn(found) || roots.includes(found)) && 'quit'),
      )
    )
      continue;
    if (annotations.barriers.has(node as ts.Statement)) {
      return obstacleAt(placeOf(node), 'barrier');
    }
    const fence = relevance.fenceAt(node);
    if (fence) return fence;
  }
  return undefined;
}

function exitOf(
  loop: ts.IterationStatement,
  results: LoopResults,
  { analysis, relevance, plans }: LoopContext,
): Obstacle | undefined {
  if (analysis.annotations.speculated.has(loop) || findWorkList(loop, analysis, relevance)) return undefined;
  const test = ts.isForStatement(loop)
    ? loop.condition
    : ts.isWhileStatement(loop) || ts.isDoStatement(loop)
      ? loop.expression
      : undefined;
  const exits = findOwn(loop.statement, ts.isIfStatement).filter((branch) => {
    const fork = planFork(branch, analysis, () => relevance.isKept(loop));
    return fork.kind === 'wait' && fork.ends.includes(loop);
  });
  const exit = [...(test ? [test] : []), ...exits.map(({ expression }) => expression)].find((condition) =>
    results.feed(condition),
  );
  if (exit === undefined) return undefined;
  const { drivers } = analysis;
  // Rounds that start early would have outside effects that the program does not have.
  const unordered = drivers.tasksOf(drivers.sitesIn(loop)).find((id) => plans[id].annotation.unordered);
  return unordered === undefined
    ? obstacleAt(placeOf(exit), 'exit')
    : obstacleAt(placeOf(exit), 'decision', plans[unordered].annotation.name);
}

function chainThrough(
  site: CallSite,
  loop: ts.Node,
  results: LoopResults | undefined,
  context: LoopContext,
): Obstacle | undefined {
  const { analysis } = context;
  const { drivers, symbols, effects } = analysis;
  const { call, target } = site;
  const random = argumentsOf(site)
    .map((argument) => effects.of(argument).random)
    .find((draw) => draw && !drawOf(draw, symbols));
  if (random) return obstacleAt(placeOf(random), 'random');
  const carried = (results && carriedTo(site, results, context)) ?? carriedBy(site, loop, context);
  if (carried) return obstacleAt(placeOf(call), 'carried', carried === THIS ? THIS : carried.name);

  const id = drivers.tasks.get(target);
  if (context.nesting?.[id ?? -1]?.splitting?.takesBack && contains(target, call)) return undefined;
  const shared = changesThrough(site, context).filter((change) => isShared(change, loop, analysis));
  const calls = [site, ...driversBelow([site], drivers).flatMap((driver) => drivers.sitesIn(driver))];
  const isFree = (each: CallSite): boolean =>
    drivers.tasks.has(each.target) && !shared.some((change) => change.call === each.call);
  if (!calls.some(isFree)) return shared[0] && obstacleAt(placeOf(shared[0].call), 'shared', shared[0].name);
  const file = id === undefined ? undefined : sharedFile(site, context.plans[id], loop, analysis);
  return file && obstacleAt(placeOf(call), 'shared', `the file ${file.text}`);
}

function argumentsOf({ call, isCallback }: CallSite): readonly ts.Node[] {
  return isCallback ? [] : (call.arguments ?? []);
}

/** The variable through which a call needs a result of the round before. */
function carriedTo(site: CallSite, results: LoopResults, { analysis, plans }: LoopContext): Root | undefined {
  const { drivers, symbols } = analysis;
  const args = argumentsOf(site);
  // With an index, a round may well need only what was finished long ago.
  if (args.some((argument) => findOwn(argument, ts.isElementAccessExpression).length > 0)) return undefined;
  const plan = plans[drivers.tasks.get(site.target) ?? -1] as TaskPlan | undefined;
  const isUnsure = (root: Root): boolean =>
    root === THIS || !isPrimitive(symbols.checker.getTypeOfSymbol(root)) || isStore(plan!, root);
  return (
    args.map((argument) => results.carriedInto(argument, (root) => !results.isCertain(root))).find(Boolean) ??
    (plan && results.carriedInto(site.call, isUnsure))
  );
}

/** The same within a function that the loop calls, or hands its accumulator to. */
function carriedBy(
  { call, target, isCallback }: CallSite,
  loop: ts.Node,
  context: LoopContext,
): Root | undefined {
  const { drivers, symbols, effects } = context.analysis;
  if (!drivers.isDriver(target)) return undefined;
  const results = new LoopResults(target, context.analysis);
  const isReduce = isCallback && /^reduce(Right)?$/.test(calledName(call) ?? '');
  const total =
    isReduce && target.parameters.length > 0 ? symbols.named(target.parameters[0].name) : undefined;
  const isKept = (root: Root | undefined): boolean =>
    root === THIS
      ? ts.isArrowFunction(target) ||
        (isAccess(inner(call.expression)) && isThis(inner(call.expression).getChildAt(0)))
      : root !== undefined && !contains(loop, symbols.declarationOf(root)!);
  const carried = drivers.sitesIn(target).map((site) => {
    const needsTotal = argumentsOf(site).some((value) =>
      effects.of(value).reads.some(({ root }) => root === total),
    );
    return needsTotal ? total : [carriedTo(site, results, context)].find(isKept);
  });
  return carried.every(Boolean) ? carried[0] : undefined;
}

/** A file that the task both reads and changes, and that is the same one in every round. */
function sharedFile(
  { call, target, isCallback }: CallSite,
  plan: TaskPlan,
  loop: ts.Node,
  { symbols, effects, aliases }: Analysis,
): FileTag | undefined {
  const isInvariant = (value: ts.Node | undefined): boolean => {
    if (value === undefined || isCallback) return false;
    if (ts.isStringLiteralLike(value)) return true;
    const symbol = symbols.named(inner(value));
    return (
      symbol !== undefined && !contains(loop, symbols.declarationOf(symbol)!) && !symbols.isReassigned(symbol)
    );
  };
  const readsFiles = effects.summaryOf(target).readsFiles;
  return plan.annotation.files.find(
    ({ direction, symbols: named }) =>
      direction === 'inout' &&
      readsFiles &&
      named.every(
        (symbol) =>
          plan.parameters.includes(symbol) && isInvariant(aliases.argumentFor(symbol, target, call)?.value),
      ),
  );
}
