import { ts } from 'ts-morph';
import type { ResumePoint } from '../../runtime/index.js';
import { THIS } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import type { Read } from '../analysis/effects.js';
import { planPoints, type Point } from '../analysis/points.js';
import { whatCannotTravel } from '../analysis/travel.js';
import { launchedPart, Relevance } from '../analysis/relevance.js';
import {
  ancestorsOf,
  boundNames,
  memoised,
  contains,
  isAsync,
  isLoop,
  scopeOf,
  statementsOf,
  usesOfThis,
  type Fn,
  type Scope,
} from '../analysis/syntax.js';
import type { FileTag, TagExpression } from '../annotations/types.js';
import type { Layout } from '../types.js';
import { Bundle } from './bundle.js';
import { Factories } from './function-values.js';
import { guardOf, type Guard } from './guards.js';
import { iterationsAround } from './iteration.js';
import type { Names } from './names.js';
import type { Part } from './part.js';
import type { Renderer } from './render.js';
import { partsOf } from './requirements.js';
import { restoreMark, Slicer } from './slice.js';
import { isVisibleAt, type TaskPlan } from './tasks.js';

/** What the main program sends from a point: `this`, the loops under way, `locals`, and then `info.variables`. */
export interface ResumePlan extends Point {
  readonly sendsThis: boolean;
  readonly locals: readonly ts.Symbol[];
  readonly info: ResumePoint;
}

export function pathTags(tags: readonly FileTag[], valueOf: (tag: FileTag) => string): string {
  return `[${tags.map((tag) => `['${tag.direction}', '${tag.kind}', ${valueOf(tag)}]`).join(', ')}]`;
}

/** The side of the task module that the scout runs: drivers are sliced, and tasks only issue their calls. */
export class ScoutBundle extends Bundle {
  readonly role = 'scout';
  readonly relevance: Relevance;
  readonly #plans: readonly TaskPlan[];
  readonly #points: readonly Point[];
  readonly #tasksWrite: boolean;
  readonly #statements: string[] = [];
  readonly #factories = new Factories(this);
  readonly #stubbed = new Set<TaskPlan>();

  constructor(analysis: Analysis, names: Names, layout: Layout, plans: readonly TaskPlan[]) {
    super(analysis, names, layout);
    this.#plans = plans;
    this.#tasksWrite = plans.some(({ info }) => info.writes.length > 0);
    const useFiles = plans.some(
      ({ annotation, reach }) =>
        annotation.files.length > 0 ||
        reach.has('any-package') ||
        reach.has('module:fs') ||
        reach.has('module:child_process'),
    );
    const readsOf = memoised((task: Fn) => this.#readsOf(plans[analysis.drivers.tasks.get(task)!]));
    const canResume = ({ scope }: Point): boolean => ts.isSourceFile(scope) || this.homeOf(scope) !== 'none';
    const first = new Relevance(analysis, planPoints(analysis.drivers).filter(canResume), readsOf, useFiles);
    this.#points = planPoints(analysis.drivers, (variable) => this.#mustRemake(variable, first)).filter(
      canResume,
    );
    this.relevance = new Relevance(analysis, this.#points, readsOf, useFiles);
  }

  override guardOf(node: ts.Node): Guard | undefined {
    return guardOf(node, this.analysis, this.#tasksWrite);
  }

  override bodyOf(fn: Fn, renderer: Renderer): string | undefined {
    const task = this.analysis.drivers.tasks.get(fn);
    if (task !== undefined) return this.#stubOf(this.#plans[task], renderer);
    return this.relevance.isSliced(fn)
      ? new Slicer(renderer, this.relevance, fn, []).body(statementsOf(fn), statementsOf(fn))
      : undefined;
  }

  override catchOf({ variableDeclaration, block }: ts.CatchClause, renderer: Renderer): string {
    const binding = variableDeclaration
      ? `let ${renderer.render(variableDeclaration.name)} = $ss_caught;`
      : '';
    return `catch ($ss_caught) { $ss.pass($ss_caught); ${binding} ${renderer.render(block)} }`;
  }

  planResumePoints(classes: Iterable<ts.ClassLikeDeclaration>): ResumePlan[] {
    const { symbols } = this.analysis;
    for (const type of classes) this.classes.include(type);
    const scopes = [...new Set(this.#points.map(({ scope }) => scope))];
    const rests = new Map(scopes.map((scope) => [scope, this.#restOf(scope)]));
    for (const rest of rests.values()) while (this.#factories.offer(rest, [], this.reach(rest)));
    const resumePoints = this.untilStable(() =>
      this.#points.map((point) => {
        const resumePoint = this.#planResumePoint(point, rests.get(point.scope)!);
        const sent = [
          ...resumePoint.locals,
          ...resumePoint.info.variables.map((id) => this.names.variables.keys[id]),
        ];
        const values = [
          ...iterationsAround(point.node).map(({ expression }) => expression),
          ...(resumePoint.sendsThis ? usesOfThis(point.scope).slice(0, 1) : []),
        ];
        for (const symbol of sent) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
        for (const value of values) this.classes.includeHeldBy(symbols.checker.getTypeAtLocation(value));
        return resumePoint;
      }),
    );
    for (const [scope, rest] of rests)
      this.#register(
        rest,
        resumePoints.filter((resumePoint) => resumePoint.scope === scope),
      );
    return resumePoints;
  }

  emit(): string {
    const ids = [...this.names.functions.values()].map(({ id }) => id);
    const standIns = `$ss.functions.defineStandIns(${JSON.stringify(ids)}, () => $ss.refuse());`;
    return this.assemble(
      ids.length > 0 ? [standIns, ...this.#factories.statements(), ...this.#statements] : this.#statements,
    );
  }

  #readsOf({ annotation, receiver, parameters, captured, variables, overwritten, info }: TaskPlan): Read[] {
    const tagged = [...annotation.files, annotation.requires ?? []]
      .flat()
      .flatMap(({ symbols }) => symbols.flatMap((symbol) => this.analysis.symbols.resolve(symbol) ?? []));
    const reads = ([THIS, ...parameters, ...captured, ...variables] as const).flatMap(
      (root, index): Read[] => {
        if (root === THIS ? receiver !== 'this' : parameters.includes(root) || overwritten.includes(root))
          return [];
        const owner =
          root !== THIS && this.names.isStaticField(root)
            ? this.classes.symbolOf(root.valueDeclaration!.parent as ts.ClassLikeDeclaration)
            : undefined;
        if (owner) return [{ root: owner, key: (root as ts.Symbol).name }];
        return (info.partial?.[index] ?? [undefined]).map((key) => ({ root, key }));
      },
    );
    return [...reads, ...tagged.map((root) => ({ root, key: undefined }))];
  }

  /** Whether the scout needs a value that cannot be sent to it, such as a seeded generator of numbers. */
  #mustRemake({ name }: ts.VariableDeclaration, relevance: Relevance): boolean {
    const { symbols, constants } = this.analysis;
    return boundNames(name).some((bound) => {
      const symbol = symbols.named(bound)!;
      if (!relevance.needs(symbol) || constants.isCode(symbol)) return false;
      const isInput = this.#plans.some(
        ({ variables, captured }) => variables.includes(symbol) || captured.includes(symbol),
      );
      return (
        !isInput && whatCannotTravel(symbols.checker.getTypeOfSymbol(symbol), this.analysis) !== undefined
      );
    });
  }

  #restOf(scope: Scope): Part {
    const points = this.#points.filter((point) => point.scope === scope);
    return this.entry(scope, (renderer) =>
      new Slicer(renderer, this.relevance, scope, points).body(
        statementsOf(scope),
        launchedPart(scope, points, this.analysis),
      ),
    );
  }

  #planResumePoint(point: Point, rest: Part): ResumePlan {
    const { symbols, drivers } = this.analysis;
    const from = (ancestorsOf(point.node).findLast(isLoop) ?? point.node).pos;
    const variables = [...this.reach(rest, from).variables];
    const exists = (symbol: ts.Symbol): boolean => {
      const declaration = symbols.declarationOf(symbol)!;
      const isLater = scopeOf(declaration) === point.scope && declaration.pos >= point.node.pos;
      return (
        !(isLater && symbol.flags & ts.SymbolFlags.BlockScoped) &&
        isVisibleAt(symbol, point.node.parent, this)
      );
    };
    return {
      ...point,
      sendsThis: !ts.isSourceFile(point.scope) && usesOfThis(point.scope).length > 0,
      locals: variables.filter((symbol) => !this.names.isShared(symbol) && exists(symbol)),
      info: {
        variables: variables.filter((symbol) => this.names.isShared(symbol)).map(this.names.variables.of),
        tasks: drivers.tasksOf(drivers.sitesIn(point.node)),
      },
    };
  }

  #register(rest: Part, resumePoints: readonly ResumePlan[]): void {
    const { names, analysis } = this;
    const [{ scope, id: first }] = resumePoints;
    const reach = this.reach(rest);
    const isOutside = (declaration: ts.Node): boolean =>
      !ts.isSourceFile(scope) && !contains(scope.body, declaration) && contains(scopeOf(declaration), scope);
    const outside = [...reach.variables].filter(
      (symbol) => !names.isShared(symbol) && isOutside(analysis.symbols.declarationOf(symbol)!),
    );
    const firstLocal = (resumePoint: ResumePlan): number => 1 + 2 * iterationsAround(resumePoint.node).length;
    const body = resumePoints.reduce((text, resumePoint) => {
      const restore = resumePoint.locals.map(
        (symbol, index) => `${names.of(symbol)} = $ss_state[${firstLocal(resumePoint) + index}];`,
      );
      return text.replace(restoreMark(resumePoint), () => restore.join(' '));
    }, rest.text);
    const awaits = ts.isSourceFile(scope) || isAsync(scope);
    rest.text = `${awaits ? 'async ' : ''}$ss_rest${first}($ss_at, $ss_state) {
${[...new Set(outside.map(names.of))].map((name) => `var ${name} = $ss.unknown;`).join(' ')}
${this.localCode(reach, isOutside)}
${body}
}`;
    const home = ts.isSourceFile(scope) ? undefined : this.homeOf(scope);
    const self =
      typeof home === 'object' && home.isStatic
        ? names.of(this.classes.symbolOf(home.type)!)
        : '$ss_state[0]';
    this.#statements.push(`const $ss_rest${first} = ${this.place(rest, `$ss_rest${first}`)};`);
    for (const resumePoint of resumePoints) {
      const offset = firstLocal(resumePoint) + resumePoint.locals.length;
      const shared = resumePoint.info.variables.map(
        (id, index) => `${names.of(names.variables.keys[id])} = $ss_state[${offset + index}];`,
      );
      this.#statements.push(
        `$ss.points[${resumePoint.id}] = ($ss_state) => { ${shared.join(' ')} return $ss_rest${first}.call(${self}, ${resumePoint.id}, $ss_state); };`,
      );
    }
  }

  #stubOf(plan: TaskPlan, renderer: Renderer): string {
    const { id, annotation, receiver, parameters, captured, variables, assigned } = plan;
    const { names, analysis } = this;
    const { node } = annotation;
    // A parameter may hide a top-level variable, so those are read and assigned from outside.
    for (const symbol of variables) {
      const declaration = analysis.symbols.declarationOf(symbol)!;
      if (ts.isClassElement(declaration)) this.classes.mentionMember(declaration, renderer.part, node.pos);
      else renderer.name(symbol, node);
    }
    const reassign = (symbol: ts.Symbol): string =>
      `${names.of(symbol)} = $ss.assigned(${assigned.indexOf(symbol)}, ${names.of(symbol)});`;
    if (!this.#stubbed.has(plan)) {
      this.#stubbed.add(plan);
      const values = variables.map((symbol) =>
        plan.overwritten.includes(symbol) ? '$ss.unassigned' : names.of(symbol),
      );
      this.#statements.push(
        `const $ss_variables${id} = () => [${values.join(', ')}];`,
        `const $ss_assign${id} = () => { ${assigned
          .filter((symbol) => names.isShared(symbol))
          .map(reassign)
          .join(' ')} };`,
      );
    }
    const self = typeof receiver === 'string' ? receiver : `this === ${receiver.name!.text}`;
    const inputs = [
      self,
      ...parameters.map(names.of),
      ...captured.map((symbol) => renderer.name(symbol, node)),
    ];
    /** A function that gives `text`, with the values that the tag's names have at the call. */
    const bind = ({ symbols }: TagExpression, text: string): string => {
      const list = symbols.map(({ name }) => name);
      const values = symbols
        .map((symbol) => analysis.symbols.resolve(symbol))
        .map((symbol, index) => (symbol ? renderer.name(symbol, node) : list[index]));
      const known = list.map((name) => `${name} = $ss.use(${name})`);
      return `((${list.join(', ')}) => () => (${[...known, `(${text})`].join(', ')}))(${values.join(', ')})`;
    };
    const { files, cost, requires } = annotation;
    const hints = [
      cost && `cost: ${bind(cost, cost.text)}`,
      requires && `requires: ${bind(requires, partsOf(requires.text))}`,
    ].filter(Boolean);
    const paths = files.length > 0 ? pathTags(files, (tag) => `${bind(tag, tag.text)}()`) : 'undefined';
    const rest =
      hints.length > 0
        ? `, ${paths}, $ss.epoch.takesHints ? { ${hints.join(', ')} } : undefined`
        : files.length > 0
          ? `, ${paths}`
          : '';
    return `{
const $ss_result = $ss.issue(${id}, [${inputs.join(', ')}${variables.length > 0 ? `, ...$ss_variables${id}()` : ''}]${rest});
${assigned
  .filter((symbol) => !names.isShared(symbol))
  .map(reassign)
  .join(' ')} ${assigned.length > 0 ? `$ss_assign${id}();` : ''}
return $ss_result;
}`;
  }
}
