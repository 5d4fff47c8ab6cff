import { THIS } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { drawOf } from '../analysis/draws.js';
import type { CallSite } from '../analysis/drivers.js';
import { planFork } from '../plan/slices/forks.js';
import type { Relevance } from '../plan/slices/relevance.js';
import { findWorkList } from '../plan/slices/work-lists.js';
import type { NestingPlan } from '../plan/tasks/nesting.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import {
  boundNames,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isThis,
  parametersOf,
  placeOf,
  statementsOf,
} from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';
import { LoopResults } from './results.js';

export interface LoopContext {
  readonly analysis: Analysis;
  readonly relevance: Relevance;
  readonly plans: readonly TaskPlan[];
  readonly nesting?: readonly (NestingPlan | undefined)[];
}

/** Why each round must wait for the one before. `loop` is a loop, or a call that repeats a callback. */
export function obstacleOfLoop(loop: ts.Node, context: LoopContext): Obstacle | undefined {
  const { drivers } = context.analysis;
  const isStatement = ts.isIterationStatement(loop, false);
  const sites = isStatement ? drivers.sitesIn(loop) : drivers.sitesAt(loop);
  const results = isStatement ? new LoopResults(loop, context.analysis) : undefined;
  // The entries that are in the list need nothing from the round before.
  const carried = findWorkList(loop, context.analysis, context.relevance) ? undefined : results;
  const chains = sites.map((site) => chainThrough(site, loop, carried, context));
  return (
    fenceIn(isStatement ? [loop.statement] : [], sites, context) ??
    (isStatement && results ? exitOf(loop, results, context) : undefined) ??
    // One call that is free of the chain is enough to keep the workers busy.
    (chains.every(Boolean) ? chains[0] : undefined)
  );
}

function fenceIn(
  roots: readonly ts.Node[],
  sites: readonly CallSite[],
  { analysis, relevance }: LoopContext,
): Obstacle | undefined {
  const { drivers, annotations } = analysis;
  const called = new Set(sites.map(({ target }) => target).filter((target) => drivers.isDriver(target)));
  for (const driver of called) {
    for (const { target } of drivers.sitesIn(driver)) if (drivers.isDriver(target)) called.add(target);
  }
  for (const node of [...roots, ...[...called].flatMap(statementsOf)].flatMap((root) =>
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
      return {
        place: placeOf(node),
        reason: 'a @barrier stands in each round',
        fix: 'Move the barrier out of the loop, if the rounds do not need it.',
      };
    }
    const fence = relevance.fenceAt(node);
    if (fence) return fence;
  }
  return undefined;
}

export function exitOf(
  loop: ts.IterationStatement,
  results: LoopResults,
  { analysis, relevance }: LoopContext,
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
  return (
    exit && {
      place: placeOf(exit),
      reason: 'whether the loop goes on depends on a result',
      fix: 'Put // @speculate before the loop, so that later rounds may start early.',
    }
  );
}

function chainThrough(
  site: CallSite,
  loop: ts.Node,
  results: LoopResults | undefined,
  context: LoopContext,
): Obstacle | undefined {
  const { analysis, plans } = context;
  const { call, target } = site;
  const id = analysis.drivers.tasks.get(target);
  const args = site.isCallback ? [] : (call.arguments ?? []);
  const random = args
    .map((argument) => analysis.effects.of(argument).random)
    .find((draw) => draw && !drawOf(draw, analysis.symbols));
  if (random)
    return {
      place: placeOf(random),
      reason: 'an argument is random, so it cannot be known ahead',
      fix: 'Draw the number inside the task, or before the loop.',
    };
  const carried = args.map((argument) => results?.carriedInto(argument)).find(Boolean);
  // With an index, a round may well need only what was finished long ago.
  if (carried && !args.some((argument) => findOwn(argument, ts.isElementAccessExpression).length > 0)) {
    return {
      place: placeOf(call),
      reason: `each call needs ${carried === THIS ? THIS : carried.name}, which the round before has made`,
      fix: 'Make the rounds independent, and combine their results in the main program.',
    };
  }
  const takesBack = context.nesting?.[id ?? -1]?.splitting?.takesBack && contains(target, call);
  const shared = id === undefined || takesBack ? undefined : sharedByRounds(site, plans[id], loop, analysis);
  return shared === undefined
    ? undefined
    : {
        place: placeOf(call),
        reason: `every call reads and changes ${shared}`,
        fix: 'Give each call its own part, or return what it adds and let the main program combine the results.',
      };
}

/** Something that the task both reads and changes, and that is the same thing in every round. */
function sharedByRounds(
  { call, target, isCallback }: CallSite,
  plan: TaskPlan,
  loop: ts.Node,
  { symbols, effects }: Analysis,
): string | undefined {
  const isInvariant = (value: ts.Node | undefined): boolean => {
    if (value === undefined || isCallback) return false;
    if (isThis(inner(value)) || ts.isStringLiteralLike(value)) return true;
    const symbol = symbols.named(inner(value));
    return (
      symbol !== undefined && !contains(loop, symbols.declarationOf(symbol)!) && !symbols.isReassigned(symbol)
    );
  };
  const argumentFor = (symbol: ts.Symbol): ts.Node | undefined =>
    call.arguments?.[
      parametersOf(target).findIndex(({ name }) =>
        boundNames(name).some((bound) => symbols.named(bound) === symbol),
      )
    ];
  const callee = inner(call.expression);
  const inputs = [undefined, ...plan.parameters, ...plan.captured, ...plan.variables];
  const { writes, stores } = plan.info;
  const changed = (stores?.otherWrites ?? writes)
    .filter(({ renamed }) => !renamed)
    .map(({ input }) => inputs[input]);
  const isStore = (symbol: ts.Symbol): boolean =>
    stores?.inputs.some(({ input }) => inputs[input] === symbol) === true;
  for (const symbol of [
    ...changed,
    ...plan.assigned.filter((assigned) => !plan.overwritten.includes(assigned) && !isStore(assigned)),
  ]) {
    const isOuter = symbol !== undefined && !plan.parameters.includes(symbol);
    const value =
      symbol === undefined ? (isAccess(callee) ? callee.expression : undefined) : argumentFor(symbol);
    if (isOuter ? !contains(loop, symbols.declarationOf(symbol)!) : isInvariant(value))
      return isOuter ? symbol.name : value!.getText();
  }
  const readsFiles = effects.summaryOf(target).readsFiles;
  const file = plan.annotation.files.find(
    ({ direction, symbols: named }) =>
      direction === 'inout' && readsFiles && named.every((symbol) => isInvariant(argumentFor(symbol))),
  );
  return file && `the file ${file.text}`;
}
