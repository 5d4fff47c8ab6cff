// Checks the four modules of a solver block.
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { adviseOnName, UnknownName } from '../../../runtime/workflows/gricol/expression.js';
import {
  CORES,
  type ComputingModule,
  HOME,
  resultNames,
  type Source,
  STDERR,
  stdoutOf,
} from '../../../runtime/workflows/gricol/modules.js';
import { resourcesOf, zipped } from '../../../runtime/workflows/gricol/sweep.js';
import { holesIn } from '../../../runtime/workflows/gricol/template.js';
import { readTable, type TableContents } from '../../../runtime/workflows/tables/table.js';
import { isWritten, NAME, NAME_RULE, type Value, type Values } from '../../../runtime/workflows/values.js';
import { validateExport } from './exports.js';
import type { Complain, KeyPath, Solver, Study } from './model.js';
import { intersection, type NameChecker, START, type StudyScope, union, withParameters } from './scope.js';

export interface SolverContext {
  readonly constants: Values;
  readonly licences: Study['licences'];
  /** The study's folder. */
  readonly home: string;
  readonly names: NameChecker;
  readonly complain: Complain;
  /** A file, by its path from the study. */
  readFile(name: string): Buffer | undefined;
}

export interface SolverFacts {
  /** Of a run before it starts, and of the point that it gives. */
  readonly inside: StudyScope;
  readonly leaving: StudyScope;
  readonly contents?: TableContents | undefined;
  /** The parameters that it adds, and whether their values depend on results. */
  readonly swept: readonly string[];
  readonly needsResults: boolean;
}

function read(file: string, at: KeyPath, around: SolverContext): Buffer | undefined {
  const bytes = around.readFile(file);
  if (!bytes)
    around.complain(at, 'missing-file', `Cannot read ${file}.`, "Paths start from the study's folder.");
  return bytes;
}

function inferParameters(
  block: Solver,
  entering: StudyScope,
  refinable: readonly string[],
  around: SolverContext,
): Omit<SolverFacts, 'leaving'> {
  const { names, constants } = around;
  const { path, table, zip = [], parameters = {} } = block;
  let scope = entering;
  const [swept, used]: string[][] = [[], []];
  const visible = (): string[] => [...Object.keys(constants), ...scope.parameters, ...scope.settled];
  const define = (name: string, at: KeyPath): void => {
    if (!refinable.includes(name) || swept.includes(name)) names.define(name, at, scope, 'parameter');
    swept.push(name);
    scope = withParameters(scope, [name]);
  };

  function addAxis(sources: Readonly<Record<string, Source>>, at: KeyPath, blamed: KeyPath): void {
    for (const [name, source] of Object.entries(sources)) {
      const parts: [string, Value][] =
        typeof source === 'object' && !isWritten(source) ? Object.entries(source) : [['', source]];
      for (const [key, part] of parts)
        used.push(...names.template(part, [...at, name, key], scope, visible()));
    }
    const isBroken = (source: Source): boolean => holesIn(JSON.stringify(source)).length > 0;
    names.attempt(blamed, 'bad-sweep', () => {
      try {
        zipped(sources, constants);
      } catch (error) {
        // What is wrong inside `${...}` has been reported.
        const isAboutText =
          error instanceof UnknownName ||
          (error instanceof ExperimentError && /^(The expression|A \$)/.test(error.message));
        if (!isAboutText || !Object.values(sources).some(isBroken)) throw error;
      }
    });
    for (const name of Object.keys(sources)) define(name, [...at, name]);
  }

  const bytes = table && !table.from && read(table.file, [...path, 'table', 'file'], around);
  const contents = bytes
    ? names.attempt([...path, 'table', 'file'], 'bad-table', () => readTable(table, bytes))
    : undefined;
  for (const name of contents?.names ?? Object.keys(table?.columns ?? {})) define(name, [...path, 'table']);
  for (const [i, group] of zip.entries()) addAxis(group, [...path, 'zip', i], [...path, 'zip', i]);
  for (const [name, source] of Object.entries(parameters))
    addAxis({ [name]: source }, [...path, 'parameters'], [...path, 'parameters', name]);
  used.push(...names.expression(block.where, [...path, 'where'], scope, visible()));
  return { inside: scope, contents, swept, needsResults: used.some((name) => scope.results.includes(name)) };
}

/** Two modules must not stage the same file. */
function validateFileNames({ path, select = {}, replace = {}, compute }: Solver, complain: Complain): void {
  const staged = new Map<string, string>(
    compute.modules
      .flatMap((module, i) => (module.function ? [] : [stdoutOf(compute, i), STDERR]))
      .map((name) => [name, "the program's output"]),
  );
  const stage = (name: string, at: KeyPath, what: string): void => {
    const clash = [...staged.keys()].find(
      (other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`),
    );
    if (clash !== undefined)
      complain(
        [...path, ...at, name],
        'duplicate',
        `${clash} in the run's folder is already ${staged.get(clash)}.`,
        'Choose another name.',
        true,
      );
    staged.set(name, what);
  };
  for (const [name, { value }] of Object.entries(select))
    if (value === undefined) stage(name, ['select'], 'a selection');
  for (const name of Object.keys(compute.inputs ?? {})) stage(name, ['compute', 0, 'inputs'], 'an input');
  for (const name of Object.keys(replace)) stage(name, ['replace'], 'a replacement');
  const { stdin } = compute.modules[0];
  if (stdin !== undefined && ![...staged.keys()].some((name) => `${stdin}/`.startsWith(`${name}/`)))
    complain(
      [...path, 'compute', 0, 'stdin'],
      'missing-file',
      `Nothing puts ${stdin} in the run's folder.`,
      'Name it under "inputs", "select" or "replace".',
    );
}

/** Gives the names that the skeletons use. Any may be used by one that is not known yet. */
function validateReplacement(
  { path, select = {}, replace = {} }: Solver,
  scope: StudyScope,
  visible: string[],
  around: SolverContext,
): string[] {
  const { names, complain } = around;
  return Object.entries(replace).flatMap(([name, skeleton]) => {
    const at = [...path, 'replace', name];
    if (typeof skeleton !== 'string') {
      const files = Object.keys(select).filter((each) => select[each].file !== undefined);
      if (!files.includes(skeleton.select))
        complain(
          [...at, 'select'],
          'unknown-name',
          `This block selects no file as ${skeleton.select}.`,
          adviseOnName(skeleton.select, files),
        );
      return visible;
    }
    if (names.template(skeleton, at, scope, visible).length > 0) return visible;
    const bytes = read(skeleton, at, around);
    if (bytes?.includes(0))
      complain(
        at,
        'bad-value',
        `${skeleton} is binary, or is saved as UTF-16.`,
        'Save it as UTF-8, or list it under "inputs".',
      );
    return names.template(bytes?.toString('latin1'), at, scope, visible, skeleton);
  });
}

function validateModule(
  compute: ComputingModule,
  at: KeyPath,
  scope: StudyScope,
  visible: string[],
  around: SolverContext,
): string[] {
  const { names, complain } = around;
  const check = (key: 'command' | 'env' | 'with', known: string[]): string[] =>
    Object.entries(compute[key] ?? {}).flatMap(([part, text]) =>
      names.template(text, [...at, key, part], scope, known),
    );
  for (const [name, { pattern }] of Object.entries(compute.results ?? {})) {
    names.define(name, [...at, 'results', name], scope, 'result');
    try {
      new RegExp(pattern ?? '', 'gm');
    } catch (error) {
      complain(
        [...at, 'results', name, 'pattern'],
        'bad-value',
        `${(error as Error).message}.`,
        'Write a JavaScript regular expression, in single quotes.',
      );
    }
  }
  const used = [
    ...check('command', [...visible, HOME]),
    ...check('with', [...visible, HOME]),
    ...check('env', [...visible, HOME]),
  ];
  if (!compute.function) return used;
  const { file, name: exported, isProgram } = compute.function;
  const key = isProgram ? 'program' : 'function';
  const code = read(file, [...at, key], around);
  if (code)
    names.attempt([...at, key], 'unknown-name', () => validateExport(file, code.toString(), exported));
  for (const [i, name] of (compute.values ?? []).entries())
    names.name(name, [...at, 'values', i], scope, visible);
  return [...used, ...(compute.values ?? visible)];
}

/** They are known before a run is issued, so they cannot depend on results. */
function validateResources(block: Solver, scope: StudyScope, around: SolverContext): void {
  const { names, complain, constants, licences } = around;
  const { resources } = block.compute;
  if (!resources) return;
  const at = [...block.path, 'compute', 0, 'resources'];
  const { licences: held = {}, ...amounts } = resources;
  const visible = [...Object.keys(constants), ...scope.parameters];
  for (const [key, text] of Object.entries({ ...held, ...amounts }))
    names.template(text, [...at, key], START, visible);
  const unknown = Object.keys(held).find((name) => !Object.hasOwn(licences, name));
  if (unknown !== undefined)
    return complain(
      [...at, 'licences'],
      'unknown-name',
      `The study has no licence called ${unknown}.`,
      `Say how many there are, at the top of the study: licences: { ${unknown}: 2 }.`,
    );
  names.attempt(at, 'bad-value', () => {
    try {
      resourcesOf({ block: block.name, resources, licences }, constants);
    } catch (error) {
      if (!(error instanceof UnknownName)) throw error;
    }
  });
}

/** A module may use the results of those before it. */
function validateComputation(
  block: Solver,
  scope: StudyScope,
  visible: string[],
  around: SolverContext,
): string[] {
  const { path, compute } = block;
  validateResources(block, scope, around);
  return [
    ...Object.entries(compute.inputs ?? {}).flatMap(([name, text]) =>
      around.names.template(text, [...path, 'compute', 0, 'inputs', name], scope, visible),
    ),
    ...compute.modules.flatMap((module, i) => {
      const before = resultNames({ modules: compute.modules.slice(0, i) });
      return validateModule(module, [...path, 'compute', i], scope, [...visible, ...before], around);
    }),
  ];
}

/** `refinable` are the parameters that it may sweep anew. */
export function inferSolver(
  block: Solver,
  entering: StudyScope,
  refinable: readonly string[],
  around: SolverContext,
): SolverFacts {
  const { names, complain, constants } = around;
  const { inside, ...sweep } = inferParameters(block, entering, refinable, around);
  const selections = Object.entries(block.select ?? {});
  const selected = selections.filter(([, { value }]) => value !== undefined).map(([name]) => name);
  for (const name of selected) {
    const at = [...block.path, 'select', name];
    if (NAME.test(name)) names.define(name, at, inside, 'selection');
    else complain(at, 'bad-value', `${name} cannot name a value.`, NAME_RULE, true);
  }
  const visible = [
    ...names.visibleIn(inside),
    ...selected,
    ...(block.compute.resources?.cores ? [CORES] : []),
  ];
  validateFileNames(block, complain);
  // A table that could not be read has names that we do not know.
  const isBlind = block.table !== undefined && !sweep.contents && !block.table.columns;
  const used = isBlind
    ? []
    : union(
        ...selections.map(([name, { where, same = [] }]) => [
          ...same,
          ...names.expression(where, [...block.path, 'select', name, 'where'], inside, undefined),
        ]),
        validateReplacement(block, inside, visible, around),
        validateComputation(block, inside, visible, around),
      );
  for (const name of used) names.used.add(name);
  const own = resultNames(block.compute).flatMap((name) => [name, `${block.name}.${name}`]);
  const leaving: StudyScope = {
    ...inside,
    results: union(inside.results, own),
    settled: inside.settled.filter((name) => !own.includes(name)),
    someResults: union(inside.someResults, own),
    uses: intersection(Object.keys(constants), [...inside.uses, ...used]),
    upstream: union(inside.upstream, [block.name]),
    piped: [...inside.piped, block.name],
    fedBy: [block.name],
  };
  return { inside, leaving, ...sweep };
}
