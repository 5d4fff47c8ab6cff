// Follows the points through a study: checks every name, and learns what its program needs to know.
import { adviseOnName } from '../../../runtime/workflows/gricol/expression.js';
import {
  CONVERGED,
  MOST_ROUNDS,
  MOST_RUNS,
  type Modules,
  type Selection,
} from '../../../runtime/workflows/gricol/modules.js';
import { countRuns, type Sweep, tooManyRuns } from '../../../runtime/workflows/gricol/sweep.js';
import type { Values } from '../../../runtime/workflows/values.js';
import { inferFunctionCode } from './function-code.js';
import {
  allBlocks,
  type StudyBlock,
  type Complain,
  type Condition,
  type BlockConnection,
  type CycleBlock,
  inOrder,
  type Merge,
  type KeyPath,
  type Solver,
  type Study,
} from './model.js';
import { intersection, NameChecker, type StudyScope, START, union, withParameters } from './scope.js';
import { inferSolver, type SolverFacts, type SolverContext } from './solver.js';

/** All by the names of blocks. */
export interface StudyFlow {
  /** In the order of the connections. */
  readonly sweeps: ReadonlyMap<string, Sweep & { readonly used?: readonly string[] | undefined }>;
  readonly modules: ReadonlyMap<string, Modules>;
  /** The names that a round of each cycle begins with. */
  readonly within: ReadonlyMap<string, readonly string[]>;
  /** The parameters that the blocks of each cycle sweep anew. */
  readonly refines: ReadonlyMap<string, readonly string[]>;
  /** The solver blocks whose sweeps depend on results, and the barriers whose groups do. */
  readonly needingResults: ReadonlySet<string | BlockConnection>;
  /** The files that are selected from each stored block. */
  readonly stored: Readonly<Record<string, readonly string[]>>;
}

/** A list of blocks: the study's own, or those of the innermost of `cycles`. */
interface Level {
  readonly first: StudyScope;
  readonly cycles: readonly CycleBlock[];
  /** The parameters that a round began with, apart from counters. */
  readonly refinable: readonly string[];
}

type StudyFiles = Pick<SolverContext, 'home' | 'readFile'>;

/** The names that these blocks sweep, as far as the study itself says. */
function namesSweptIn(blocks: readonly StudyBlock[]): string[] {
  return allBlocks(blocks).flatMap((block) =>
    block.kind === 'solver'
      ? [block.table?.columns ?? {}, ...(block.zip ?? []), block.parameters ?? {}].flatMap(Object.keys)
      : [],
  );
}

function filesOf(
  selections: readonly Selection[],
  blocksOf: (selection: Selection) => readonly string[],
): Record<string, string[]> {
  const files = new Map<string, string[]>();
  for (const selection of selections) {
    const taken = [selection.file ?? selection.files ?? []].flat();
    for (const block of blocksOf(selection)) files.set(block, union(files.get(block) ?? [], taken));
  }
  return Object.fromEntries(files);
}

function unlessEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

class FlowAnalysis {
  readonly #study: Study;
  readonly #around: SolverContext;
  readonly #names: NameChecker;
  readonly #complain: Complain;
  readonly #leaving = new Map<string, StudyScope>();
  readonly #solvers = new Map<string, SolverFacts & { block: Solver; level: Level }>();
  readonly #within = new Map<string, readonly string[]>();
  readonly #refines = new Map<string, readonly string[]>();
  readonly #needingResults = new Set<string | BlockConnection>();

  constructor(study: Study, complain: Complain, files: StudyFiles) {
    this.#study = study;
    this.#complain = complain;
    this.#names = new NameChecker(Object.keys(study.constants), complain);
    this.#around = {
      constants: study.constants,
      licences: study.licences,
      names: this.#names,
      complain,
      ...files,
    };
  }

  infer(): StudyFlow {
    for (const name of Object.keys(this.#study.constants))
      this.#names.define(name, ['constants', name], START, 'constant');
    for (const [name, count] of Object.entries(this.#study.licences))
      this.#names.template(count, ['licences', name], START, this.#names.visibleIn(START));
    this.#follow(this.#study.blocks, { first: START, cycles: [], refinable: [] });
    const solvers = [...this.#solvers.values()];
    const selectionsOf = ({ block }: { block: Solver }): Selection[] => [
      ...Object.values(block.select ?? {}),
      ...(block.table?.from ? [{ from: block.table.from, file: block.table.file }] : []),
    ];
    const sweeps = new Map<string, Sweep & { used?: string[] }>();
    const modules = new Map<string, Modules>();
    for (const each of solvers) {
      const { name, table, zip, parameters, where, select, replace, compute } = each.block;
      for (const [key, selection] of Object.entries(select ?? {}))
        this.#checkSelection(name, ['select', key], selection);
      if (table?.from) this.#checkSelection(name, ['table'], { from: table.from, file: table.file });
      const [uses, fedBy] = [each.leaving.uses, each.inside.fedBy].map(unlessEmpty);
      const { rows, doubts = [], names: columns } = each.contents ?? {};
      const used = columns?.filter((column) => this.#names.used.has(column));
      for (const [column, { message, fix }] of doubts)
        if (used!.includes(column))
          this.#complain([...each.block.path, 'table', 'file'], 'bad-table', message, fix);
      const { resources } = compute;
      const licences = resources?.licences && this.#study.licences;
      sweeps.set(name, {
        block: name,
        table,
        rows,
        used,
        zip,
        parameters,
        where,
        uses,
        fedBy,
        resources,
        licences,
      });
      const entries = compute.modules.flatMap((module) => module.function?.file ?? []);
      const { home } = this.#around;
      const code =
        entries.length > 0
          ? inferFunctionCode(entries, home, (file) => this.#around.readFile(file))
          : undefined;
      const later = solvers.filter(({ block }) => this.#mayPrecede(block.name).includes(name));
      const keep = unlessEmpty(filesOf(later.flatMap(selectionsOf), ({ from = [] }) => from));
      modules.set(name, { block: name, select, replace, compute, code, keep });
    }
    const stored = filesOf(solvers.flatMap(selectionsOf), (selection) => [selection.stored ?? []].flat());
    return {
      sweeps,
      modules,
      within: this.#within,
      refines: this.#refines,
      needingResults: this.#needingResults,
      stored,
    };
  }

  #follow(blocks: readonly StudyBlock[], level: Level): void {
    for (const block of inOrder(blocks)) {
      const entering = block.after.map((connection) => this.#cross(connection, level));
      this.#leaving.set(block.name, this.#pass(block, entering.length > 0 ? entering : [level.first], level));
    }
  }

  #pass(block: StudyBlock, entering: StudyScope[], level: Level): StudyScope {
    const [scope] = entering;
    if (block.kind === 'merge') return this.#merge(block, entering);
    if (block.kind === 'cycle') return this.#cycle(block, scope, level);
    if (block.kind === 'solver') {
      const inCycle = allBlocks(level.cycles.at(-1)?.blocks ?? []).filter(({ name }) =>
        scope.upstream.includes(name),
      );
      const refinable = level.refinable.filter((name) => !namesSweptIn(inCycle).includes(name));
      const facts = inferSolver(block, this.#receive(block, scope), refinable, this.#around);
      if (facts.needsResults) this.#needingResults.add(block.name);
      this.#solvers.set(block.name, { ...facts, block, level });
      return facts.leaving;
    }
    if (block.kind === 'condition') {
      this.#expression(block.test, [...block.path, 'if'], scope);
      this.#checkSignals(block, scope, level);
    } else {
      for (const [way, test] of Object.entries(block.ways))
        if (test !== true) this.#expression(test, [...block.path, 'fork', way], scope);
    }
    return scope;
  }

  /** A message is a result from before the last barrier. */
  #receive({ receive }: Solver, entering: StudyScope): StudyScope {
    return receive.reduce((scope, message) => {
      const { name, path, from } = message;
      const sender = this.#leaving.get(from)!;
      for (const key of ['value', 'lowest', 'highest'] as const)
        this.#expression(message[key], [...path, key], sender);
      this.#names.define(name, path, scope, 'message');
      const results = union(scope.results, [name]);
      const someResults = union(scope.someResults, [name]);
      return { ...scope, results, settled: results, someResults, uses: union(scope.uses, sender.uses) };
    }, entering);
  }

  #expression(text: string | undefined, at: KeyPath, scope: StudyScope): void {
    this.#names.expression(text, at, scope, this.#names.visibleIn(scope));
  }

  #cross(connection: BlockConnection, { first, refinable }: Level): StudyScope {
    const { path, from, kind, group, lowest, highest } = connection;
    const scope = this.#leaving.get(from)!;
    if (group?.some((name) => scope.results.includes(name))) this.#needingResults.add(connection);
    if (kind === 'pipe') return scope;
    const passed = { ...scope, settled: scope.results, piped: [] };
    for (const [i, name] of (group ?? []).entries())
      this.#names.name(name, [...path, 'group', i], scope, this.#names.visibleIn(scope));
    this.#expression(lowest, [...path, 'lowest'], scope);
    this.#expression(highest, [...path, 'highest'], scope);
    if ((lowest ?? highest) !== undefined) return { ...passed, fedBy: [] };
    // Behind a test, it is not known how many points get to the barrier.
    if (group === undefined) return this.#solvers.has(from) ? passed : { ...passed, fedBy: [] };
    const results = first.results.filter((name) => !group.includes(name));
    const own = group.filter((name) => !Object.hasOwn(this.#study.constants, name));
    return withParameters(
      {
        ...first,
        parameters: first.parameters.filter((name) => !refinable.includes(name)),
        results,
        settled: results,
        uses: scope.uses,
        upstream: scope.upstream,
        fedBy: [],
      },
      own,
    );
  }

  #merge({ name, path, mode }: Merge, ways: StudyScope[]): StudyScope {
    const inAny = (key: keyof StudyScope): string[] => union(...ways.map((way) => way[key]));
    const inAll = (key: keyof StudyScope): string[] => intersection(...ways.map((way) => way[key]));
    const some = {
      someParameters: inAny('someParameters'),
      someResults: inAny('someResults'),
      uses: inAny('uses'),
      upstream: inAny('upstream'),
    };
    for (const both of intersection(some.someParameters, some.someResults))
      this.#complain(
        path,
        'duplicate',
        `${both} is a parameter on one way to ${name}, and a result on another.`,
        'Rename one of them.',
      );
    if (mode === 'any') {
      const merged = {
        ...some,
        parameters: inAll('parameters'),
        results: inAll('results'),
        settled: inAll('settled'),
        piped: inAll('piped'),
        fedBy: ways.flatMap(({ fedBy }) => fedBy),
      };
      this.#names.define(name, path, merged, 'parameter');
      return withParameters(merged, [name]);
    }
    // A plain name is clear only if the same blocks have given it on every way that has it.
    const makers = (way: StudyScope, result: string): string =>
      way.someResults.filter((each) => each.endsWith(`.${result}`)).join();
    const results = inAny('results').filter(
      (result) => union(ways.map((way) => makers(way, result)).filter(Boolean)).length <= 1,
    );
    return { ...some, parameters: inAny('parameters'), results, settled: results, piped: [], fedBy: [] };
  }

  #cycle(cycle: CycleBlock, entering: StudyScope, { cycles }: Level): StudyScope {
    const { name, counter, rounds, start = {}, next = {} } = cycle;
    const at = [...cycle.path, 'cycle'];
    const template = (text: Values[string], path: KeyPath, scope: StudyScope): string[] =>
      this.#names.template(text, [...at, ...path], scope, this.#names.visibleIn(scope));
    template(rounds, ['rounds'], entering);
    if (typeof rounds === 'number' && !(Number.isInteger(rounds) && rounds >= 1 && rounds <= MOST_ROUNDS))
      this.#complain(
        [...at, 'rounds'],
        'bad-value',
        `A cycle cannot have ${rounds} rounds.`,
        `Give a whole number from 1 to ${MOST_ROUNDS}.`,
      );
    if (entering.someParameters.includes(counter))
      this.#complain(
        [...at, 'counter'],
        'duplicate',
        `These points already have a parameter called ${counter}.`,
        'Give this cycle a "counter" of its own.',
      );
    else this.#names.define(counter, [...at, 'counter'], entering, 'parameter');
    const counters = [...cycles, cycle].map((each) => each.counter);
    const counted = withParameters({ ...entering, settled: entering.results, piped: [] }, [counter]);
    for (const [key, value] of Object.entries(start)) {
      template(value, ['start', key], entering);
      if (!entering.parameters.includes(key) || counters.includes(key))
        this.#names.define(key, [...at, 'start', key], counted, 'parameter');
    }
    const started = withParameters(counted, Object.keys(start));
    const own = started.parameters.filter((each) => !counters.includes(each));
    const refinable = intersection(own, namesSweptIn(cycle.blocks));
    const first = withParameters(
      started,
      refinable.map((each) => `${name}.${each}`),
    );
    const level = { first, cycles: [...cycles, cycle], refinable };
    this.#refines.set(name, refinable);
    this.#within.set(
      name,
      union(first.someParameters, first.results).filter((each) => !refinable.includes(each)),
    );
    this.#follow(cycle.blocks, level);
    const ending = this.#cross(cycle.repeat, level);
    this.#expression(cycle.until, [...at, 'until'], ending);
    for (const [key, value] of Object.entries(next)) {
      template(value, ['next', key], ending);
      if (!own.includes(key))
        this.#complain(
          [...at, 'next', key],
          'unknown-name',
          `${key} has no value in the first round.`,
          'Give it one under "start".',
          true,
        );
    }
    const converged = cycle.until === undefined ? [] : [name + CONVERGED];
    return {
      ...ending,
      results: union(ending.results, converged),
      someResults: union(ending.someResults, converged),
    };
  }

  #checkSignals({ path, signal }: Condition, scope: StudyScope, { cycles }: Level): void {
    const solvers = allBlocks(this.#study.blocks).filter(({ kind }) => kind === 'solver');
    const targets = {
      stop: [...scope.piped, ...cycles.map(({ name }) => name)],
      cancel: solvers.map(({ name }) => name),
    };
    const rules = {
      stop: 'neither a solver block that pipes every point here, nor a cycle round this block',
      cancel: 'not a solver block',
    };
    for (const kind of ['stop', 'cancel'] as const) {
      for (const [i, target] of (signal[kind] ?? []).entries()) {
        if (targets[kind].includes(target)) continue;
        const fix =
          targets[kind].length > 0
            ? adviseOnName(target, targets[kind])
            : 'Connect this block by pipes to the sweep that it stops.';
        this.#complain([...path, 'signal', kind, i], 'signal', `${target} is ${rules[kind]}.`, fix);
      }
    }
  }

  /** The solver blocks whose runs may have led to a run of this one, in this round or an earlier one. */
  #mayPrecede(name: string): string[] {
    const { inside, level } = this.#solvers.get(name)!;
    return union(inside.upstream, ...level.cycles.map((cycle) => this.#leaving.get(cycle.name)!.upstream));
  }

  #checkSelection(
    name: string,
    keys: KeyPath,
    { from = [], stored, same = [], where, value, file, table = [] }: Selection,
  ): void {
    const { block, inside } = this.#solvers.get(name)!;
    const at = [...block.path, ...keys];
    const own = this.#names.visibleIn(inside);
    const possible = this.#mayPrecede(name);
    if (stored !== undefined && this.#solvers.has(stored))
      this.#complain(
        [...at, 'stored'],
        'conflict',
        `${stored} is a block of this study, whose runs are not stored yet when it starts.`,
        `Write "from: ${stored}".`,
      );
    for (const [i, each] of same.entries()) this.#names.expression(each, [...at, 'same', i], inside, own);
    for (const [i, source] of from.entries()) {
      if (possible.includes(source)) continue;
      const isBlock = this.#leaving.has(source);
      const fix = isBlock
        ? `Select from a solver block that "after" leads back to.`
        : `${adviseOnName(source, possible)} For the runs of another study or program, write "stored".`;
      return this.#complain(
        [...at, 'from', i],
        'unknown-block',
        isBlock ? `No run of ${source} leads to ${name}.` : `There is no block called ${source}.`,
        fix,
      );
    }
    if (from.length > 0 && (value ?? file) !== undefined && intersection(from, inside.upstream).length === 0)
      this.#complain(
        [...at, 'from'],
        'unknown-block',
        `In the first round there is no run of ${from.join(' or ')} yet.`,
        `List an earlier block to fall back on, as in [${from[0]}, prepare].`,
      );
    const scopes = from.map((source) => this.#leaving.get(source)!);
    const theirs =
      from.length > 0
        ? intersection(...scopes.map(({ parameters, results, uses }) => [...parameters, ...results, ...uses]))
        : undefined;
    const check = (text: string | undefined, path: KeyPath, more: string[] = []): string[] =>
      this.#names.expression(text, [...at, ...path], START, theirs && [...theirs, ...more]);
    check(value, ['value']);
    for (const [i, column] of table.entries()) check(column, ['table', i], ['run']);
    if (theirs) for (const [i, each] of same.entries()) check(each, ['same', i]);
    if (theirs) check(where, ['where'], own);
  }
}

export function inferFlow(study: Study, complain: Complain, files: StudyFiles): StudyFlow {
  return new FlowAnalysis(study, complain, files).infer();
}

/** Only for a study that has no other errors. */
export function validateSize(study: Study, { sweeps }: StudyFlow, complain: Complain): void {
  const counts = new NameChecker([], complain).attempt(['blocks'], 'bad-sweep', () =>
    countRuns([...sweeps.values()], study.constants),
  );
  let total = 0;
  for (const [name, count] of counts ?? []) {
    if ((total += count) <= MOST_RUNS) continue;
    const { message, fix } = tooManyRuns(`With ${name}, the study has`, total);
    return complain(
      allBlocks(study.blocks).find((block) => block.name === name)!.path,
      'too-large',
      message,
      fix,
    );
  }
}
