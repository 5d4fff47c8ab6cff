// What joins the user's own files to the runtime. The program itself stays as it is.
import { loadBehind, loadsIn } from '../analysis/loads.js';
import type { Analysis } from '../analysis/analysis.js';
import { drawAt, type Draw } from '../analysis/draws.js';
import type { Portable } from '../analysis/function-values.js';
import type { ExternalImport } from '../analysis/symbols.js';
import { initialiserDoesWork } from '../analysis/trusted/classes.js';
import { mayShowText } from '../analysis/trusted/escapes.js';
import { searchesIn } from '../annotations/searches.js';
import {
  boundNames,
  findOwn,
  isAsync,
  isLoop,
  isStatic,
  statementsOf,
  type Fn,
  type FunctionScope,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { MarkPlan } from './marks.js';
import { planRegistration } from './module/classes.js';
import { planRoot } from './module/imports.js';
import type { PlanningContext } from './module/side.js';
import type { ClassRegistration, RootPlan } from './module/types.js';
import type { PointPlan, ResumptionPlan } from './slices/types.js';
import { isInBareTask, scopesBelow, type NestingPlan } from './tasks/nesting.js';
import type { SettingPlan, TaskPlan } from './tasks/types.js';

export interface ClassEdit {
  readonly node: ts.ClassLikeDeclaration;
  readonly registration: ClassRegistration;
  /** Set if it, or a subclass, is constructed with its work switched off: the initialisers that do any. */
  readonly blanked: readonly ts.Expression[] | undefined;
}

/** A class that is written as a function is registered after `statement`. */
export interface ConstructorEdit {
  readonly id: number;
  readonly symbol: ts.Symbol;
  readonly statement: ts.Node;
}

/** A top-level variable or static field that the runtime reads, and may assign. */
export interface VariableEdit {
  /** The call of `require` that it stands for, if outlining has made it. */
  readonly load: ts.CallExpression | undefined;
  readonly id: number;
  readonly symbol: ts.Symbol;
  readonly declaration: ts.Node;
  readonly isAssigned: boolean;
}

export type RootEdit =
  | { readonly kind: 'call'; readonly root: RootPlan; readonly node: ts.CallExpression }
  | { readonly kind: 'implied'; readonly root: RootPlan; readonly imported: ExternalImport }
  | {
      readonly kind: 'name';
      readonly root: RootPlan;
      readonly symbol: ts.Symbol;
      readonly declaration: ts.Node;
    };

export interface TaskEdit {
  readonly task: TaskPlan;
  /** Where its body tells the monitor that it has ended: at each `return`, in a `finally`, or at once. */
  readonly ends: 'returns' | 'finally' | 'start';
  /** Whether the runtime follows what the body does to `@local` variables. */
  readonly followsLocals: boolean;
  readonly nesting?: NestingPlan | undefined;
}

/** A function or module with resume points. */
export interface DriverEdit {
  readonly scope: FunctionScope;
  readonly points: readonly PointPlan[];
  /** Whether the epoch that it started ends as it returns. */
  readonly endsEpoch: boolean;
  /** Its frames may fill the stack, so the edits must not make them larger. */
  readonly isRecursive: boolean;
}

export interface EditPlan {
  /** All of the program's, in the order in which they are evaluated. */
  readonly files: readonly ts.SourceFile[];
  readonly loads: readonly ts.BinaryExpression[];
  readonly classes: readonly ClassEdit[];
  readonly constructors: readonly ConstructorEdit[];
  readonly variables: readonly VariableEdit[];
  readonly roots: readonly RootEdit[];
  readonly tasks: readonly TaskEdit[];
  readonly marks: readonly MarkPlan[];
  readonly drivers: readonly DriverEdit[];
  /** Where the program leaves calls that the scout has issued unmade: `@speculate` loops, and `catch` blocks. */
  readonly speculated: readonly ts.Node[];
  /** The same, for the expressions with a marked call of `find` or the like. */
  readonly searches: readonly ts.Node[];
  readonly catches: readonly { readonly block: ts.Block; readonly bit: number }[];
  readonly functions: readonly Portable[];
  /** In the order of their numbers. */
  readonly draws: readonly Draw[];
  readonly settings: readonly SettingPlan[];
  /** Whether the program may take the text of a function or class, in which edits must not show. */
  readonly mayShowText: (node: ts.Node) => boolean;
}

interface EditSources {
  readonly tasks: readonly TaskPlan[];
  readonly settings: readonly SettingPlan[];
  readonly resumptions?: readonly ResumptionPlan[];
  readonly marks?: readonly MarkPlan[];
  readonly nesting?: readonly (NestingPlan | undefined)[];
}

export function planEdits(context: PlanningContext, planned: EditSources): EditPlan {
  const { analysis, numbers } = context;
  const { symbols, drivers, annotations } = analysis;
  const { tasks, settings, resumptions = [], marks = [], nesting = [] } = planned;
  const takesEdits = (node: ts.Node): boolean =>
    drivers.bears(node) && !isInBareTask(node, nesting, analysis);
  const assigned = new Set(tasks.flatMap((task) => [...task.assigned, ...task.reassigned]));
  const sent = [
    ...tasks.flatMap(({ info }) => [...info.variables, ...(info.exposed?.constants.map(([id]) => id) ?? [])]),
    ...resumptions.flatMap(({ variables }) => variables.map(({ id }) => id)),
  ];
  const roots = tasks.flatMap(({ info }) => [...(info.packages ?? []), ...(info.locals ?? [])]);
  roots.push(...[...numbers.instanceRoots].map(numbers.roots.of));
  const tries = drivers.scopes.flatMap(statementsOf).flatMap((top) => findOwn(top, ts.isTryStatement));
  return {
    files: symbols.files,
    loads: symbols.files.flatMap(loadsIn),
    classes: planClasses(context),
    constructors: numbers.constructors.keys.map((symbol) => {
      const declared = ts.findAncestor(symbols.declarationOf(symbol), ts.isStatement)!;
      const statement = analysis.constants.constructors.statementsOf(symbol)!.at(-1) ?? declared;
      return { id: numbers.classIdOf(symbol), symbol, statement };
    }),
    variables: [...new Set(sent)].map((id) => {
      const symbol = numbers.variables.keys[id];
      return {
        load: loadBehind(symbol),
        id,
        symbol,
        declaration: symbols.declarationOf(symbol)!,
        isAssigned: assigned.has(symbol),
      };
    }),
    roots: [...new Set(roots)].map((id) => planRootEdit(id, context)),
    tasks: tasks.map((task) => ({ ...planTaskEdit(task, analysis), nesting: nesting[task.id] })),
    marks,
    drivers: resumptions.flatMap(({ scope, points: all }) => {
      const points = all.filter(({ entryOf }) => entryOf === undefined);
      const isRecursive =
        !ts.isSourceFile(scope) &&
        !isAsync(scope) &&
        drivers.sitesIn(scope).some(({ target }) => scopesBelow(target, analysis).includes(scope));
      return points.length > 0
        ? { scope, points, isRecursive, endsEpoch: !isRecursive && endsEpoch(scope, analysis) }
        : [];
    }),
    speculated: [...annotations.speculated]
      .filter((loop) => isLoop(loop) && takesEdits(loop))
      .map(withLabels),
    searches:
      resumptions.length > 0
        ? [...new Set([...annotations.speculated].flatMap(searchesIn))]
            .filter((call) => drivers.isSearch(call) && takesEdits(call))
            .map(wholeChain)
        : [],
    draws: numbers.draws.keys.map((node) => drawAt(node, symbols)!),
    catches: tries.flatMap((node) =>
      node.catchClause && takesEdits(node.tryBlock)
        ? { block: node.catchClause.block, bit: numbers.bitOf(node) }
        : [],
    ),
    functions: [...numbers.functions.values()],
    settings: settings.toSorted((a, b) => a.id - b.id),
    mayShowText: (node) => mayShowText(node, symbols),
  };
}

/** A call round a part of an optional chain would end its short circuit. */
function wholeChain(node: ts.Node): ts.Node {
  const { parent } = node;
  return ts.isOptionalChain(parent) && parent.expression === node ? wholeChain(parent) : node;
}

function withLabels(statement: ts.Node): ts.Node {
  return ts.isLabeledStatement(statement.parent) ? withLabels(statement.parent) : statement;
}

function planClasses({ analysis, numbers }: PlanningContext): ClassEdit[] {
  const { keys } = numbers.classes;
  const blanked = new Set(
    keys.filter(analysis.classes.isBlankable).flatMap((type) => analysis.callees.lineageOf(type)),
  );
  return keys.map((node, id) => ({
    node,
    registration: planRegistration(node, id, analysis),
    blanked: blanked.has(node)
      ? node.members
          .filter(ts.isPropertyDeclaration)
          .flatMap((field) => (!isStatic(field) && initialiserDoesWork(field) ? field.initializer! : []))
      : undefined,
  }));
}

function planRootEdit(id: number, { analysis: { symbols }, numbers, layout }: PlanningContext): RootEdit {
  const key = numbers.roots.keys[id];
  if ('kind' in key) return { kind: 'call', root: planRoot(id, undefined, layout), node: key };
  if ('specifier' in key) return { kind: 'implied', root: planRoot(id, key, layout), imported: key };
  const root = planRoot(id, symbols.importOf(key), layout);
  return { kind: 'name', root, symbol: key, declaration: symbols.declarationOf(key)! };
}

function planTaskEdit(task: TaskPlan, analysis: Analysis): TaskEdit {
  const node = task.annotation.node as Fn;
  const hasLocals = task.info.locals !== undefined || !task.locals.every(analysis.symbols.isShared);
  // V8 optimises the loops in a `try` less well, by up to three times. So the monitor is left to infer a throw.
  if (!isAsync(node) && !hasLocals && !task.info.unordered && !callsTasks(node, analysis))
    return { task, ends: 'returns', followsLocals: false };
  if (redeclares(node, task.parameters)) return { task, ends: 'start', followsLocals: false };
  return { task, ends: 'finally', followsLocals: hasLocals };
}

function callsTasks(task: Fn, { drivers, effects }: Analysis): boolean {
  // Once the summary is complete, a recursive call shows among the others.
  effects.summaryOf(task);
  return [...effects.of(task.body).calls].some((fn) => drivers.tasks.has(fn) || drivers.isDriver(fn));
}

function endsEpoch(scope: FunctionScope, { drivers }: Analysis): boolean {
  // The calls of an async or queued callback may come after the function has returned.
  const isOutlived =
    drivers.queuesCalls(scope) ||
    drivers.sitesIn(scope).some(({ target }) => isAsync(target) && drivers.isDriver(target));
  return !ts.isSourceFile(scope) && !ts.isConstructorDeclaration(scope) && !isOutlived && !redeclares(scope);
}

/** Whether a function shares its name with a variable or a parameter, which in a block would mean something else. */
function redeclares(scope: FunctionScope, parameters: readonly ts.Symbol[] = []): boolean {
  const functions = statementsOf(scope).filter(ts.isFunctionDeclaration);
  const variables = statementsOf(scope).flatMap((top) => findOwn(top, ts.isVariableDeclaration));
  const names = [
    ...variables.flatMap(({ name }) => boundNames(name)).map(({ text }) => text),
    ...parameters.map(({ name }) => name),
  ];
  return functions.some(({ name }) => name !== undefined && names.includes(name.text));
}
