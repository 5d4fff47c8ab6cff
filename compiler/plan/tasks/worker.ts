import { THIS } from '../../analysis/aliases.js';
import { directionsOf } from '../../analysis/directions.js';
import type { SettingStatement } from '../../analysis/set-up.js';
import { mayHideView } from '../../analysis/trusted/buffers.js';
import { Fills } from '../../analysis/trusted/fills.js';
import { findUseOfLastMatch } from '../../analysis/trusted/last-match.js';
import { mayBeSloppy, takesRejection } from '../../analysis/trusted/sloppy.js';
import type { TaskAnnotation } from '../../annotations/types.js';
import { obstacleAt } from '../../diagnostics/obstacles.js';
import { boundNames, contains, inner, parametersOf, placeOf, usesOfThis, type Fn } from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import type { CatchCopy, SourceCopy, CodeGuard, StoreCode } from '../code.js';
import type { Copier } from '../module/copier.js';
import type { ModulePart, Reach } from '../module/part.js';
import { mentionPackages } from '../module/replacements.js';
import { SidePlanner, type PlanningContext } from '../module/side.js';
import { planExposed } from './exposed.js';
import { Fingerprints } from './fingerprint.js';
import { LocalVariables } from './locals.js';
import { planState } from './packages.js';
import { affects, planSetting } from './settings.js';
import { planTask, type TaskFacts } from './task.js';
import type { SettingPlan, TaskEntry, TaskPlan, WorkerSidePlan } from './types.js';
import { Stores } from '../../analysis/trusted/stores.js';
import { copyStoreUse } from './stores.js';

/** What is known of a task before its code has been followed. */
interface TaskDraft extends Pick<
  TaskFacts,
  'id' | 'annotation' | 'parameters' | 'tags' | 'mainOnly' | 'renamed' | 'stores'
> {
  readonly body: ModulePart<SourceCopy | undefined>;
}

/**
 * Plans the tasks, and the side of the task module that workers run: what the tasks reach, as the user wrote it.
 * Another activation of an enclosing function has other variables, so a `@local` one of those is made for each call,
 * unless `keepsAllLocals`.
 */
export function planWorker(context: PlanningContext, keepsAllLocals = false): WorkerSidePlan {
  return new WorkerPlanner(context).plan(keepsAllLocals);
}

class WorkerPlanner extends SidePlanner {
  readonly role = 'worker';
  readonly #methods: ModulePart[] = [];
  readonly #settings = new Map<SettingStatement, ModulePart<SettingPlan>>();
  readonly #locals = new LocalVariables(this);
  readonly #fills = new Fills(this.analysis);
  readonly #stores = new Stores(this.analysis);
  readonly #lastMatch = findUseOfLastMatch(this.analysis.symbols);

  plan(keepsAllLocals: boolean): WorkerSidePlan {
    const { annotations, symbols } = this.analysis;
    const drafts = annotations.tasks.map((annotation, id) => this.#draft(annotation, id));
    const followed = this.untilStable(() => drafts.map((draft) => this.#follow(draft, keepsAllLocals)));
    const fingerprints = new Fingerprints(this);
    const tasks = followed.map((facts): TaskPlan => {
      const task = planTask(facts, planExposed(facts.reach, this), this);
      if (task.mainOnly) return task;
      const settings = new Map(facts.settings.map((setting) => [setting.id, this.#settings.get(setting)!]));
      return { ...task, info: { ...task.info, code: fingerprints.of(task, settings) } };
    });

    const runnable = tasks.filter(({ mainOnly }) => !mainOnly);
    const checkedMethods = this.#methods.map((method) => this.#needsCheck(method, runnable));
    const localRoots = [...new Set(runnable.flatMap(({ locals }) => locals))]
      .filter((symbol) => symbols.isShared(symbol))
      .map((symbol) => ({ id: this.numbers.roots.of(symbol), symbol }));
    const entries = runnable.map((task) =>
      this.#entryOf(task, drafts[task.id].body.content!, checkedMethods, keepsAllLocals),
    );
    return {
      ...this.finish(),
      tasks,
      entries,
      settings: [...this.#settings.values()].map(({ content }) => content),
      localRoots,
      checkedMethods,
      cursors: this.#fills.cursors,
      hasStores: !this.#stores.isEmpty,
      classes: [...this.classes.included.keys()],
    };
  }

  guardsOf(node: ts.Node): readonly CodeGuard[] {
    const guards: CodeGuard[] = [];
    const array = this.#arrayIndexedBy(node);
    if (array) guards.push({ kind: 'mark', array });
    if (takesRejection(node) && this.tightens(node)) guards.push({ kind: 'handler' });
    if (mayHideView(node, this.analysis.symbols)) guards.push({ kind: 'look-behind' });
    return guards.concat(this.#fills.guardsOf(node));
  }

  catchOf(clause: ts.CatchClause, copier: Copier): CatchCopy | undefined {
    if (!this.tightens(clause)) return undefined;
    const name = clause.variableDeclaration?.name;
    const variable = name && ts.isIdentifier(name) ? name : undefined;
    const binding = name && !variable ? copier.copy(name) : undefined;
    return { kind: 'catch', checks: 'strictness', variable, binding, block: copier.copy(clause.block) };
  }

  override storeUseOf(node: ts.Node, copier: Copier): StoreCode | undefined {
    const use = this.#stores.useAt(node);
    return use && copyStoreUse(use, copier);
  }

  override tightens(node: ts.Node): boolean {
    return this.layout.isCommonJs(node.getSourceFile()) && mayBeSloppy(node);
  }

  override numberMethod(method: ModulePart): number {
    return this.#methods.push(method) - 1;
  }

  #arrayIndexedBy(index: ts.Node): ts.Symbol | undefined {
    const { parent } = index;
    if (!ts.isElementAccessExpression(parent) || parent.argumentExpression !== index) return undefined;
    const array = inner(parent.expression);
    return ts.isIdentifier(array) ? this.analysis.symbols.named(array) : undefined;
  }

  #draft(annotation: TaskAnnotation, id: number): TaskDraft {
    const { symbols, instances } = this.analysis;
    const node = annotation.node as Fn;
    const parameters = parametersOf(node)
      .flatMap(({ name }) => boundNames(name))
      .map((name) => symbols.named(name)!);
    const tags = directionsOf(annotation, this.analysis);
    const mainOnly = this.#structuralObstacle(annotation);
    // Each worker makes a shared instance as it does a `@local` variable, but calls may not change it.
    for (const symbol of instances.shared)
      tags.set(symbol, { direction: 'local', name: symbol.name, symbol, place: annotation.place });
    const planBody = (copier: Copier): SourceCopy | undefined => {
      if (mainOnly) return undefined;
      for (const symbol of parameters)
        mentionPackages(instances.importsHeldBy(symbols.checker.getTypeOfSymbol(symbol)), copier);
      const pieces = this.analysis.annotations.tasks.filter(
        ({ piece, tags }) => piece && tags === annotation.tags,
      );
      mentionPackages(instances.importsSharedBy(pieces.map((piece) => piece.node.body!)), copier);
      return copier.copy(node.body);
    };
    const body = this.later(node, planBody, 'entry');
    for (const symbol of parameters) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
    for (const use of usesOfThis(node).slice(0, 1))
      this.classes.includeHeldBy(symbols.checker.getTypeAtLocation(use));
    return {
      id,
      annotation,
      parameters,
      tags,
      mainOnly,
      body,
      renamed: this.#fills.renamedBy(annotation),
      stores: this.#stores.of(annotation),
    };
  }

  /** Finds all that a task reaches: its code, the functions and classes in its inputs, and the settings that affect it. */
  #follow(draft: TaskDraft, keepsAllLocals: boolean): TaskFacts {
    const { symbols } = this.analysis;
    const { body, tags, parameters, mainOnly } = draft;
    const locals = [...tags].flatMap(([root, { direction }]) =>
      direction === 'local' && root !== THIS ? root : [],
    );
    const scratch = locals.filter((symbol) => !keepsAllLocals && this.analysis.scratch.has(symbol));
    const made = locals.filter((symbol) => !scratch.includes(symbol));
    let reach: Reach;
    do reach = this.#locals.reachWith(body, (symbol) => made.includes(symbol));
    while (this.factories.offer(body, parameters, reach));
    const functions = this.factories.admittedBy(reach);
    for (const symbol of reach.variables) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
    const state = planState({ body, reach, initialisers: this.#locals.initialisersOf(made) }, made, this);
    const settings = mainOnly ? [] : this.analysis.settings.filter((setting) => affects(setting, reach));
    for (const setting of settings.filter((each) => !this.#settings.has(each)))
      this.#settings.set(
        setting,
        this.later(setting.node, (copier) => planSetting(setting, copier), 'setting'),
      );
    return { ...draft, reach, scratch, functions, state, settings };
  }

  #structuralObstacle({ node, place }: TaskAnnotation): Obstacle | undefined {
    if (this.#lastMatch) {
      return obstacleAt(placeOf(this.#lastMatch), 'lastMatch', this.#lastMatch.getText());
    }
    if (this.analysis.classes.homeOf(node) !== 'none') return undefined;
    return obstacleAt(place, 'innerClass');
  }

  /** A method that a task was not seen to reach would find stale values in the variables that it needs. */
  #needsCheck(method: ModulePart, tasks: readonly TaskPlan[]): boolean {
    const { variables } = this.reach(method, false);
    return (
      [...variables].some((symbol) => this.analysis.symbols.isShared(symbol)) &&
      tasks.some(({ reach }) => !reach.parts.has(method))
    );
  }

  #entryOf(
    task: TaskPlan,
    body: SourceCopy,
    checked: readonly boolean[],
    keepsAllLocals: boolean,
  ): TaskEntry {
    const { symbols } = this.analysis;
    const { annotation, reach, locals } = task;
    const node = annotation.node as Fn;
    return {
      task,
      body,
      outerDefinitions: this.declarations.localAmong(
        reach,
        (declaration) => !contains(node.body, declaration),
      ),
      capturedLocals: locals
        .filter((symbol) => !symbols.isShared(symbol))
        .map((symbol) => this.#locals.planOf(symbol, keepsAllLocals)),
      home: this.classes.homeFor(node),
      sharedLocals: locals
        .filter((symbol) => symbols.isShared(symbol))
        .sort((a, b) => a.valueDeclaration!.pos - b.valueDeclaration!.pos)
        .map((symbol) => this.#locals.planOf(symbol, true)),
      methods: this.#methods.flatMap((method, id) => (checked[id] && reach.parts.has(method) ? id : [])),
    };
  }
}
