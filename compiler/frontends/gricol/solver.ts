// Checks the four modules of a solver block.
import {
  ExperimentError,
  NAME,
  NAME_RULE,
  type Values,
} from '../../../runtime/workflows/experiments/runs.js';
import { adviseOnName, UnknownName } from '../../../runtime/workflows/gricol/expression.js';
import { HOME, type Source, STDERR, STDOUT } from '../../../runtime/workflows/gricol/modules.js';
import { distinct, zipped } from '../../../runtime/workflows/gricol/sweep.js';
import { readTable } from '../../../runtime/workflows/gricol/table.js';
import { holesIn } from '../../../runtime/workflows/gricol/template.js';
import { validateExport } from './exports.js';
import type { Complain, KeyPath, Solver } from './model.js';
import { intersection, type NameChecker, type StudyScope, union, withParameters } from './scope.js';

export interface SolverContext {
  readonly constants: Values;
  readonly names: NameChecker;
  readonly complain: Complain;
  /** A file, by its path from the study. */
  readFile(name: string): Buffer | undefined;
}

export interface SolverFacts {
  /** Of a run before it starts, and of the point that it gives. */
  readonly inside: StudyScope;
  readonly leaving: StudyScope;
  readonly rows?: readonly Values[] | undefined;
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
  around: SolverContext,
): Omit<SolverFacts, 'leaving'> {
  const { names, constants } = around;
  const { path, table, zip = [], parameters = {} } = block;
  let scope = entering;
  const visible = (): string[] => [...Object.keys(constants), ...scope.parameters, ...scope.settled];
  const define = (name: string, at: KeyPath): void => {
    names.define(name, at, scope, 'parameter');
    scope = withParameters(scope, [name]);
  };

  function addAxis(sources: Readonly<Record<string, Source>>, at: KeyPath, blamed: KeyPath): void {
    for (const [name, source] of Object.entries(sources)) {
      const parts = typeof source === 'object' ? Object.entries(source) : [['', source]];
      for (const [key, part] of parts)
        names.template(String(part), [...at, name, String(key)], scope, visible());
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

  const bytes = table && read(table.file, [...path, 'table', 'file'], around);
  const rows =
    bytes && names.attempt([...path, 'table', 'file'], 'bad-table', () => distinct(readTable(table, bytes)));
  for (const name of Object.keys(rows?.[0] ?? table?.columns ?? {})) define(name, [...path, 'table']);
  for (const [i, group] of zip.entries()) addAxis(group, [...path, 'zip', i], [...path, 'zip', i]);
  for (const [name, source] of Object.entries(parameters))
    addAxis({ [name]: source }, [...path, 'parameters'], [...path, 'parameters', name]);
  names.expression(block.where, [...path, 'where'], scope, visible());
  return { inside: scope, rows };
}

/** Two modules must not stage the same file. */
function validateFileNames({ path, select = {}, replace = {}, compute }: Solver, complain: Complain): void {
  const staged = new Map<string, string>(
    compute.command ? [STDOUT, STDERR].map((name) => [name, "the program's output"]) : [],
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
  for (const name of Object.keys(compute.inputs ?? {})) stage(name, ['compute', 'inputs'], 'an input');
  for (const name of Object.keys(replace)) stage(name, ['replace'], 'a replacement');
  if (
    compute.stdin !== undefined &&
    ![...staged.keys()].some((name) => `${compute.stdin}/`.startsWith(`${name}/`))
  )
    complain(
      [...path, 'compute', 'stdin'],
      'missing-file',
      `Nothing puts ${compute.stdin} in the run's folder.`,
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

function validateComputation(
  { path, compute }: Solver,
  scope: StudyScope,
  visible: string[],
  around: SolverContext,
): string[] {
  const { names, complain } = around;
  const at = [...path, 'compute'];
  const check = (key: 'command' | 'env' | 'inputs', known: string[]): string[] =>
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
    ...check('env', [...visible, HOME]),
    ...check('inputs', visible),
  ];
  if (!compute.function) return used;
  const { file, name: exported } = compute.function;
  const code = read(file, [...at, 'function'], around);
  if (code)
    names.attempt([...at, 'function'], 'unknown-name', () => validateExport(file, code.toString(), exported));
  for (const [i, name] of (compute.values ?? []).entries())
    names.name(name, [...at, 'values', i], scope, visible);
  return [...used, ...(compute.values ?? visible)];
}

export function inferSolver(block: Solver, entering: StudyScope, around: SolverContext): SolverFacts {
  const { names, complain, constants } = around;
  const { inside, rows } = inferParameters(block, entering, around);
  const selections = Object.entries(block.select ?? {});
  const selected = selections.filter(([, { value }]) => value !== undefined).map(([name]) => name);
  for (const name of selected) {
    const at = [...block.path, 'select', name];
    if (NAME.test(name)) names.define(name, at, inside, 'selection');
    else complain(at, 'bad-value', `${name} cannot name a value.`, NAME_RULE, true);
  }
  const visible = [...names.visibleIn(inside), ...selected];
  validateFileNames(block, complain);
  // A table that could not be read has names that we do not know.
  const isBlind = block.table !== undefined && !rows && !block.table.columns;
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
  const own = Object.keys(block.compute.results ?? {}).flatMap((name) => [name, `${block.name}.${name}`]);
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
  return { inside, leaving, rows };
}
