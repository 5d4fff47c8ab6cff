import { basename } from 'node:path';
import { ANY_DEPTH, type ExpectedWrite, type TaskInfo } from '../../../runtime/manifest.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { howAwaited } from '../../analysis/awaiting.js';
import { isPrimitive, mayBeView } from '../../analysis/builtins.js';
import type { Portable } from '../../analysis/function-values.js';
import { findStrandedResult } from '../../analysis/outside.js';
import type { SettingStatement } from '../../analysis/set-up.js';
import { mayOpenWithPackage } from '../../analysis/trusted/opening.js';
import { touchedProperties } from '../../analysis/trusted/partial.js';
import { keysReadOfResult } from '../../analysis/trusted/results.js';
import { scansItsInputs } from '../../analysis/scans.js';
import { isOnlyRead, isReadInBody } from '../../analysis/trusted/read-only.js';
import type { MemoryTag, TagExpression, TaskAnnotation } from '../../annotations/types.js';
import { obstacleAt } from '../../diagnostics/obstacles.js';
import {
  changeOf,
  contains,
  findOwn,
  placeOf,
  isAsync,
  isFn,
  isStatic,
  usesOfThis,
  type Fn,
} from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import type { Reach } from '../module/part.js';
import type { PlanningContext } from '../module/side.js';
import { signatureOf, type ExposedPlan } from './exposed.js';
import type { TaskPlan } from './types.js';
import type { FoundStore } from '../../analysis/trusted/stores.js';
import { planStores } from './stores.js';

export interface TaskFacts {
  readonly id: number;
  readonly annotation: TaskAnnotation;
  readonly parameters: readonly ts.Symbol[];
  readonly tags: ReadonlyMap<Root, MemoryTag>;
  readonly reach: Reach;
  /** The `@local` variables that are sent, and not made. */
  readonly scratch: readonly ts.Symbol[];
  /** The `@out` arrays that a call can be given without their old contents. */
  readonly renamed: readonly Root[];
  readonly stores: readonly FoundStore[];
  readonly mainOnly: Obstacle | undefined;
  /** Those that can affect it. */
  readonly settings: readonly SettingStatement[];
  readonly state: Pick<TaskInfo, 'names' | 'packages' | 'locals'>;
  /** Those that its inputs may hold. */
  readonly functions: readonly Portable[];
}

export function planTask(
  facts: TaskFacts,
  exposed: ExposedPlan,
  { analysis, numbers }: PlanningContext,
): TaskPlan {
  const { id, annotation, parameters, tags, reach, scratch } = facts;
  const { symbols } = analysis;
  const node = annotation.node as Fn;
  const used = [...reach.variables];
  const locals = used.filter(
    (symbol) => tags.get(symbol)?.direction === 'local' && !scratch.includes(symbol),
  );
  const sent = used.filter((symbol) => !locals.includes(symbol));
  const hidden = [...sent, ...exposed.constants].find(
    (symbol) => !symbols.isShared(symbol) && !symbols.isVisibleAt(symbol, node.body),
  );
  const unnamed = exposed.constants.find((symbol) => symbols.functionOf(symbol) && !symbols.nameOf(symbol));
  const awaited = isAsync(node) ? howAwaited(node, analysis) : undefined;
  const mainOnly =
    facts.mainOnly ??
    findStrandedResult(annotation, analysis) ??
    (awaited === 'alone' ? undefined : sharesWhileSuspended(facts, analysis)) ??
    (unnamed && obstacleAt(placeOf(symbols.functionOf(unnamed)!), 'unnamed')) ??
    (hidden && obstacleAt(annotation.place, 'hidden', hidden.name));
  const captured = mainOnly ? [] : sent.filter((symbol) => !symbols.isShared(symbol));
  const variables = sent.filter((symbol) => symbols.isShared(symbol));
  const assigned = [...captured, ...variables].filter((symbol) => reach.assigns(symbol));
  const reassigned = isAsync(node)
    ? [...captured, ...variables].filter((symbol) => canBeAssigned(symbols.declarationOf(symbol)))
    : [];
  const usesIn = (symbol: ts.Symbol): ts.Node[] =>
    symbols.referencesTo(symbol).filter((use) => [...reach.parts].some(({ root }) => contains(root, use)));
  const overwritten = variables.filter(
    (symbol) =>
      tags.get(symbol)?.direction === 'out' && usesIn(symbol).every((use) => changeOf(use) === 'assign'),
  );

  const thisUses = usesOfThis(node);
  const home = analysis.classes.homeOf(node);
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
    if (root === THIS) return receiver === 'this' ? touchedProperties(thisUses, symbols) : undefined;
    const type = symbols.checker.getTypeOfSymbol(root);
    const isRecord =
      !isPrimitive(type) && type.getNumberIndexType() === undefined && !symbols.isStaticField(root);
    return isRecord && !assigned.includes(root) ? touchedProperties(usesIn(root), symbols) : undefined;
  });

  const readOnly = [...parameters, ...captured, ...variables].filter(
    (symbol) =>
      mayBeView(symbols.checker.getTypeOfSymbol(symbol)) &&
      !symbols.isStaticField(symbol) &&
      isOnlyRead(node, symbol, usesIn(symbol), symbols),
  );
  // A task that calls itself does so through a copy that marks nothing.
  const isCopiedOnce = [...reach.parts].filter(({ root }) => contains(root, node.body)).length === 1;
  const marked = isAsync(node)
    ? []
    : readOnly.filter(
        (symbol) => (isCopiedOnce || parameters.includes(symbol)) && isReadInBody(node, usesIn(symbol)),
      );
  const positionsOf = (list: readonly ts.Symbol[]): number[] | undefined =>
    list.length > 0 ? list.map((symbol) => inputs.indexOf(symbol)) : undefined;

  const { file, start } = annotation.place;
  const idsOf = (list: readonly ts.Symbol[]): number[] =>
    list.filter(symbols.isShared).map(numbers.variables.of);
  const writes = expectedWrites(facts, inputs, analysis);
  const info: TaskPlan['info'] = {
    name: annotation.name,
    place: `${basename(file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`,
    inputNames: inputs.map((root) => (root === THIS ? THIS : (symbols.nameOf(root) ?? root.name))),
    isAsync: isAsync(node),
    awaited,
    opensWithPackage:
      (isAsync(node) && facts.state.packages && mayOpenWithPackage(node, symbols)) || undefined,
    readsVariables: reassigned.length > 0 || undefined,
    mainOnly: mainOnly?.reason.replace(/^it /, ''),
    variables: idsOf(variables),
    functions: facts.functions.length > 0 ? facts.functions.map(({ id }) => id) : undefined,
    exposed:
      mainOnly || exposed.constants.length + exposed.classes.length === 0
        ? undefined
        : {
            constants: exposed.constants
              .filter(symbols.isShared)
              .map((symbol) => [numbers.variables.of(symbol), signatureOf(symbols.functionOf(symbol))]),
            classes: exposed.classes,
          },
    assigns: idsOf(assigned),
    overwrites: idsOf(overwritten),
    writes,
    stores: mainOnly
      ? undefined
      : planStores(facts.stores, {
          inputs,
          assigned,
          writes,
          reach,
          symbols,
          seesHolders,
          hasThis: receiver === 'this',
        }),
    partial: partial.some(Boolean) ? partial : undefined,
    stride: annotation.stride,
    resultKeys: annotation.piece && keysReadOfResult(node, symbols),
    scans: scansItsInputs([...parameters, ...captured, ...variables].map(usesIn)) || undefined,
    readOnly: positionsOf(readOnly),
    marked: positionsOf(marked),
    scratch: positionsOf(scratch.filter((symbol) => inputs.includes(symbol))),
    ...facts.state,
    seesContext: reach.has('context') || facts.settings.length > 0 || annotation.files.length > 0,
    wholeBuffers: reach.has('buffers'),
    privateBuffers: reach.has('shares-badly'),
    fullyTagged: inputs.every(
      (root) =>
        (tags.has(root) && tags.get(root)!.direction !== 'local') ||
        (root === THIS ? receiver !== 'this' : isPrimitive(symbols.checker.getTypeOfSymbol(root))),
    ),
    costMs: 1000 * Number(annotation.cost?.text) || undefined,
    mayHandOnFiles: (annotation.files.length > 0 && reach.has('any-package')) || undefined,
    limit: annotation.limit,
    hasResources: annotation.resources && true,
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
    exposed: mainOnly ? [] : exposed.constants,
    marked,
    requiredFunctions: functionsIn(annotation.requires, analysis),
    mainOnly,
    info,
  };
}

function functionsIn(tag: TagExpression | undefined, { symbols }: Analysis): Map<string, ts.Node> {
  const functions = new Map<string, ts.Node>();
  for (const symbol of tag?.symbols ?? []) {
    const declaration = symbols.resolve(symbol)?.declarations?.at(-1);
    const isConstant =
      declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
    const node = isConstant ? declaration.initializer : declaration;
    if (node && isFn(node)) functions.set(symbol.name, node);
  }
  return functions;
}

function canBeAssigned(declaration: ts.Node | undefined): boolean {
  if (declaration === undefined) return false;
  if (ts.isParameter(declaration) || ts.isPropertyDeclaration(declaration)) return true;
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
  return isVariable && (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Constant) === 0;
}

/** Its caller, and other calls, could see or change the same memory at each of its `await`s. */
function sharesWhileSuspended({ annotation, tags }: TaskFacts, analysis: Analysis): Obstacle | undefined {
  const node = annotation.node as Fn;
  const write = analysis.effects
    .summaryOf(node)
    .writes.find(({ root, weak }) => !weak && tags.get(root)?.direction !== 'local');
  if (write === undefined || findOwn(node.body, ts.isAwaitExpression).length === 0) return undefined;
  return obstacleAt(
    placeOf(write.node),
    'otherCodeRuns',
    'changes memory and awaits, and its caller does not await it at once',
  );
}

function expectedWrites(
  { annotation, tags, renamed: outputs }: TaskFacts,
  inputs: readonly Root[],
  analysis: Analysis,
): ExpectedWrite[] {
  const { writes } = analysis.effects.summaryOf(annotation.node as Fn);
  return inputs.flatMap((root, input) => {
    const direction = tags.get(root)?.direction;
    const type = root === THIS ? undefined : analysis.symbols.checker.getTypeOfSymbol(root);
    if (direction === 'local' || (type && isPrimitive(type))) return [];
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
