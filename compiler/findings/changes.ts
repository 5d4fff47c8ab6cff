// What the calls of a loop change, as the loop sees it, also through the functions in between.
import { ANY_DEPTH, ANY_KEY } from '../../runtime/manifest.js';
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import type { CallSite } from '../analysis/drivers.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import { contains, inner, isAccess, isThis, keyOf, scopeOf } from '../syntax.js';
import { ts } from '../typescript.js';

/** Something that a task both reads and changes. */
export interface Change {
  /** The call of the task. */
  readonly call: ts.Node;
  /** The variable and the properties that lead to it, where no index or call is on the way. */
  readonly path?: { readonly root: Root; readonly keys: readonly string[] } | undefined;
  /** The outermost expression that gives it. Absent for an outer variable of the task's. */
  readonly value?: ts.Node | undefined;
  readonly name: string;
}

interface ChangeContext {
  readonly analysis: Analysis;
  readonly plans: readonly TaskPlan[];
}

export function inputsOf({ parameters, captured, variables }: TaskPlan): Root[] {
  return [THIS, ...parameters, ...captured, ...variables];
}

export function isStore(plan: TaskPlan, root: Root): boolean {
  return plan.info.stores?.inputs.some(({ input }) => inputsOf(plan)[input] === root) === true;
}

function pathOf(value: ts.Node, analysis: Analysis): Change['path'] {
  const { symbols } = analysis;
  const node = inner(value);
  if (isThis(node)) return { root: THIS, keys: [] };
  const root = symbols.named(node);
  const declaration = root && symbols.declarationOf(root);
  if (declaration) {
    // As in `const { state } = this`, but only the plain form.
    const isAlias =
      ts.isVariableDeclaration(declaration) &&
      !symbols.isReassigned(root) &&
      scopeOf(declaration) === scopeOf(node);
    const source = isAlias ? declaration.initializer : undefined;
    return (source && pathOf(source, analysis)) ?? { root, keys: [] };
  }
  const key = isAccess(node) ? keyOf(node) : undefined;
  const holder = key === undefined ? undefined : pathOf((node as ts.AccessExpression).expression, analysis);
  return holder && { root: holder.root, keys: [...holder.keys, key!] };
}

function changedByTask(plan: TaskPlan, call: ts.Node): Change[] {
  const { writes, stores } = plan.info;
  const roots = [
    ...(stores?.otherWrites ?? writes)
      .filter(({ renamed }) => !renamed)
      .map(({ input }) => inputsOf(plan)[input]),
    ...plan.assigned.filter((symbol) => !plan.overwritten.includes(symbol) && !isStore(plan, symbol)),
  ];
  return [...new Set(roots)].map((root) => ({
    call,
    path: { root, keys: [] },
    name: root === THIS ? THIS : root.name,
  }));
}

/** In terms of the function that holds the site. What a function in between makes for itself is left out. */
export function changesThrough(site: CallSite, context: ChangeContext, seen = new Set<ts.Node>()): Change[] {
  const { analysis, plans } = context;
  const { drivers, symbols, aliases } = analysis;
  const { call, target, isCallback } = site;
  const id = drivers.tasks.get(target);
  if (id === undefined && seen.has(target)) return [];
  const inside =
    id === undefined
      ? drivers.sitesIn(target).flatMap((each) => changesThrough(each, context, new Set(seen).add(target)))
      : changedByTask(plans[id], call);
  return inside.flatMap((change): Change | [] => {
    if (change.path === undefined) return change;
    const { root, keys } = change.path;
    const declaration = root === THIS ? undefined : symbols.declarationOf(root)!;
    if (declaration ? !contains(target, declaration) : ts.isArrowFunction(target)) return change;
    if (declaration && contains(target.body, declaration))
      return isFresh(declaration) ? [] : { ...change, path: undefined };
    const argument = isCallback ? undefined : aliases.argumentFor(root, target, call);
    if (argument === undefined) return { ...change, path: undefined, value: declaration };
    const { value } = argument;
    const path = pathOf(value, analysis);
    const below = [...argument.keys, ...keys];
    return {
      call: change.call,
      value,
      path: path && { root: path.root, keys: [...path.keys, ...below] },
      name: [value.getText(), ...below].join('.'),
    };
  });
}

/** A new object, or a variable that starts as one. */
export function isFresh(node: ts.Node | undefined): boolean {
  if (node && ts.isVariableDeclaration(node)) return isFresh(node.initializer);
  const value = node && inner(node);
  if (value === undefined) return false;
  if (ts.isNewExpression(value)) return (value.arguments?.length ?? 0) < 2;
  return ts.isObjectLiteralExpression(value) || ts.isArrayLiteralExpression(value);
}

/** Whether it is the same thing in every round. */
export function isShared(
  { path, value }: Change,
  loop: ts.Node,
  { symbols, effects, drivers }: Analysis,
): boolean {
  if (path === undefined) return false;
  const { root, keys } = path;
  if (root !== THIS && contains(loop, symbols.declarationOf(root)!)) return false;
  if (value === undefined && keys.length === 0) return true;
  const isTaskCall = (node: ts.Node): boolean =>
    drivers.sitesAt(node).some(({ target }) => drivers.tasks.has(target));
  const replaces = (written: readonly string[]): boolean =>
    written.length <= keys.length &&
    written.every((key, index) => key === keys[index] || key === ANY_KEY || key === ANY_DEPTH);
  return !effects
    .without(loop, isTaskCall)
    .writes.some((write) => write.root === root && !write.weak && replaces(write.keys));
}
