import type { Awaited } from '../../runtime/manifest.js';
import {
  ancestorsOf,
  calledName,
  callOf,
  contains,
  findOwn,
  inner,
  isAsync,
  isLoop,
  outer,
  scopeOf,
  type Fn,
  type FunctionScope,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { dotted, isPrimitive } from './builtins.js';
import type { Callees } from './callees.js';
import type { Drivers, CallSite } from './drivers.js';
import type { Symbols } from './symbols.js';

interface CallFacts {
  readonly symbols: Symbols;
  readonly callees: Callees;
  readonly drivers: Drivers;
}

const STARTS_MICROTASK = /^(then|queueMicrotask|nextTick)$/;

/** Predicts what else of the program runs while a call of `fn` awaits. The event loop and its queues are looked at during the run. */
export function howAwaited(fn: Fn, facts: CallFacts, callers: readonly Fn[] = []): Awaited | undefined {
  if (callers.includes(fn)) return 'alone';
  const { drivers } = facts;
  // Most calls inside a task are made on its worker, where nothing waits for their turn.
  const outermost = drivers
    .sitesOf(fn)
    .filter(({ call }) => !ts.findAncestor(call, (node) => drivers.tasks.has(node)));
  const sites = outermost.length > 0 ? outermost : drivers.sitesOf(fn);
  const ways = sites.map((site) => atSite(site, facts, [...callers, fn]));
  if (ways.length === 0 || ways.includes(undefined)) return undefined;
  return ways.includes('together') ? 'together' : 'alone';
}

/**
 * How many frames of a call's stack, from `fn` outwards, are known to await it at once. Whatever lies beyond those goes
 * on at the first `await`, so the runtime counts them. It is infinite if all callers are known.
 */
export function knownFrames(fn: Fn, facts: CallFacts, callers: readonly Fn[] = []): number {
  const { symbols, drivers } = facts;
  if (callers.includes(fn)) return Infinity;
  const sites = drivers.sitesOf(fn);
  // An arrow that is called where it stands may have been made by outlining, and then has no frame.
  const own = callOf(fn) ? 0 : 1;
  if (hasOtherCallers(fn, sites, facts)) return own;
  const beyond = sites.map(({ call }) => {
    const scope = scopeOf(call);
    if (!ts.isSourceFile(scope)) return knownFrames(scope, facts, [...callers, fn]);
    // While a module awaits, the next one is evaluated.
    return scope === symbols.files.at(-1) ? Infinity : 1;
  });
  return own + Math.min(...beyond);
}

function hasOtherCallers(fn: Fn, sites: readonly CallSite[], { symbols, drivers }: CallFacts): boolean {
  const isSite = (use: ts.Node): boolean => sites.some(({ reference }) => inner(reference) === inner(use));
  if (isSite(fn)) return false;
  // A call of a task from elsewhere was not predicted, and runs in place.
  if (drivers.tasks.has(fn)) return false;
  const name = ts.isMethodDeclaration(fn) ? undefined : ts.getNameOfDeclaration(fn);
  const symbol = name && symbols.named(name);
  return !symbol || symbols.mayBeUsedUnseen(symbol) || !symbols.referencesTo(symbol).every(isSite);
}

function atSite(site: CallSite, facts: CallFacts, callers: readonly Fn[]): Awaited | undefined {
  const { call, isCallback } = site;
  const scope = scopeOf(call);
  const isMapped = isCallback && !facts.drivers.isQueued(site);
  if (isMapped && calledName(call) === 'forEach')
    return isLastStep(call, facts) && !startsOtherChain(scope, call, facts) ? 'together' : undefined;
  if (isMapped && calledName(call) !== 'map') return undefined;
  const gathering = isMapped
    ? gatheringOf(call, facts)
    : (gatheringOf(listOfTasks(call, facts), facts) ?? gatheringOfPushed(call, facts));
  if ((isMapped && !gathering) || startsOtherChain(scope, call, facts)) return undefined;
  const promise = gathering ?? call;
  const own = gathering ? 'together' : 'alone';
  const { parent } = outer(promise);
  const isAwaited = ts.isAwaitExpression(parent) || ts.isReturnStatement(parent) || parent === scope;
  if (ts.isSourceFile(scope)) return isAwaited || endsProgram(site, scope, facts) ? own : undefined;
  const above = isAwaited ? howAwaited(scope, facts, callers) : undefined;
  if (above !== 'together') return above && own;
  return isWholeBody(promise, scope, facts) ? above : undefined;
}

/** The array literal that holds `call`, if it holds only calls of tasks. */
function listOfTasks(call: ts.Node, { drivers }: CallFacts): ts.Node | undefined {
  const { parent } = outer(call);
  const isTask = (element: ts.Node): boolean =>
    drivers
      .sitesAt(inner(element))
      .some(({ target, isCallback }) => !isCallback && drivers.tasks.has(target));
  return ts.isArrayLiteralExpression(parent) && parent.elements.every(isTask) ? parent : undefined;
}

/** The call of `Promise.all` or `Promise.allSettled` that takes `list`, itself or in the next statement. */
function gatheringOf(list: ts.Node | undefined, facts: CallFacts): ts.Node | undefined {
  const parent = list && outer(list).parent;
  if (parent === undefined || isGathering(parent, facts)) return parent;
  return ts.isVariableDeclaration(parent)
    ? gatheringAfter(parent.parent.parent, parent.name, facts)
    : undefined;
}

/** The same for a loop that does nothing but `list.push(call)`. */
function gatheringOfPushed(call: ts.Node, facts: CallFacts): ts.Node | undefined {
  const push = outer(call).parent;
  if (
    !ts.isCallExpression(push) ||
    calledName(push) !== 'push' ||
    !ts.isPropertyAccessExpression(push.expression)
  )
    return undefined;
  const statement = push.parent;
  const body =
    ts.isBlock(statement.parent) && statement.parent.statements.length === 1 ? statement.parent : statement;
  return isLoop(body.parent) ? gatheringAfter(body.parent, push.expression.expression, facts) : undefined;
}

function gatheringAfter(statement: ts.Node, list: ts.Node, facts: CallFacts): ts.Node | undefined {
  const { parent } = statement;
  if (!ts.isIdentifier(list) || !(ts.isBlock(parent) || ts.isSourceFile(parent))) return undefined;
  const next = parent.statements.at(parent.statements.indexOf(statement as ts.Statement) + 1);
  return (next ? findOwn(next, ts.isCallExpression) : []).find(
    (call) => isGathering(call, facts) && call.arguments.at(0)?.getText() === list.text,
  );
}

function isGathering(node: ts.Node, { symbols }: CallFacts): boolean {
  const foreign = ts.isCallExpression(node) ? symbols.foreign(node.expression) : undefined;
  return foreign !== undefined && /^Promise\.(all|allSettled)$/.test(dotted(foreign));
}

/** A statement that prints plain words, or hands a piece's result on. It uses no files, packages or shared memory. */
function isInert(statement: ts.Node, { symbols }: CallFacts): boolean {
  if (ts.isEmptyStatement(statement) || ts.isFunctionDeclaration(statement)) return true;
  const isAtHand = (value: ts.Node | undefined): boolean =>
    value === undefined || ts.isIdentifier(value) || /^\$ss_piece\d+\.value\d*$/.test(value.getText());
  if (ts.isReturnStatement(statement)) return isAtHand(statement.expression);
  if (ts.isVariableStatement(statement)) {
    const { declarations } = statement.declarationList;
    return declarations.every(({ name, initializer }) => ts.isIdentifier(name) && isAtHand(initializer));
  }
  const call = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  const foreign = call && ts.isCallExpression(call) ? symbols.foreign(call.expression) : undefined;
  const isWords = (node: ts.Node): boolean =>
    ts.isTemplateExpression(node)
      ? node.templateSpans.every(({ expression }) => isWords(expression))
      : ts.isLiteralExpression(node) ||
        (ts.isIdentifier(node) && isPrimitive(symbols.checker.getTypeAtLocation(node)));
  return (
    foreign !== undefined &&
    /^console\.(log|info|error)$/.test(dotted(foreign)) &&
    (call as ts.CallExpression).arguments.every(isWords)
  );
}

/** Whether the program has nothing left to do after `call`, so that only the promises which that has made go on. */
function isLastStep(call: ts.Node, facts: CallFacts, depth = 0): boolean {
  const statement = outer(call).parent;
  const scope = scopeOf(call);
  const holder = ts.isSourceFile(scope) ? scope : scope.body;
  if (!ts.isExpressionStatement(statement) || statement.parent !== holder || depth > 8) return false;
  const { statements } = holder as ts.Block;
  if (!statements.every((other) => other.pos <= statement.pos || isInert(other, facts))) return false;
  if (ts.isSourceFile(scope)) return scope === facts.symbols.files.at(-1);
  const [site, other] = facts.drivers.sitesOf(scope);
  return site !== undefined && !other && !site.isCallback && isLastStep(site.call, facts, depth + 1);
}

function isWholeBody(promise: ts.Node, { body }: Fn, facts: CallFacts): boolean {
  const [first, ...rest] = ts.isBlock(body) ? body.statements : [];
  if (!rest.every((statement) => isInert(statement, facts))) return false;
  const [piece, other] = first && ts.isVariableStatement(first) ? first.declarationList.declarations : [];
  const only =
    first && (ts.isReturnStatement(first) || ts.isExpressionStatement(first))
      ? first.expression
      : piece && !other && ts.isIdentifier(piece.name)
        ? piece.initializer
        : body;
  const value = only && inner(only);
  return value !== undefined && (ts.isAwaitExpression(value) ? inner(value.expression) : value) === promise;
}

/** As in `main().catch(...)`, with nothing after it that the program's chain could run beside. */
function endsProgram(site: CallSite, file: ts.SourceFile, { drivers }: CallFacts): boolean {
  if (drivers.tasks.has(site.target) || drivers.sitesIn(file).length > 1 || drivers.repeats(site, file))
    return false;
  const isListener = (call: ts.CallExpression): boolean => /^(on|once)$/.test(calledName(call) ?? '');
  return findOwn(file, ts.isCallExpression).every((call) => call.pos < site.call.end || isListener(call));
}

/** Whether the scope is seen to leave a chain of promises to itself. */
function startsOtherChain(scope: FunctionScope, own: ts.Node, facts: CallFacts): boolean {
  const isWaitedFor = (call: ts.Node): boolean =>
    ancestorsOf(call).some(
      (node) =>
        contains(scope, node) &&
        (ts.isAwaitExpression(node) ||
          ts.isReturnStatement(node) ||
          (ts.isArrowFunction(scope) && node === scope.body && !ts.isBlock(node))),
    );
  return findOwn(ts.isSourceFile(scope) ? scope : scope.body, ts.isCallExpression).some(
    (call) =>
      !contains(call, own) &&
      (STARTS_MICROTASK.test(calledName(call) ?? '') || facts.callees.of(call).some(isAsync)) &&
      !isWaitedFor(call) &&
      !gatheringOfPushed(call, facts),
  );
}
