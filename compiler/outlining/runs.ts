// Guesses where a run of statements should begin and end, if it is to be a piece.
import type { Analysis } from '../analysis/analysis.js';
import { howAwaited } from '../analysis/awaiting.js';
import {
  CALLS_REGARDLESS,
  fileAccess,
  INSPECTS_RETURNS,
  isPrimitive,
  VISITS_ELEMENTS,
} from '../analysis/builtins.js';
import type { Read } from '../analysis/effects.js';
import { awaits, type Run } from '../analysis/trusted/moves.js';
import {
  boundNames,
  calledName,
  callTaking,
  contains,
  findOwn,
  isAsync,
  inner,
  isAccess,
  isFn,
  isInvocation,
  isReference,
  scopeOf,
  walk,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Body } from './body.js';
import { goesOverData } from './calls.js';
import { mayUseFiles, namesPackage } from './tags.js';

/** What is left without the cheap statements at its ends. `earlier` are the nodes of the task's pieces so far. */
export function workIn(statements: Run, earlier: Run, body: Body, analysis: Analysis): Run {
  const run = [...statements];
  // Before the first piece, the scout would have to do it too.
  const isCostly = (node: ts.Node): boolean =>
    body.isWork(node) ||
    (earlier.length > 0 && ts.isVariableStatement(node) && findOwn(node, isInvocation).some(goesOverData));
  if (!run.some(isCostly)) return [];
  const start = run.findIndex((node) => isCostly(node) || !onlyPrepares(node, earlier, body, analysis));
  if (!staysWhole(run, start, analysis)) run.splice(0, start);
  // A look at a total that the work adds to would make each call wait for the one before.
  const workEnd = run.findLastIndex(isCostly) + 1;
  const look = run.findIndex(
    (node, index) => index >= workEnd && body.readsChangesOf(run.slice(0, workEnd), node),
  );
  if (look >= 0) run.length = look;
  const isIdle = (last: ts.Node): boolean =>
    !isCostly(last) &&
    (!usesVariableOf(run.slice(0, -1), last, analysis) ||
      (ts.isReturnStatement(last) && ts.isIdentifier(last.expression!)));
  while (isIdle(run.at(-1)!)) run.pop();
  return run;
}

/**
 * A callback that is all one piece has its packages compared only once (`analysis/trusted/adjacent.ts`). So the statements
 * before `start` stay in it, unless they would bring an outer object with them.
 */
function staysWhole(run: Run, start: number, analysis: Analysis): boolean {
  const { symbols, effects } = analysis;
  const block = run[0].parent;
  if (!ts.isBlock(block) || block.statements.length !== run.length || !isFn(block.parent)) return false;
  const round = block.parent;
  const isLight = ({ root }: Read): boolean =>
    typeof root !== 'string' &&
    (contains(round, symbols.declarationOf(root)!) ||
      symbols.importOf(root) !== undefined ||
      isPrimitive(symbols.checker.getTypeOfSymbol(root)));
  return (
    isRound(round, analysis) &&
    !isAsync(round) &&
    run.slice(0, start).every((node) => effects.of(node).reads.every(isLight)) &&
    namesPackage(run, analysis)
  );
}

/** Whether the scout can do it on the way to the work, and thereby sends less or knows more. */
function onlyPrepares(statement: ts.Node, earlier: Run, body: Body, analysis: Analysis): boolean {
  const { symbols, effects } = analysis;
  const { clock, random, readsFiles, writesFiles, writes } = effects.of(statement);
  if (body.isWork(statement) || awaits(statement) || clock || random || readsFiles || writesFiles)
    return false;
  if (!ts.isVariableStatement(statement))
    return writes.length === 0 && !usesVariableOf(earlier, statement, analysis);
  return statement.declarationList.declarations.every(({ name, initializer }) => {
    if (!initializer || boundNames(name).some((bound) => symbols.isReassigned(symbols.named(bound)!)))
      return false;
    const value = inner(initializer);
    return ts.isIdentifier(value) || isAccess(value) || isPrimitive(symbols.checker.getTypeAtLocation(value));
  });
}

export function usesVariableOf(run: Run, statement: ts.Node, { symbols, effects }: Analysis): boolean {
  const written = new Set(run.flatMap((node) => effects.of(node).writes.map(({ root }) => root)));
  let uses = false;
  walk(statement, (node) => void (uses ||= isReference(node) && written.has(symbols.named(node)!)));
  return uses;
}

/**
 * As in `await writeFile(path, page)`, beside other calls. An async piece that starts with files or packages
 * would run in place, so the work before it is a piece without an `await`, and the program does the waiting.
 */
export function waitsForFilesAfter(run: Run, statement: ts.Node, body: Body, analysis: Analysis): boolean {
  const scope = scopeOf(statement);
  if (!isFn(scope) || !awaits(statement) || run.some(awaits)) return false;
  const isFileCall = (node: ts.Node): boolean => {
    const foreign = ts.isCallExpression(node) ? analysis.symbols.foreign(node.expression) : undefined;
    return foreign !== undefined && fileAccess(foreign) !== undefined;
  };
  const onlyWaits =
    findOwn(statement, ts.isAwaitExpression).every(({ expression }) => isFileCall(inner(expression))) &&
    findOwn(statement, isInvocation).every((call) => isFileCall(call) || !body.isWorkCall(call));
  if (!onlyWaits || !run.some(body.isWork)) return false;
  const usesInstance = (node: ts.Node): boolean =>
    analysis.effects.of(node).reads.some(({ root }) => analysis.instances.shared.has(root as ts.Symbol));
  if (!body.hasUpdates && !run.some(usesInstance) && !mayUseFiles({ nodes: run }, analysis)) return false;
  return analysis.drivers.tasks.has(scope)
    ? howAwaited(scope, analysis) !== 'alone'
    : isRound(scope, analysis);
}

/** A callback that is called for each element, like the body of a loop. */
export function isRound(fn: Fn, analysis: Analysis): boolean {
  const call = callTaking(fn);
  const name = (call && calledName(call)) ?? '';
  const iterates = [CALLS_REGARDLESS, INSPECTS_RETURNS, VISITS_ELEMENTS].some((names) => names.has(name));
  return iterates && !fn.asteriskToken && !analysis.drivers.tasks.has(fn);
}
