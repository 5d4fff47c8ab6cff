import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import type { CallSite, Drivers } from '../../analysis/drivers.js';
import type { Read } from '../../analysis/effects.js';
import { whatCannotTravel } from '../../analysis/travel.js';
import { adjacentRoundsOf, type AdjacentRounds } from '../../analysis/trusted/adjacent.js';
import { memoised } from '../../collections.js';
import {
  ancestorsOf,
  boundNames,
  calledName,
  findOwn,
  isLoop,
  statementsOf,
  type Fn,
  type FunctionScope,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { isInBareTask, type NestingPlan } from '../tasks/nesting.js';
import type { TaskPlan, WorkerSidePlan } from '../tasks/types.js';
import { callbackOfRounds } from './iteration.js';
import { Relevance, type TaskNeeds } from './relevance.js';
import type { ResumeSite } from './types.js';

/** What is known of the tasks that call tasks. */
interface TaskBodies {
  isBare(scope: FunctionScope): boolean;
  /** Whether it is such a task, and one call of it is worth an epoch. */
  spreadsAlone(scope: FunctionScope): boolean;
  /** The task that `scope` is, if its calls can be split. */
  splitTask(scope: FunctionScope): TaskPlan | undefined;
}

/** Chooses where the scout can resume the program, and which statements it keeps from there on. */
export function choosePoints(
  analysis: Analysis,
  { tasks, settings }: WorkerSidePlan,
  nesting: readonly (NestingPlan | undefined)[],
): { points: ResumeSite[]; relevance: Relevance } {
  const { drivers, classes } = analysis;
  const needs: TaskNeeds = {
    readsOf: memoised((task: Fn) => readsOf(tasks[drivers.tasks.get(task)!], analysis)),
    useFiles: tasks.some(
      ({ annotation, reach }) =>
        annotation.files.length > 0 ||
        reach.has('any-package') ||
        reach.has('module:fs') ||
        reach.has('module:child_process'),
    ),
    settings: new Set(settings.map(({ node }) => node)),
  };
  const canResume = ({ scope }: ResumeSite): boolean =>
    ts.isSourceFile(scope) || classes.homeOf(scope) !== 'none';
  const bodies: TaskBodies = {
    isBare: (scope) => isInBareTask(scope, nesting, analysis),
    spreadsAlone: (scope) => {
      const plan = nesting[drivers.tasks.get(scope) ?? -1];
      return plan?.splitting !== undefined && plan.isBare && plan.isWide;
    },
    splitTask: (scope) => {
      const id = drivers.tasks.get(scope) ?? -1;
      return nesting[id]?.splitting && tasks[id];
    },
  };
  const beforeCalls = placePoints(drivers, bodies, () => false).filter(canResume);
  const first = new Relevance(analysis, beforeCalls, needs);
  const inputs = new Set(tasks.flatMap(({ variables, captured }) => [...variables, ...captured]));
  const adjacentIn = (statement: ts.Node): AdjacentRounds | undefined => {
    const [site] = drivers.sitesIn(statement);
    const rounds = site && adjacentRoundsOf(site.call, analysis);
    const info = rounds && tasks[rounds.task].info;
    return (info?.packages ?? info?.locals) && rounds;
  };
  const points = placePoints(drivers, bodies, (variable) => mustRemake(variable, first, inputs, analysis))
    .filter(canResume)
    .map((point) =>
      point.entryOf
        ? point
        : { ...point, callback: callbackOfRounds(point.node, analysis), adjacent: adjacentIn(point.node) },
    );
  const relevance = points.length === beforeCalls.length ? first : new Relevance(analysis, points, needs);
  return { points, relevance };
}

/** What a task reads of its `this` and of outer variables. */
function readsOf(task: TaskPlan, { symbols, classes }: Analysis): Read[] {
  const { annotation, receiver, parameters, captured, variables, overwritten, info } = task;
  const tagged = [...annotation.files, annotation.requires ?? [], annotation.resources ?? []]
    .flat()
    .flatMap((tag) => tag.symbols.flatMap((symbol) => symbols.resolve(symbol) ?? []));
  const reads = ([THIS, ...parameters, ...captured, ...variables] as const).flatMap((root, index): Read[] => {
    if (root === THIS ? receiver !== 'this' : parameters.includes(root) || overwritten.includes(root))
      return [];
    const owner =
      root !== THIS && symbols.isStaticField(root)
        ? classes.symbolOf(root.valueDeclaration!.parent as ts.ClassLikeDeclaration)
        : undefined;
    if (owner) return [{ root: owner, key: (root as ts.Symbol).name }];
    return (info.partial?.[index] ?? [undefined]).map((key) => ({ root, key }));
  });
  return [...reads, ...tagged.map((root) => ({ root, key: undefined }))];
}

/** Whether the scout needs a value that cannot be sent to it, such as a seeded generator of numbers. */
function mustRemake(
  { name, initializer }: ts.VariableDeclaration,
  relevance: Relevance,
  inputs: ReadonlySet<ts.Symbol>,
  analysis: Analysis,
): boolean {
  const { symbols, constants } = analysis;
  // The scout cannot load the program's own modules.
  const loads = (call: ts.CallExpression): boolean =>
    calledName(call) === 'require' && !symbols.foreign(call);
  if (initializer && findOwn(initializer, ts.isCallExpression).some(loads)) return false;
  return boundNames(name).some((bound) => {
    const symbol = symbols.named(bound)!;
    if (!relevance.needs(symbol) || constants.isCode(symbol) || inputs.has(symbol)) return false;
    return whatCannotTravel(symbols.checker.getTypeOfSymbol(symbol), analysis) !== undefined;
  });
}

/**
 * Points are numbered from 1, in the order of their function's text. Besides those before calls, there is one
 * before each variable for which `isRemade` holds, so that the scout can make its own.
 */
function placePoints(
  drivers: Drivers,
  bodies: TaskBodies,
  isRemade: (variable: ts.VariableDeclaration) => boolean,
): ResumeSite[] {
  // Any other task that is called alone runs in place, and has points of its own.
  const needsSplitting = ({ target }: CallSite): boolean => bodies.spreadsAlone(target);
  const entryOf = (scope: FunctionScope): Omit<ResumeSite, 'id'>[] => {
    const task = bodies.splitTask(scope);
    return task ? [{ node: statementsOf(scope)[0], scope, entryOf: task }] : [];
  };
  const pointsIn = (scope: FunctionScope): ts.Node[] => {
    // A generator cannot be resumed as a plain function.
    if ((!ts.isSourceFile(scope) && scope.asteriskToken) || bodies.isBare(scope)) return [];
    const statements = statementsOf(scope);
    const early = statements
      .slice(
        0,
        statements.findLastIndex((statement) => drivers.bears(statement)),
      )
      .filter(
        (statement) =>
          ts.isVariableStatement(statement) && statement.declarationList.declarations.some(isRemade),
      );
    const beforeCalls = candidatesIn(scope, drivers).filter(
      (node) => hasCallsAhead(node, scope, drivers) || drivers.sitesIn(node).some(needsSplitting),
    );
    return [...new Set([...early.filter((node) => isAfterSuper(node, scope)), ...beforeCalls])].sort(
      (a, b) => a.pos - b.pos,
    );
  };
  return drivers.scopes
    .flatMap((scope) => [...entryOf(scope), ...pointsIn(scope).map((node) => ({ node, scope }))])
    .map((point, index) => ({ ...point, id: index + 1 }));
}

function candidatesIn(scope: FunctionScope, drivers: Drivers): ts.Node[] {
  return statementsOf(scope).flatMap((top) =>
    findOwn(top, (node) => {
      if (!drivers.bears(node) || (node !== top && !ts.isStatement(node))) return false;
      if (ts.isIfStatement(node) || ts.isSwitchStatement(node))
        return drivers.bears(node.expression) && !ts.isLabeledStatement(node.parent);
      if (ts.isLabeledStatement(node.parent)) return false;
      if (ts.isLabeledStatement(node)) return isLoop(node.statement);
      return !ts.isBlock(node) && !ts.isTryStatement(node) && isAfterSuper(node, scope);
    }),
  );
}

function isAfterSuper(node: ts.Node, scope: FunctionScope): boolean {
  const calls = ts.isConstructorDeclaration(scope) ? findOwn(scope.body, ts.isCallExpression) : [];
  return calls.every((call) => call.expression.kind !== ts.SyntaxKind.SuperKeyword || call.end <= node.pos);
}

/** A single call has nothing to run beside, and a single driver launches the scout itself, closer to its calls. */
function hasCallsAhead(node: ts.Node, scope: FunctionScope, drivers: Drivers): boolean {
  const sitesIn = (statement: ts.Node): CallSite[] => drivers.sitesIn(statement).filter(drivers.canFollow);
  const own = sitesIn(node);
  if (own.length === 0) return false;
  const hasLater = (step: ts.Node): boolean =>
    ((step.parent as ts.Block).statements ?? []).some(
      (sibling) => sibling.pos >= step.end && sitesIn(sibling).length > 0,
    );
  return (
    own.some((site) => site.call !== own[0].call || drivers.repeats(site, scope)) ||
    [node, ...ancestorsOf(node)].some(hasLater)
  );
}
