// A loop that takes its work from a list, and adds to that list from the results.
import type { Analysis } from '../../analysis/analysis.js';
import { fedByResults } from '../../analysis/independence.js';
import { jumpsOutOf } from '../../analysis/jumps.js';
import {
  ancestorsOf,
  boundNames,
  calledName,
  callOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isLoop,
  isPlainAssignment,
  isReference,
  keyOf,
  walk,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Copier } from '../module/copier.js';
import type { Relevance } from './relevance.js';
import type { SliceWorkList } from './types.js';

/** The scout postpones the end of each round until its results are there, and meanwhile takes the next entries. */
export interface WorkList {
  readonly loop: ts.IterationStatement;
  readonly list: ts.Node;
  /** How a round gets its entry. With `pop`, new entries come before the old ones. */
  readonly takes: 'shift' | 'pop' | 'index' | 'each';
  /** The statements that are postponed. They end their block. */
  readonly tail: readonly ts.Statement[];
  /** The part of the first of them that makes calls, if it has one. */
  readonly calls: ts.Node | undefined;
  /** The variables whose present values they must keep. */
  readonly kept: readonly ts.Symbol[];
}

export function findWorkList(loop: ts.Node, analysis: Analysis, relevance: Relevance): WorkList | undefined {
  const { drivers, annotations } = analysis;
  const call = isLoop(loop)
    ? drivers
        .sitesIn(loop)
        .map(({ call }) => call)
        .sort((a, b) => b.end - a.end)[0]
    : undefined;
  if (!isLoop(loop) || !call || !contains(loop.statement, call)) return undefined;
  const taken = entryOf(loop, call);
  if (taken === undefined) return undefined;
  const grows = (node: ts.Node): boolean =>
    [node, ...relevance.residueOf(node).calls].some((code) => addsTo(code, taken.list));

  const steps = [call, ...ancestorsOf(call)].filter((node) => contains(loop.statement, node));
  const following = (step: ts.Node): ts.Statement[] =>
    ((step.parent as ts.Block).statements ?? []).filter(({ pos }) => pos >= step.end);
  const first = steps.find(
    (step) => ts.isStatement(step) && !ts.isBlock(step) && (grows(step) || following(step).some(grows)),
  ) as ts.Statement | undefined;
  if (first === undefined || ancestorsOf(first).find(isLoop) !== loop) return undefined;
  const calls = grows(first) ? callingPartOf(first, analysis) : undefined;
  if (grows(first) && calls === undefined) return undefined;
  const rest = following(first);
  const tail = calls
    ? [first, ...rest]
    : rest.slice(rest.findIndex((each) => grows(each) || !storesByEntry(each, first, analysis)));

  const parts = tail.flatMap((each) => findOwn(each, (node) => !calls || !contains(calls, node)));
  const mustBeInOrder = (node: ts.Node): boolean =>
    annotations.barriers.has(node as ts.Statement) ||
    relevance.fenceAt(node) !== undefined ||
    ((ts.isAwaitExpression(node) || ts.isYieldExpression(node)) &&
      relevance.isKept(ts.findAncestor(node, ts.isStatement)!));
  const leaves = tail
    .flatMap((each) => jumpsOutOf(each))
    .some((jump) => relevance.isKept(jump) && !(ts.isContinueStatement(jump) && !jump.label));
  if (leaves || parts.some(mustBeInOrder) || feedsCalls(tail, loop, analysis, relevance)) return undefined;
  const fed = fedByResults(loop, analysis);
  const steers = (each: ts.Node): boolean => fed(each) && (grows(each) || jumpsOutOf(each).length > 0);
  return tail.some(steers) ? { loop, ...taken, tail, calls, kept: keptBy(tail, loop, analysis) } : undefined;
}

/** The slice of the loop, which ends earlier rounds where it would run out of entries. */
export function refilling(
  sliced: SliceWorkList['loop'],
  { loop, list, takes }: WorkList,
  copier: Copier,
): SliceWorkList {
  const isStack = takes === 'pop';
  if (sliced.kind === 'each')
    return { kind: 'work-list', isStack, loop: { ...sliced, list: copier.copy(list) } };
  const isLength = takes !== 'index';
  const entries = copier.copy(isLength ? list : testOf(loop)!);
  return {
    kind: 'work-list',
    isStack,
    loop: { ...sliced, test: { kind: 'refilled', entries, isLength, test: sliced.test } },
  };
}

function testOf(loop: ts.IterationStatement): ts.Node | undefined {
  return ts.isForStatement(loop) ? loop.condition : (loop as ts.WhileStatement).expression;
}

function addsTo(code: ts.Node, list: ts.Node): boolean {
  let adds = false;
  walk(code, (node) => {
    const isAdder = isAccess(node) && callOf(node) && /^(push|unshift|add|set)$/.test(keyOf(node) ?? '');
    adds ||= isAdder === true && inner(node.expression).getText() === list.getText();
  });
  return adds;
}

/** The variables that the tail reads, and that the next round assigns before the tail runs. */
function keptBy(tail: readonly ts.Statement[], loop: ts.Node, { effects, symbols }: Analysis): ts.Symbol[] {
  const assignedIn = (node: ts.Node): unknown[] => [
    ...effects.of(node).writes.flatMap(({ root, keys }) => (keys.length === 0 ? [root] : [])),
    ...findOwn(node, ts.isVariableDeclaration).flatMap(({ name }) => boundNames(name).map(symbols.named)),
  ];
  const [earlier, own] = [new Set(assignedIn(loop)), new Set(tail.flatMap(assignedIn))];
  const read = tail.flatMap((each) =>
    effects.of(each).reads.flatMap(({ root }) => (typeof root === 'string' ? [] : root)),
  );
  return [...new Set(read)].filter(
    (symbol) => earlier.has(symbol) && !own.has(symbol) && symbols.isVisibleAt(symbol, tail[0]),
  );
}

function isPath(node: ts.Node): boolean {
  return ts.isPropertyAccessExpression(node)
    ? isPath(node.expression)
    : ts.isIdentifier(node) || node.kind === ts.SyntaxKind.ThisKeyword;
}

/** Where a round takes its entry, before its call. */
function entryOf(loop: ts.IterationStatement, call: ts.Node): Pick<WorkList, 'list' | 'takes'> | undefined {
  if (ts.isForOfStatement(loop)) {
    const source = inner(loop.expression);
    const iterates = ts.isCallExpression(source) && /^(keys|values|entries)$/.test(calledName(source) ?? '');
    const list = iterates && isAccess(source.expression) ? source.expression.expression : source;
    return isPath(list) && !loop.awaitModifier ? { list, takes: 'each' } : undefined;
  }
  if (ts.isForInStatement(loop)) return undefined;
  const test = testOf(loop);
  if (test && findOwn(test, ts.isAwaitExpression).length > 0) return undefined;
  const mentions = (list: ts.Node): boolean => test?.getText().includes(`${list.getText()}.length`) === true;
  for (const node of findOwn(loop, isAccess)) {
    const [list, key] = [inner(node.expression), keyOf(node)];
    if (node.end > call.end || !isPath(list)) continue;
    if ((key === 'shift' || key === 'pop') && callOf(node)) return { list, takes: key };
    if (key === undefined && mentions(list)) return { list, takes: 'index' };
  }
  return undefined;
}

/** The expression in which `statement` makes all its calls, before it does anything else. */
function callingPartOf(statement: ts.Statement, { drivers }: Analysis): ts.Node | undefined {
  const hasHead =
    ts.isExpressionStatement(statement) || ts.isForOfStatement(statement) || ts.isIfStatement(statement);
  const head = hasHead ? statement.expression : undefined;
  return head && drivers.sitesIn(head).length === drivers.sitesIn(statement).length ? head : undefined;
}

/** As in `done.set(id, result)`, which later rounds may look at, and for which a future will do. */
function storesByEntry(statement: ts.Statement, caller: ts.Node, { symbols }: Analysis): boolean {
  const value = ts.isExpressionStatement(statement) ? inner(statement.expression) : undefined;
  const isStore = value && ts.isCallExpression(value) && /^(set|add)$/.test(calledName(value) ?? '');
  const key = isStore ? value.arguments[0] : value && isPlainAssignment(value) ? value.left : undefined;
  const isKnown = (name: ts.Node): boolean => {
    const symbol = symbols.named(name);
    const declaration = symbol && symbols.declarationOf(symbol);
    return !declaration || !contains(caller.parent, declaration) || declaration.end <= caller.pos;
  };
  return key !== undefined && !ts.isIdentifier(value!) && findOwn(key, isReference).every(isKnown);
}

/** Whether the tail changes something that the calls are given whole, so that each needs the round before it. */
function feedsCalls(
  tail: readonly ts.Statement[],
  loop: ts.Node,
  { drivers, effects, symbols }: Analysis,
  relevance: Relevance,
): boolean {
  const written = new Set(tail.flatMap((each) => relevance.residueOf(each).writes.map(({ root }) => root)));
  return drivers.sitesIn(loop).some(({ call, target }) => {
    const given = (call.arguments ?? []).flatMap((argument) => symbols.named(inner(argument)) ?? []);
    const outer = effects
      .summaryOf(target)
      .reads.flatMap(({ root }) => (typeof root === 'string' ? [] : root));
    return [...given, ...outer].some(
      (symbol) => written.has(symbol) && !contains(loop, symbols.declarationOf(symbol)!),
    );
  });
}
