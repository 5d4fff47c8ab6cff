// Chooses what is cut: every statement that is a task, and each function whose updates would hold its other calls up.
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import type { CallSite } from '../analysis/drivers.js';
import type { Tag } from '../annotations/comments.js';
import { unlabelled } from '../annotations/targets.js';
import type { StatementTask, TaskAnnotation } from '../annotations/types.js';
import { memoised } from '../collections.js';
import { ancestorsOf, contains, inner, isFn, isLoop, isThis, scopeOf, type Fn } from '../syntax.js';
import { ts } from '../typescript.js';
import { Body } from './body.js';
import { Cutter, type CutOptions } from './cut.js';
import { soleUserOf } from './locals.js';
import { inStrides } from './strides.js';
import type { Cut } from './types.js';

export interface CutTask extends Cut {
  readonly task: StatementTask | TaskAnnotation;
}

/** These speak of a call as a whole. */
const WHOLE_CALL_TAGS = new Set(['retries', 'timeout', 'resources', 'requires']);

export function bodyOf(statement: ts.Statement): ts.Node {
  const node = unlabelled(statement);
  return isLoop(node) ? node.statement : statement;
}

export function wordsIn(tags: readonly Tag[], names: readonly string[]): Set<string> {
  const texts = tags.filter(({ name }) => names.includes(name)).map(({ body }) => body.text);
  return new Set(
    texts.flatMap(
      (text) => text.match(/(?<![.\p{ID_Continue}$])[\p{ID_Start}$_][\p{ID_Continue}$]*/gu) ?? [],
    ),
  );
}

/** A statement in which nothing can move has a cut with no pieces. */
export function cutTasks(analysis: Analysis, splitsFunctions: boolean): CutTask[] {
  const { tasks, statements = [] } = analysis.annotations;
  const taken = new Set<ts.Node>([
    ...tasks.map(({ node }) => node.body!),
    ...statements.flatMap(({ node }) => [node, bodyOf(node)]),
    // A function with such a statement is cut as its tags say.
    ...statements
      .map(({ node }) => scopeOf(node))
      .filter(isFn)
      .map(({ body }) => body),
  ]);
  const optionsFor = (task: CutTask['task']): CutOptions => {
    const isCopied = (node: ts.Node): boolean =>
      [...tasks, ...statements].some((other) => other !== task && leadsTo(other, node, analysis));
    return { isWhole: false, named: new Set(), taken, callers: [], isCopied };
  };
  const cuts: CutTask[] = [];
  const add = (task: CutTask['task'], cut: Cut | undefined): void => {
    if (cut === undefined) return;
    cuts.push({ task, pieces: cut.pieces, bodies: cut.bodies });
    for (const body of cut.bodies) taken.add(body);
  };
  for (const task of statements) add(task, cutStatement(task, analysis, optionsFor(task)));
  for (const task of splitsFunctions ? tasks : []) add(task, cutFunction(task, analysis, optionsFor(task)));
  return cuts;
}

function leadsTo({ node: task }: CutTask['task'], node: ts.Node, { effects }: Analysis): boolean {
  const { calls } = isFn(task) ? effects.summaryOf(task) : effects.of(task);
  return [...calls].some((fn) => contains(fn, node));
}

/** Whether its tags can be given to the pieces of `cut`. */
function allowsCut(tags: readonly Tag[], cut: Cut, analysis: Analysis): boolean {
  if (cut.pieces.length > 1 && tags.some(({ name }) => name === 'limit')) return false;
  return [...wordsIn(tags, ['local'])].every((name) => soleUserOf(name, cut, analysis));
}

function cutStatement({ node, tags }: StatementTask, analysis: Analysis, given: CutOptions): Cut | undefined {
  const { symbols } = analysis;
  const [statement, body] = [unlabelled(node), bodyOf(node)];
  const locals = wordsIn(tags, ['local']);
  const element =
    ts.isForOfStatement(statement) || ts.isForInStatement(statement) ? statement.initializer : undefined;
  const isPerCall = (root: Root): boolean =>
    root !== THIS &&
    (locals.has(root.name) || (element !== undefined && contains(element, symbols.declarationOf(root)!)));
  const isUnordered = tags.some(({ name }) => name === 'unordered');
  const bodyWith = memoised(
    (countsAllCalls: boolean) => new Body(body, analysis, { isUnordered, countsAllCalls, isPerCall }),
  );
  const cutWith = (countsAllCalls: boolean, isWhole: boolean): Cut => {
    const named = wordsIn(tags, ['in', 'out', 'inout', 'cost', 'resources', 'requires']);
    return new Cutter(bodyWith(countsAllCalls), analysis, { ...given, isWhole, named });
  };
  if (tags.some(({ name }) => WHOLE_CALL_TAGS.has(name))) return cutWith(false, true);
  const cut = cutWith(false, false);
  if (cut.pieces.length === 0 && leadsToTasks(body, analysis, given.taken)) return undefined;
  const best = cut.pieces.length > 0 ? cut : cutWith(true, false);
  // Other tags, and a label, speak of single rounds.
  const isPlain = tags.length === 1 && statement === node && !leadsToTasks(body, analysis, given.taken);
  const strides = isPlain && !given.isCopied(node) && inStrides(node, bodyWith(best !== cut), best, analysis);
  if (strides) return strides;
  return best.pieces.length > 0 && allowsCut(tags, best, analysis) ? best : cutWith(false, true);
}

function leadsToTasks(
  body: ts.Node,
  { drivers, effects, annotations }: Analysis,
  taken: ReadonlySet<ts.Node>,
): boolean {
  const holdsTask = annotations.statements!.some(({ node }) => node !== body && contains(body, node));
  return holdsTask || drivers.bears(body) || [...effects.of(body).calls].some((fn) => taken.has(fn.body));
}

function cutFunction(task: TaskAnnotation, analysis: Analysis, options: CutOptions): Cut | undefined {
  const { symbols, effects, drivers, annotations } = analysis;
  const fn = task.node as Fn;
  if (task.tags.some(({ name }) => WHOLE_CALL_TAGS.has(name))) return undefined;
  const directions = new Map(
    task.memory.map(({ symbol, direction }) => [symbol ? symbols.resolve(symbol) : THIS, direction]),
  );
  const isPerCall = (root: Root): boolean => {
    const direction = directions.get(root);
    if (direction === 'local' || direction === 'out') return true;
    const isGiven =
      root === THIS
        ? !ts.isArrowFunction(fn)
        : fn.parameters.some((each) => contains(each, symbols.declarationOf(root)!));
    return isGiven && !isAlwaysTheSame(root, fn, analysis);
  };
  const body = new Body(fn.body, analysis, {
    isUnordered: task.unordered ?? false,
    countsAllCalls: false,
    isPerCall,
  });
  const isNested =
    annotations.statements?.some(({ node }) => contains(fn, node)) ||
    (effects.summaryOf(fn) && [...effects.of(fn.body).calls].some((callee) => drivers.tasks.has(callee)));
  const tagged = [...task.files, task.cost ?? []].flat().flatMap((tag) => tag.symbols);
  if (isNested || drivers.sitesOf(fn).length === 0 || tagged.some(symbols.isReassigned)) return undefined;
  const cut = new Cutter(body, analysis, options);
  const pays = cut.pieces.length > 0 && cut.hasUpdates && (!cut.isChained || body.actsOutside(fn.body));
  return pays && allowsCut(task.tags, cut, analysis) ? cut : undefined;
}

/** Whether every call seems to be given the same object as its `this`, or for this parameter. */
function isAlwaysTheSame(root: Root, fn: Fn, { drivers, aliases, symbols }: Analysis): boolean {
  const objectAt = ({ call, isCallback }: CallSite): Root | undefined => {
    let value = isCallback ? undefined : aliases.argumentFor(root, fn, call)?.value;
    while (value && ts.isPropertyAccessExpression(inner(value)))
      value = (inner(value) as ts.PropertyAccessExpression).expression;
    const loop = ancestorsOf(call).findLast(isLoop);
    if (value === undefined || isThis(inner(value))) return value && loop && THIS;
    const symbol = symbols.named(inner(value));
    const round = loop ?? scopeOf(call);
    const isFresh = symbol && !ts.isSourceFile(round) && contains(round, symbols.declarationOf(symbol)!);
    return symbol && !isFresh && !symbols.isReassigned(symbol) ? symbol : undefined;
  };
  const objects = new Set(drivers.sitesOf(fn).map(objectAt));
  return objects.size === 1 && !objects.has(undefined);
}
