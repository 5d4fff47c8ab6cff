import { IMPLICIT_MEMBERS } from '../../analysis/builtins.js';
import { drawAt } from '../../analysis/draws.js';
import type { SettingStatement } from '../../analysis/set-up.js';
import type { Portable } from '../../analysis/function-values.js';
import type { TagExpression } from '../../annotations/types.js';
import { addTo, groupBy } from '../../collections.js';
import {
  ancestorsOf,
  contains,
  isLoop,
  scopeOf,
  usesOfThis,
  type Fn,
  type FunctionScope,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { CatchCopy, CodeGuard } from '../code.js';
import type { Copier } from '../module/copier.js';
import { Reach, type ModulePart } from '../module/part.js';
import { SidePlanner, type PlanningContext } from '../module/side.js';
import { planSetting } from '../tasks/settings.js';
import type { SettingPlan, TaskPlan, WorkerSidePlan } from '../tasks/types.js';
import { guardOf } from './guards.js';
import { iterationsAround } from './iteration.js';
import { resumedPart, type Relevance } from './relevance.js';
import { Slicer } from './slicer.js';
import type { BoundTag, PointPlan, ResumeSite, ResumptionPlan, ScoutSidePlan, Slice, Stub } from './types.js';

type SentState = Pick<ResumptionPlan, 'points' | 'variables'>;

/** Plans the side of the task module that the scout runs: drivers are sliced, and tasks only issue their calls. */
export function planScout(
  context: PlanningContext,
  worker: WorkerSidePlan,
  points: readonly ResumeSite[],
  relevance: Relevance,
): ScoutSidePlan {
  const planner = new ScoutPlanner(context, worker.tasks, relevance);
  for (const type of worker.classes) planner.classes.include(type);
  return planner.plan(points);
}

class ScoutPlanner extends SidePlanner {
  readonly role = 'scout';
  readonly #tasks: readonly TaskPlan[];
  readonly #relevance: Relevance;
  readonly #tasksWrite: boolean;
  readonly #issued = new Set<TaskPlan>();
  #functionSites: Map<ts.Node, Portable[]> | undefined;

  constructor(context: PlanningContext, tasks: readonly TaskPlan[], relevance: Relevance) {
    super(context);
    this.#tasks = tasks;
    this.#relevance = relevance;
    this.#tasksWrite = tasks.some(({ info }) => info.writes.length > 0);
  }

  plan(sites: readonly ResumeSite[]): ScoutSidePlan {
    const byScope = groupBy(sites, ({ scope }) => scope);
    const rests = [...byScope].map(([scope, points]) => ({ points, rest: this.#restOf(scope, points) }));
    for (const { rest } of rests) while (this.factories.offer(rest, [], this.reach(rest)));
    const settings = this.#helpersFor(rests.map(({ rest }) => rest));
    const planned = this.untilStable(() => rests.map(({ points, rest }) => this.#planPoints(points, rest)));
    const resumptions = rests.map(({ rest }, index) => this.#resumption(rest, planned[index]));
    const side = this.finish();
    const functions = [...this.numbers.functions.values()].map(({ id }) => id);
    return {
      ...side,
      settings: settings.map(({ content }) => content),
      resumptions,
      issued: [...this.#issued],
      functions,
    };
  }

  guardsOf(node: ts.Node, copier: Copier): CodeGuard[] {
    // The statements that complete a constructor run as the scout loads, when no guard can.
    const { root, role } = copier.part;
    if (role === 'declaration' && ts.isExpressionStatement(root) && ts.isSourceFile(scopeOf(node))) return [];
    const guard = guardOf(node, this.analysis, this.#tasksWrite);
    const guards = guard ? [guard] : [];
    const draw = drawAt(node, this.analysis.symbols);
    if (draw) guards.unshift({ kind: 'draw', site: this.numbers.draws.of(node), key: draw.key });
    const made = this.#functionsMadeAt(node);
    for (const portable of made && !copier.replaced.has(node) ? made : []) {
      for (const symbol of [...portable.captured, portable.symbol ?? []].flat())
        copier.name(symbol, portable.node);
      guards.push({ kind: 'register', portable });
    }
    return guards;
  }

  catchOf({ variableDeclaration, block }: ts.CatchClause, copier: Copier): CatchCopy {
    const binding = variableDeclaration && copier.copy(variableDeclaration.name);
    return { kind: 'catch', checks: 'signals', variable: undefined, binding, block: copier.copy(block) };
  }

  override bodyOf(fn: Fn, copier: Copier): Slice | Stub | undefined {
    const task = this.analysis.drivers.tasks.get(fn);
    if (task !== undefined) return this.#stubOf(this.#tasks[task], copier);
    return this.#relevance.isSliced(fn) ? new Slicer(copier, this.#relevance, fn).slice() : undefined;
  }

  /** The settings that put on built-ins what this code names. A clock or a generator that is mocked has state, and stays out. */
  #helpersFor(roots: readonly ModulePart[]): ModulePart<SettingPlan>[] {
    const left = new Set(
      this.analysis.settings.filter(
        ({ patches, locals, values, awaits }) =>
          patches.length > 0 &&
          locals.size + values.size === 0 &&
          !awaits &&
          !patches.some((name) => /^(random|now|Date)$/.test(name)),
      ),
    );
    const parts: ModulePart<SettingPlan>[] = [];
    const reach = left.size > 0 ? this.extend(new Reach(), roots) : undefined;
    const isNamed = ({ patches }: SettingStatement): boolean =>
      patches.some((name) => name === '' || IMPLICIT_MEMBERS.has(name) || reach!.has(`name:${name}`));
    for (let next; (next = [...left].find(isNamed)); left.delete(next)) {
      const setting = next;
      parts.push(this.later(setting.node, (copier) => planSetting(setting, copier), 'setting'));
      this.extend(reach!, parts.slice(-1));
    }
    return parts;
  }

  /** Those at the top level are registered where they are defined. */
  #functionsMadeAt(node: ts.Node): readonly Portable[] | undefined {
    if (this.#functionSites === undefined) {
      this.#functionSites = new Map();
      for (const portable of this.numbers.functions.values())
        if (
          portable.kind === 'bound' ||
          (portable.kind === 'function' &&
            !(portable.symbol && this.analysis.symbols.isShared(portable.symbol)))
        )
          addTo(this.#functionSites, portable.site, portable);
    }
    return this.#functionSites.get(node);
  }

  #restOf(scope: FunctionScope, points: readonly ResumeSite[]): ModulePart<Slice> {
    const run = resumedPart(points[0], this.analysis);
    return this.later(
      scope,
      (copier) => new Slicer(copier, this.#relevance, scope, points).slice(run),
      'entry',
    );
  }

  /** A point needs what is mentioned after it, or anywhere in a loop round it. So the needs grow from the last point back. */
  #planPoints(sites: readonly ResumeSite[], rest: ModulePart): SentState {
    const { symbols } = this.analysis;
    const startOf = ({ node }: ResumeSite): number => (ancestorsOf(node).findLast(isLoop) ?? node).pos;
    const mentions = [...rest.mentions].sort((a, b) => a[1] - b[1]);
    const reach = this.extend(new Reach(), this.classes.implicit());
    const [shared, locals]: ts.Symbol[][] = [[], []];
    const points = sites
      .toSorted((a, b) => startOf(b) - startOf(a))
      .map((point) => {
        const later = mentions.splice(mentions.findLastIndex(([, at]) => at < startOf(point)) + 1);
        this.extend(
          reach,
          later.map(([mention]) => mention),
        );
        for (const symbol of [...reach.variables].slice(shared.length + locals.length))
          (symbols.isShared(symbol) ? shared : locals).push(symbol);
        return this.#planPoint(point, locals, shared.length);
      });
    for (const symbol of shared) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
    return {
      points: points.sort((a, b) => a.id - b.id),
      variables: shared.map((symbol) => ({ id: this.numbers.variables.of(symbol), symbol })),
    };
  }

  #planPoint(point: ResumeSite, needed: readonly ts.Symbol[], variableCount: number): PointPlan {
    const { symbols, drivers } = this.analysis;
    const { node, scope } = point;
    const exists = (symbol: ts.Symbol): boolean => {
      const declaration = symbols.declarationOf(symbol)!;
      const isLater = declaration.pos >= node.pos && scopeOf(declaration) === scope;
      return (
        !(isLater && symbol.flags & ts.SymbolFlags.BlockScoped) && symbols.isVisibleAt(symbol, node.parent)
      );
    };
    const receivers = ts.isSourceFile(scope) ? [] : usesOfThis(scope).slice(0, 1);
    const iterations = iterationsAround(node);
    const locals = needed.filter(exists);
    for (const symbol of locals) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
    for (const value of [...iterations.map(({ loop }) => loop.expression), ...receivers])
      this.classes.includeHeldBy(symbols.checker.getTypeAtLocation(value));
    const tasks = drivers.tasksOf(drivers.sitesIn(node));
    return { ...point, sendsThis: receivers.length > 0, iterations, locals, variableCount, tasks };
  }

  #resumption(rest: ModulePart<Slice>, { points, variables }: SentState): ResumptionPlan {
    const { symbols } = this.analysis;
    const [{ scope }] = points;
    const reach = this.reach(rest);
    const isOutside = (declaration: ts.Node): boolean =>
      !ts.isSourceFile(scope) && !contains(scope.body, declaration) && contains(scopeOf(declaration), scope);
    return {
      scope,
      points,
      variables,
      outerVariables: [...reach.variables].filter(
        (symbol) => !symbols.isShared(symbol) && isOutside(symbols.declarationOf(symbol)!),
      ),
      outerDefinitions: this.declarations.localAmong(reach, isOutside),
      home: ts.isSourceFile(scope) ? undefined : this.classes.homeFor(scope),
      slice: rest.content,
    };
  }

  #stubOf(task: TaskPlan, copier: Copier): Stub {
    const { symbols } = this.analysis;
    const { node, files, cost, resources, requires } = task.annotation;
    for (const symbol of [...task.variables, ...task.captured]) {
      const declaration = symbols.declarationOf(symbol)!;
      if (symbols.isStaticField(symbol))
        this.classes.mentionMember(declaration as ts.ClassElement, copier.part, node.pos);
      else copier.name(symbol, node);
    }
    this.#issued.add(task);
    const bind = (tag: TagExpression): BoundTag => ({
      tag,
      values: tag.symbols.map((each) => symbols.resolve(each)).map((each) => each && copier.name(each, node)),
    });
    return {
      kind: 'stub',
      task,
      cost: cost && bind(cost),
      resources: resources && bind(resources),
      requires: requires && bind(requires),
      files: files.map(bind),
    };
  }
}
