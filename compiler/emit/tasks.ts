import { basename } from 'node:path';
import { ts } from 'ts-morph';
import { howAwaited } from '../analysis/awaiting.js';
import { mayOpenWithPackage } from '../analysis/opening.js';
import { ANY_DEPTH, type ExpectedWrite, type TaskInfo } from '../../runtime/index.js';
import { THIS, type Root } from '../analysis/aliases.js';
import { isPrimitive } from '../analysis/builtins.js';
import type { Portable } from '../analysis/function-values.js';
import { findStrandedResult } from '../analysis/outside.js';
import { touchedProperties } from '../analysis/partial.js';
import {
  changeOf,
  contains,
  findOwn,
  placeOf,
  isAsync,
  isStatic,
  usesOfThis,
  type Fn,
} from '../analysis/syntax.js';
import type { MemoryTag, TaskAnnotation } from '../annotations/types.js';
import type { Obstacle } from '../types.js';
import type { Bundle } from './bundle.js';
import type { Reach } from './part.js';
import { functionsIn, splitRequirement } from './requirements.js';

/** How a task's inputs and outcome are laid out, on every thread. */
export interface TaskPlan {
  readonly id: number;
  readonly annotation: TaskAnnotation;
  readonly reach: Reach;
  /** The expression for the first input. A class cannot travel, so for a static method it only names it. */
  readonly receiver: 'undefined' | 'this' | ts.ClassLikeDeclaration;
  readonly parameters: readonly ts.Symbol[];
  readonly captured: readonly ts.Symbol[];
  readonly variables: readonly ts.Symbol[];
  readonly locals: readonly ts.Symbol[];
  /** The captured variables, then the top-level ones, that it may assign. */
  readonly assigned: readonly ts.Symbol[];
  /** For an async task: the variables that other code may assign while it awaits. */
  readonly reassigned: readonly ts.Symbol[];
  readonly overwritten: readonly ts.Symbol[];
  /** Why it can never run on a worker. */
  readonly mainOnly: Obstacle | undefined;
  readonly info: TaskInfo;
}

export interface TaskFacts {
  readonly id: number;
  readonly annotation: TaskAnnotation;
  readonly parameters: readonly ts.Symbol[];
  readonly tags: ReadonlyMap<Root, MemoryTag>;
  readonly reach: Reach;
  /** The `@out` arrays that a call can be given without their old contents. */
  readonly renamed: readonly Root[];
  readonly mainOnly: Obstacle | undefined;
  readonly hasSettings: boolean;
  readonly state: Pick<TaskInfo, 'names' | 'packages' | 'locals'>;
  /** Those that its inputs may hold. */
  readonly functions: readonly Portable[];
}

export function isVisibleAt(symbol: ts.Symbol, node: ts.Node, { analysis, names }: Bundle): boolean {
  const found = analysis.symbols.checker.resolveName(
    names.declared(symbol) ?? '',
    node,
    ts.SymbolFlags.Value,
    true,
  );
  return found !== undefined && analysis.symbols.resolve(found) === symbol;
}

export function planTask(facts: TaskFacts, bundle: Bundle): TaskPlan {
  const { id, annotation, parameters, tags, reach } = facts;
  const { analysis, names } = bundle;
  const node = annotation.node as Fn;
  const used = [...reach.variables];
  const locals = used.filter((symbol) => tags.get(symbol)?.direction === 'local');
  const sent = used.filter((symbol) => !locals.includes(symbol));
  const hidden = sent.find((symbol) => !names.isShared(symbol) && !isVisibleAt(symbol, node.body, bundle));
  const awaited = isAsync(node) ? howAwaited(node, analysis) : undefined;
  const mainOnly =
    facts.mainOnly ??
    findStrandedResult(annotation, analysis) ??
    (awaited === 'alone' ? undefined : sharesWhileSuspended(facts, bundle)) ??
    (hidden && {
      place: annotation.place,
      reason: `it needs the outer variable ${hidden.name}, which another of that name hides`,
      fix: 'Rename one of them.',
    });
  const captured = mainOnly ? [] : sent.filter((symbol) => !names.isShared(symbol));
  const variables = sent.filter((symbol) => names.isShared(symbol));
  const assigned = [...captured, ...variables].filter((symbol) => reach.assigns(symbol));
  const reassigned = isAsync(node)
    ? [...captured, ...variables].filter((symbol) => canBeAssigned(analysis.symbols.declarationOf(symbol)))
    : [];
  const usesIn = (symbol: ts.Symbol): ts.Node[] =>
    analysis.symbols
      .referencesTo(symbol)
      .filter((use) => [...reach.parts].some(({ root }) => contains(root, use)));
  const overwritten = variables.filter(
    (symbol) =>
      tags.get(symbol)?.direction === 'out' && usesIn(symbol).every((use) => changeOf(use) === 'assign'),
  );

  const thisUses = usesOfThis(node);
  const home = bundle.homeOf(node);
  const isClassMethod =
    typeof home === 'object' && home.isStatic && isStatic(node) && home.type.name !== undefined;
  const receiver = thisUses.length === 0 ? 'undefined' : isClassMethod ? home.type : 'this';
  const inputs: Root[] = [THIS, ...parameters, ...captured, ...variables];
  // A function in a property can see all of its holder.
  const seesHolders = facts.functions.some(
    ({ node, capturesThis }) => !capturesThis && usesOfThis(node).length > 0,
  );
  const partial = inputs.map((root) => {
    if (seesHolders) return undefined;
    if (root === THIS) return receiver === 'this' ? touchedProperties(thisUses, analysis.symbols) : undefined;
    const type = analysis.symbols.checker.getTypeOfSymbol(root);
    const isRecord =
      !isPrimitive(type) && type.getNumberIndexType() === undefined && !names.isStaticField(root);
    return isRecord && !assigned.includes(root)
      ? touchedProperties(usesIn(root), analysis.symbols)
      : undefined;
  });

  const { file, start } = annotation.place;
  const numbers = (symbols: readonly ts.Symbol[]): number[] =>
    symbols.filter((symbol) => names.isShared(symbol)).map(names.variables.of);
  const info: TaskInfo = {
    name: annotation.name,
    place: `${basename(file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`,
    isAsync: isAsync(node),
    awaited,
    opensWithPackage:
      (isAsync(node) && facts.state.packages && mayOpenWithPackage(node, analysis.symbols)) || undefined,
    readsVariables: reassigned.length > 0 || undefined,
    mainOnly: mainOnly?.reason.replace(/^it /, ''),
    variables: numbers(variables),
    functions: facts.functions.length > 0 ? facts.functions.map(({ id }) => id) : undefined,
    assigns: numbers(assigned),
    overwrites: numbers(overwritten),
    writes: expectedWrites(facts, inputs, bundle),
    partial: partial.some(Boolean) ? partial : undefined,
    ...facts.state,
    seesContext: reach.has('context') || facts.hasSettings || annotation.files.length > 0,
    wholeBuffers: reach.has('buffers'),
    privateBuffers: reach.has('shares-badly'),
    fullyTagged: inputs.every(
      (root) =>
        tags.has(root) ||
        (root === THIS ? receiver !== 'this' : isPrimitive(analysis.symbols.checker.getTypeOfSymbol(root))),
    ),
    costMs: 1000 * Number(annotation.cost?.text) || undefined,
    requires:
      annotation.requires &&
      splitRequirement(annotation.requires.text, functionsIn(annotation.requires, analysis.symbols))
        .requirements,
    limit: annotation.limit,
    retries: annotation.retries,
    timeoutMs: annotation.timeoutMs,
    unordered: annotation.unordered,
  };
  return {
    id,
    annotation,
    reach,
    receiver,
    parameters,
    captured,
    variables,
    locals,
    assigned,
    reassigned,
    overwritten,
    mainOnly,
    info,
  };
}

function canBeAssigned(declaration: ts.Node | undefined): boolean {
  if (declaration === undefined) return false;
  if (ts.isParameter(declaration) || ts.isPropertyDeclaration(declaration)) return true;
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
  return isVariable && (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Constant) === 0;
}

/** Its caller, and other calls, could see or change the same memory at each of its `await`s. */
function sharesWhileSuspended({ annotation, tags }: TaskFacts, { analysis }: Bundle): Obstacle | undefined {
  const node = annotation.node as Fn;
  const write = analysis.effects
    .summaryOf(node)
    .writes.find(({ root, weak }) => !weak && tags.get(root)?.direction !== 'local');
  if (write === undefined || findOwn(node.body, ts.isAwaitExpression).length === 0) return undefined;
  return {
    place: placeOf(write.node),
    reason: 'it changes memory and awaits, and its caller does not await it at once',
    fix: 'Await each call, which is still parallel, or return the changes.',
  };
}

function expectedWrites(
  { annotation, tags, renamed: outputs }: TaskFacts,
  inputs: readonly Root[],
  { analysis }: Bundle,
): ExpectedWrite[] {
  const { writes } = analysis.effects.summaryOf(annotation.node as Fn);
  return inputs.flatMap((root, input) => {
    const direction = tags.get(root)?.direction;
    const type = root === THIS ? undefined : analysis.symbols.checker.getTypeOfSymbol(root);
    if (type && isPrimitive(type)) return [];
    const isTagged = direction === 'out' || direction === 'inout';
    // Unseen code is taken to change only what a tag says is changed.
    const seen = writes.filter((write) => write.root === root && (isTagged || !write.weak));
    const paths =
      isTagged && seen.length === 0
        ? [[ANY_DEPTH]]
        : seen.map(({ keys }) => keys).filter(({ length }) => length > 0);
    const renamed = outputs.includes(root) || undefined;
    return [...new Map(paths.map((keys) => [keys.join('.'), { input, keys, renamed }])).values()];
  });
}
