import { ts } from 'ts-morph';
import { THIS } from '../analysis/aliases.js';
import { IMPLICIT_MEMBERS } from '../analysis/builtins.js';
import { findUseOfLastMatch } from '../analysis/last-match.js';
import type { Setting } from '../analysis/set-up.js';
import {
  boundNames,
  isAsync,
  parametersOf,
  placeOf,
  usesOfThis,
  contains,
  type Fn,
} from '../analysis/syntax.js';
import { directionsOf } from '../analysis/validate.js';
import type { TaskAnnotation } from '../annotations/types.js';
import type { Obstacle } from '../types.js';
import { guardOfHolder } from './buffers.js';
import { Bundle } from './bundle.js';
import { Fills } from './fills.js';
import { Fingerprints } from './fingerprint.js';
import { Factories } from './function-values.js';
import type { Guard } from './guards.js';
import { definitionOfRoot, planState } from './packages.js';
import { Part, type Reach } from './part.js';
import type { Renderer } from './render.js';
import { checkOfCaught, SLOPPY_CHECKS, takesRejection } from './sloppy.js';
import { planTask, type TaskPlan } from './tasks.js';

/** Stands at the top of each method until it is known whether the method needs a check. */
const METHOD_MARK = /\0method(\d+)\0/g;

/** The side of the task module that workers run: the tasks, and what they reach, as the user wrote it. */
export class WorkerBundle extends Bundle {
  readonly role = 'worker';
  readonly #methods: Part[] = [];
  readonly #initialisers = new Map<ts.Symbol, Part>();
  readonly #settings = new Map<Setting, Part>();
  readonly #bodies: Part[] = [];
  readonly #factories = new Factories(this);
  readonly #fills = new Fills(this.analysis, this.names);

  override guardFor(method: Part): string {
    return `\0method${this.#methods.push(method) - 1}\0`;
  }

  override guardOf(node: ts.Node): Guard | undefined {
    const handler: Guard | undefined =
      takesRejection(node) && this.tightens(node) ? ['$ss_handler(', ')'] : undefined;
    return nest([handler, guardOfHolder(node, this.analysis.symbols), ...this.#fills.guardsOf(node)]);
  }

  override catchOf(clause: ts.CatchClause, renderer: Renderer): string | undefined {
    if (!this.tightens(clause)) return undefined;
    const { variableDeclaration: variable, block } = clause;
    const name = variable && ts.isIdentifier(variable.name) ? variable.name.text : '$ss_caught';
    const pattern =
      variable && name === '$ss_caught' ? `let ${renderer.render(variable.name)} = ${name};` : '';
    return `catch (${name}) { ${checkOfCaught(name)} ${pattern} ${renderer.render(block)} }`;
  }

  /** Also drops from the analysis the settings that no worker needs. */
  planTasks(): TaskPlan[] {
    const { annotations, symbols, settings } = this.analysis;
    const drafts = annotations.tasks.map((annotation, id) => {
      const node = annotation.node as Fn;
      const parameters = parametersOf(node)
        .flatMap(({ name }) => boundNames(name))
        .map((name) => symbols.named(name)!);
      const tags = directionsOf(annotation, this.analysis);
      const mainOnly = this.#structuralObstacle(annotation);
      this.#bodies[id] = this.entry(node, (renderer) => (mainOnly ? '{}' : renderer.render(node.body)));
      for (const symbol of parameters) this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
      for (const use of usesOfThis(node).slice(0, 1))
        this.classes.includeHeldBy(symbols.checker.getTypeAtLocation(use));
      return { id, annotation, parameters, tags, mainOnly, renamed: this.#fills.renamedBy(annotation) };
    });
    const facts = this.untilStable(() =>
      drafts.map((draft) => {
        const body = this.#bodies[draft.id];
        let reach: Reach;
        do reach = this.#reachWithLocals(body, (symbol) => draft.tags.get(symbol)?.direction === 'local');
        while (this.#factories.offer(body, draft.parameters, reach));
        const functions = this.#factories.admittedBy(reach);
        for (const symbol of reach.variables)
          this.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(symbol));
        const tagged = [...draft.tags].flatMap(([root, { direction }]) =>
          direction === 'local' && root !== THIS ? root : [],
        );
        const initialisers = tagged.flatMap((symbol) => this.#initialisers.get(symbol) ?? []);
        const state = planState({ body, reach, initialisers }, tagged, this);
        const affecting = draft.mainOnly ? [] : [...settings.values()].filter((each) => affects(each, reach));
        for (const setting of affecting) this.#repeat(setting);
        return { ...draft, reach, functions, state, affecting, hasSettings: affecting.length > 0 };
      }),
    );
    const needed = new Set(facts.flatMap(({ affecting }) => affecting));
    for (const [node, setting] of settings) if (!needed.has(setting)) settings.delete(node);
    const fingerprints = new Fingerprints(this);
    return facts.map((task) => {
      const plan = planTask(task, this);
      if (plan.mainOnly) return plan;
      const repeated = new Map(task.affecting.map((setting) => [setting.id, this.#settings.get(setting)!]));
      return { ...plan, info: { ...plan.info, code: fingerprints.of(plan, repeated) } };
    });
  }

  emit(plans: readonly TaskPlan[]): string {
    const runnable = plans.filter(({ mainOnly }) => !mainOnly);
    // A method that a task was not seen to reach would find stale values in the variables that it needs.
    const checked = this.#methods.map((method) => {
      const { variables } = this.reach(method, -1, false);
      return (
        [...variables].some((symbol) => this.names.isShared(symbol)) &&
        runnable.some(({ reach }) => !reach.parts.has(method))
      );
    });
    const settings = [...this.#settings].map(
      ([{ id }, { text }]) => `$ss.settings[${id}] = () => { ${text} };`,
    );
    const locals = [...new Set(runnable.flatMap(({ locals }) => locals))]
      .filter((symbol) => this.names.isShared(symbol))
      .map((symbol) =>
        definitionOfRoot(this.names.roots.of(symbol), this.names.of(symbol), undefined, this.layout),
      );
    const tasks = runnable.map((plan) => this.#entryOf(plan, checked));
    return this.assemble([
      'var $ss_reached = [];',
      SLOPPY_CHECKS,
      ...this.#fills.statements(),
      ...this.#factories.statements(),
      ...settings,
      ...locals,
      ...tasks,
    ]).replace(METHOD_MARK, (_, index: string) =>
      checked[Number(index)] ? `$ss_reached[${index}] || $ss.refuse();` : '',
    );
  }

  #structuralObstacle({ node, place }: TaskAnnotation): Obstacle | undefined {
    const lastMatch = findUseOfLastMatch(this.analysis.symbols);
    if (lastMatch) {
      return {
        place: placeOf(lastMatch),
        reason: `it is part of a program that reads ${lastMatch.getText()}, of which each thread has its own`,
        fix: 'Keep the result of exec or match, and read its groups.',
      };
    }
    if (this.homeOf(node) !== 'none') return undefined;
    return {
      place,
      reason: 'it uses super or a private name outside a plain top-level class',
      fix: 'Declare the class at the top level of its module, without decorators.',
    };
  }

  #reachWithLocals(body: Part, isLocal: (symbol: ts.Symbol) => boolean): Reach {
    for (;;) {
      const reach = this.reach(body);
      const missing = [...reach.variables]
        .filter(isLocal)
        .map((symbol) => this.#initialiserOf(symbol))
        .filter((part) => !reach.parts.has(part));
      if (missing.length === 0) return reach;
      for (const part of missing) body.mention(part);
    }
  }

  #initialiserOf(symbol: ts.Symbol): Part {
    const declaration = this.analysis.symbols.declarationOf(symbol) as ts.VariableDeclaration;
    const value = declaration.initializer;
    if (!this.#initialisers.has(symbol)) {
      this.#initialisers.set(
        symbol,
        this.later(value ?? declaration, (renderer) => (value ? renderer.render(value) : 'undefined')),
      );
    }
    return this.#initialisers.get(symbol)!;
  }

  /** Another activation of the enclosing function has another variable, so nothing is kept between calls. */
  protected capturedLocal(symbol: ts.Symbol): string {
    return `${this.names.of(symbol)} = ${this.#initialiserOf(symbol).text};`;
  }

  /** A setting renders the initialiser again, so that it sees the copies. */
  protected takeLocal(symbol: ts.Symbol, renderer?: Renderer): string {
    const name = renderer?.name(symbol, symbol.valueDeclaration!) ?? this.names.of(symbol);
    const { initializer } = this.analysis.symbols.declarationOf(symbol) as ts.VariableDeclaration;
    const value = renderer
      ? initializer
        ? renderer.render(initializer)
        : 'undefined'
      : this.#initialiserOf(symbol).text;
    return `${name} = $ss.local(${this.names.variables.of(symbol)}, () => (${value}), () => ${name});`;
  }

  /** Makes the part in which a worker repeats the setting. */
  #repeat(setting: Setting): void {
    if (this.#settings.has(setting)) return;
    const { node, copies, locals } = setting;
    const { symbols } = this.analysis;
    const declarations = ts.isVariableStatement(node)
      ? [...copies, ...node.declarationList.declarations]
      : copies;
    const part = this.later(node, (renderer) => {
      for (const { name } of declarations)
        for (const bound of boundNames(name)) renderer.bound.add(symbols.named(bound)!);
      const copy = ({ name, initializer }: ts.VariableDeclaration): string =>
        `(${renderer.target(name)} = ${initializer ? renderer.render(initializer) : 'undefined'});`;
      const variables = declarations
        .flatMap(({ name }) => boundNames(name))
        .map((name) => this.names.of(symbols.named(name)!));
      const made = [...declarations, ...[...locals].map((symbol) => symbols.declarationOf(symbol)!)];
      return [
        ...variables.map((name) => `let ${name};`),
        ...this.#inProgramOrder(made).map((declaration) => {
          const local = [...locals].find((symbol) => symbols.declarationOf(symbol) === declaration);
          if (local === undefined) return copy(declaration as ts.VariableDeclaration);
          return this.takeLocal(local, renderer);
        }),
        ts.isVariableStatement(node) ? '' : renderer.render(node),
      ].join('\n');
    });
    this.#settings.set(setting, part);
  }

  #inProgramOrder(nodes: readonly ts.Node[]): ts.Node[] {
    const rank = (node: ts.Node): number => this.analysis.symbols.files.indexOf(node.getSourceFile());
    return nodes.toSorted((a, b) => rank(a) - rank(b) || a.pos - b.pos);
  }

  #entryOf(plan: TaskPlan, checked: readonly boolean[]): string {
    const { id, annotation, parameters, captured, variables, locals, assigned, receiver, reach } = plan;
    const { names } = this;
    const node = annotation.node as Fn;
    const input = (index: number): string => `$ss_inputs[${1 + index}]`;
    const [list, values] = [
      parameters.map(names.of).join(', '),
      parameters.map((_, index) => input(index)).join(', '),
    ];
    const prefix = isAsync(node) ? 'async ' : '';
    const key = JSON.stringify(annotation.name);
    const body = ts.isBlock(node.body) ? this.#bodies[id].text : `{ return (${this.#bodies[id].text}); }`;
    const ownLocals = locals.filter((symbol) => !names.isShared(symbol));
    const setUp = [
      ...captured.map((symbol, index) => `let ${names.of(symbol)} = ${input(parameters.length + index)};`),
      this.localCode(reach, (declaration) => !contains(node.body, declaration)),
      ...ownLocals.map((symbol) => `let ${this.capturedLocal(symbol)}`),
    ].filter(Boolean);

    const shared = assigned.filter((symbol) => names.isShared(symbol)).map(names.of);
    const own = assigned.filter((symbol) => !names.isShared(symbol)).map(names.of);
    const outcome =
      assigned.length > 0 ? `, assigned: () => [${[...own, '...$ss_assigned()'].join(', ')}]` : '';
    const ownState = ownLocals.length > 0 ? `, locals: () => [${ownLocals.map(names.of).join(', ')}]` : '';
    // The engine compiles a function best if it is made only once.
    const standsAlone = setUp.length === 0 && this.homeOf(node) === undefined;
    const run = standsAlone
      ? `$ss_body.call(this, ${values})`
      : `({ ${key}: ${prefix}(${list}) => ${body} })[${key}](${values})`;
    const entry = new Part(node);
    entry.text = `$ss_enter${id}($ss_inputs, $ss_assigned) { ${setUp.join('\n')}\nreturn { run: () => ${run}${outcome}${ownState} }; }`;

    const self =
      typeof receiver === 'string'
        ? '$ss_inputs[0]'
        : `$ss_inputs[0] ? ${names.of(this.classes.symbolOf(receiver)!)} : $ss.refuse('is called on a subclass')`;
    const reached = this.#methods.map((method, index) => Number(checked[index] && reach.parts.has(method)));
    return [
      '{',
      standsAlone ? `const $ss_body = ({ ${prefix}${key}(${list}) ${body} })[${key}];` : '',
      `const $ss_enter = ${this.place(entry, `$ss_enter${id}`)};`,
      `const $ss_assigned = () => [${shared.join(', ')}];`,
      `const $ss_methods = [${checked.includes(true) ? reached.join(', ') : ''}];`,
      `$ss.tasks[${id}] = ($ss_inputs) => {`,
      '$ss_reached = $ss_methods;',
      ...variables.map(
        (symbol, index) => `${names.of(symbol)} = ${input(parameters.length + captured.length + index)};`,
      ),
      ...locals
        .filter((symbol) => names.isShared(symbol))
        .sort((a, b) => a.valueDeclaration!.pos - b.valueDeclaration!.pos)
        .map((symbol) => this.takeLocal(symbol)),
      `return $ss_enter.call(${self}, $ss_inputs, $ss_assigned);`,
      '};',
      '}',
    ]
      .filter(Boolean)
      .join('\n');
  }
}

function affects({ packages, locals, patches }: Setting, reach: Reach): boolean {
  const isNoticed = (name: string): boolean =>
    name === '' || IMPLICIT_MEMBERS.has(name) || reach.has(`name:${name}`) || reach.has('any-package');
  return (
    [...locals].some((symbol) => reach.variables.has(symbol)) ||
    [...packages].some((module) => reach.has(`module:${module}`)) ||
    patches.some(isNoticed)
  );
}

/** Joins guards, from the outermost. */
function nest(guards: readonly (Guard | undefined)[]): Guard | undefined {
  return guards.reduce((outer, inner) =>
    outer && inner ? [outer[0] + inner[0], inner[1] + outer[1]] : (outer ?? inner),
  );
}
