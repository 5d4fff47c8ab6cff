// How a task that calls tasks is split into those calls, and how its deep calls are kept cheap.
import type { ExpectedWrite, Splitting } from '../../../runtime/manifest.js';
import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { hasIndependentCalls } from '../../analysis/independence.js';
import { ancestorsOf, callOf, findOwn, inner, isFn, isLoop, outer, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { TaskPlan } from './types.js';

/** How a task's first line names the very function that it stands in. */
export type SelfReference =
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'private'; readonly name: string }
  /** Its class hands it to the runtime as it is defined, since the program may replace it later. */
  | { readonly kind: 'method'; readonly node: ts.MethodDeclaration; readonly name: string };

/** A task whose first line lets the runtime make the call itself, and so see where it ends. */
export interface NestingPlan {
  /** A recursive task that has none is only kept bare. */
  readonly self: SelfReference | undefined;
  /** It is recursive, so nearly all of its calls are leaves, and its frames may fill the stack. Its body gets no code but the first line. */
  readonly isBare: boolean;
  /** Whether one call seems to lead to several that do not need each other's results. */
  readonly isWide: boolean;
  /** Absent if its calls must stay whole. */
  readonly splitting: Splitting | undefined;
}

/** By task. */
export function planNesting(tasks: readonly TaskPlan[], analysis: Analysis): (NestingPlan | undefined)[] {
  const { drivers } = analysis;
  const isRecursive = ({ id, annotation }: TaskPlan): boolean =>
    drivers.tasksBelow(annotation.node as Fn).includes(id);
  return tasks.map((task) => {
    const { info, annotation, locals } = task;
    const node = annotation.node as Fn;
    const below = drivers.tasksBelow(node).map((id) => tasks[id]);
    const needsWorker = info.retries !== undefined || info.timeoutMs !== undefined;
    if (below.length === 0 || info.isAsync || needsWorker || info.locals || locals.length > 0)
      return undefined;
    const self = node.parameters.every(canBeRebuilt) ? selfReferenceOf(node, analysis) : undefined;
    if (self === undefined && !isRecursive(task)) return undefined;
    const isBound =
      annotation.requires !== undefined || info.limit !== undefined || info.hasResources || info.unordered;
    // A split may throw its calls away, and with them their outside effects.
    const splits =
      self !== undefined &&
      !isBound &&
      !task.mainOnly &&
      !below.some(({ info }) => info.unordered || info.isAsync);
    return {
      self,
      isWide: scopesBelow(node, analysis).some((scope) => hasIndependentCalls(scope, analysis)),
      isBare: isRecursive(task) && (splits || below.every(isRecursive)),
      splitting: splits
        ? { isRecursive: isRecursive(task), takesBack: whatIsTakenBack(task, analysis) }
        : undefined,
    };
  });
}

/** Whether `node` is in the body of a task that gets no code but its first line. */
export function isInBareTask(
  node: ts.Node,
  nesting: readonly (NestingPlan | undefined)[],
  { drivers }: Analysis,
): boolean {
  const task = ts.findAncestor(node, (found) => drivers.tasks.has(found));
  return task !== undefined && nesting[drivers.tasks.get(task)!]?.isBare === true;
}

/** `fn`, and the tasks and drivers that it leads to. */
export function scopesBelow(fn: Fn, { drivers }: Analysis): Fn[] {
  const scopes = new Set([fn]);
  for (const scope of scopes) for (const { target } of drivers.sitesIn(scope)) scopes.add(target);
  return [...scopes];
}

/** Whether an argument can be made from the variables that it binds, so that binding it again does nothing else. */
function canBeRebuilt(element: ts.ParameterDeclaration | ts.ArrayBindingElement): boolean {
  if (ts.isOmittedExpression(element)) return true;
  const { name, initializer } = element;
  if (initializer && !isDefinedOrInert(inner(initializer))) return false;
  if (ts.isIdentifier(name)) return true;
  const keys = ts.isObjectBindingPattern(name)
    ? name.elements.map(({ propertyName, name }) => propertyName ?? name)
    : [];
  const texts = keys.map((key) => (ts.isIdentifier(key) ? key.text : '__proto__'));
  const arePlain = new Set([...texts, '__proto__']).size > texts.length;
  return arePlain && !element.dotDotDotToken && [...name.elements].every(canBeRebuilt);
}

/** A default value is worked out again if it was `undefined`. */
function isDefinedOrInert(value: ts.Node): boolean {
  return (
    ts.isIdentifier(value) ||
    ts.isLiteralExpression(value) ||
    ts.isArrayLiteralExpression(value) ||
    ts.isObjectLiteralExpression(value) ||
    ts.isNewExpression(value) ||
    ts.isPrefixUnaryExpression(value) ||
    isFn(value) ||
    (ts.isPropertyAccessExpression(value) && /^(length|size)$/.test(value.name.text)) ||
    (ts.isBinaryExpression(value) && /^([-+*/%&|^]|<<|>>>?|\*\*)$/.test(value.operatorToken.getText())) ||
    [ts.SyntaxKind.TrueKeyword, ts.SyntaxKind.FalseKeyword, ts.SyntaxKind.NullKeyword].includes(value.kind)
  );
}

function selfReferenceOf(node: Fn, { symbols }: Analysis): SelfReference | undefined {
  if (ts.isMethodDeclaration(node)) {
    const { name, parent } = node;
    const isPlain =
      ts.isClassDeclaration(parent) && ts.isSourceFile(parent.parent) && !ts.getDecorators(node);
    if (isPlain && ts.isIdentifier(name)) return { kind: 'method', node, name: name.text };
    // Unless it is taken as a value, its `this` is sure to have it.
    const isOnlyCalled = ts.isPrivateIdentifier(name) && symbols.accessesNamed(name.text).every(callOf);
    return isPlain && isOnlyCalled ? { kind: 'private', name: name.text } : undefined;
  }
  const { parent } = outer(node);
  // A `var` in a loop would be given one closure after another.
  const holder =
    ts.isVariableDeclaration(parent) &&
    (parent.parent.flags & ts.NodeFlags.BlockScoped || !ancestorsOf(parent).some(isLoop))
      ? parent
      : node;
  const { name } = holder;
  const symbol = name && ts.isIdentifier(name) ? symbols.of(name) : undefined;
  const isAssignedOnce = holder === node || symbol?.declarations?.length === 1;
  const isItself =
    symbol && isAssignedOnce && symbols.functionOf(symbol) === node && symbols.isVisibleAt(symbol, node.body);
  return isItself ? { kind: 'name', name: name!.getText() } : undefined;
}

function whatIsTakenBack(task: TaskPlan, analysis: Analysis): Splitting['takesBack'] {
  const { writes, stores } = task.info;
  if (task.assigned.length === 0 && takesBack(task, writes, analysis)) return 'all';
  return takesBack(task, stores?.otherWrites ?? writes, analysis) ? 'others' : undefined;
}

/** Predicts that a call undoes these writes: it changes each input both before and after a call of its own. */
function takesBack(
  task: TaskPlan,
  writes: readonly ExpectedWrite[],
  { drivers, effects, aliases }: Analysis,
): boolean {
  const node = task.annotation.node as Fn;
  const inputs = [THIS, ...task.parameters, ...task.captured, ...task.variables] as const;
  const changed = writes.map(({ input }) => inputs[input]);
  const changesAll = (statements: readonly ts.Node[]): boolean => {
    const places = statements.flatMap((each) =>
      effects.of(each).writes.flatMap((write) => aliases.expand(write)),
    );
    return changed.every((input) => places.some(({ root }) => root === input));
  };
  const surrounds = (call: ts.Node): boolean => {
    const steps = [call, ...ancestorsOf(call)];
    const siblings = steps
      .slice(0, steps.some(isLoop) ? steps.findIndex(isLoop) : undefined)
      .flatMap((step) => (step.parent as ts.Block).statements ?? [])
      .filter((statement) => !drivers.bears(statement));
    return (
      changesAll(siblings.filter(({ end }) => end <= call.pos)) &&
      changesAll(siblings.filter(({ pos }) => pos >= call.end))
    );
  };
  const calls = findOwn(node.body, (found) => drivers.sitesAt(found).length > 0);
  return changed.length > 0 && calls.some(surrounds);
}
