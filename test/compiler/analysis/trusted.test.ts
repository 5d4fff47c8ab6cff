// Holds the facts that results rest on against what generated statements really do.
import { inspect } from 'node:util';
import { runInNewContext } from 'node:vm';
import test from 'ava';
import { analyse } from '../../../compiler/analysis/analysis.js';
import { handsOutFunction } from '../../../compiler/analysis/trusted/escapes.js';
import { touchedProperties } from '../../../compiler/analysis/trusted/partial.js';
import { BuildInputs } from '../../../compiler/build/inputs.js';
import { loadModules } from '../../../compiler/build/load.js';
import { ts } from '../../../compiler/typescript.js';
import { HELPERS, statements } from './uses.js';

const STATEMENTS = statements(
  Number(process.env.TRUSTED_STATEMENTS ?? 1500),
  Number(process.env.TRUSTED_SEED ?? 1),
);

const TABLES = [
  '[2, 1]',
  '[{ a: 1 }, { a: 2 }]',
  '[[1], [2]]',
  '{ a: { a: 1 }, b: [1] }',
  'Object.freeze({ a: [{ a: 1 }] })',
  "new Map([['a', { a: 1 }]])",
  'new Map([[{ a: 1 }, 1]])',
  'new Set([[1]])',
  'new Float64Array(2)',
  '{ a: /a/, b: [/a/] }',
  '[() => 1]',
  '{ a() {}, b: () => 1 }',
  '{ n: 0, change() { this.n++; } }',
  '{ a: 1, self() { return this; } }',
  '{ b: [1], list() { return this.b; } }',
  '{ a: 1, get itself() { return this; } }',
  '{ n: 0, get changing() { return this.n++; } }',
  '{ n: 0, toString() { return this.n++; } }',
];

/** They are made in a new realm, since some statements change built-ins. */
function evaluate<Value>(preamble: string, functions: readonly string[]): Value[] {
  return runInNewContext(`'use strict'; ${HELPERS} ${preamble} [${functions.join(',\n')}]`) as Value[];
}

/** For each case, the variable that its first declaration makes. */
function analyseCases(preamble: string, cases: readonly string[]) {
  const text = `${HELPERS}\n${preamble}\n${cases.join('\n')}`;
  const generated = { fileName: '/cases.ts', text };
  const recipe = {
    roots: [generated.fileName],
    options: {},
    semantics: {},
    generated,
    types: [],
    bundled: () => null,
  };
  const { program, files } = loadModules(recipe, new BuildInputs());
  const none = new Set<never>();
  const analysis = analyse(program.getTypeChecker(), files, { tasks: [], barriers: none, speculated: none });
  const variables = files[0].statements.slice(-cases.length).map((node) => {
    const [first] = (node as ts.Block).statements;
    return analysis.symbols.named((first as ts.VariableStatement).declarationList.declarations[0].name)!;
  });
  return { analysis, variables };
}

function attempt(action: () => void): void {
  try {
    action();
  } catch {
    // Most statements do not fit most values.
  }
}

test('a table that a statement changes is no constant, or else its functions are checked', (t) => {
  const actions = evaluate<(table: unknown) => void>(
    '',
    STATEMENTS.map((each) => `(t) => { ${each.replaceAll('@', 't')} }`),
  );
  const show = (table: unknown): string => inspect(table, { showHidden: true, depth: null });
  const changesFunction = new Set<string>();
  const hasProperties = ({ value }: PropertyDescriptor): boolean =>
    typeof value === 'function' && Object.keys(value as object).length > 0;
  const changing = evaluate<() => unknown>(
    '',
    TABLES.map((table) => `() => (${table})`),
  ).flatMap((make, index) => {
    const before = show(make());
    return STATEMENTS.flatMap((statement, at) => {
      const table = make();
      attempt(() => actions[at](table));
      const text = `{ const t = ${TABLES[index]}; ${statement.replaceAll('@', 't')} }`;
      if (Object.values(Object.getOwnPropertyDescriptors(table)).some(hasProperties))
        changesFunction.add(text);
      return show(table) === before ? [] : text;
    });
  });
  const reading = ['t[0]', 't.includes(1)', 'for (const e of t) held = e'].map(
    (use) => `{ const t = [2, 1]; ${use} }`,
  );
  const cases = [...changing, ...reading];
  const { analysis, variables } = analyseCases('', cases);
  t.true(changing.length > 1000);
  const { symbols, constants } = analysis;
  const isChecked = (table: ts.Symbol, text: string): boolean =>
    changesFunction.has(text) &&
    symbols.referencesTo(table).some((use) => handsOutFunction(use, table, symbols));
  t.deepEqual(
    cases.filter((text, index) => constants.isCode(variables[index]) && !isChecked(variables[index], text)),
    reading,
  );
});

const CLASS = `class Base { change() { this.n++; } get changing() { return this.m++; } }
class Holder extends Base {
  a = { a: 1 }; b = [1]; n = 0; m = 0;
  change() { super.change(); }
  self() { return this; }
  list() { return (() => this.b)(); }
  get itself() { return this; }
  toString() { return this.m; }
  *[Symbol.iterator]() { yield this.a; }
}`;

test('a statement touches no property of an object besides those that are listed', (t) => {
  const bodies = STATEMENTS.map((each) => each.replaceAll('@', 't'));
  const [make, ...actions] = evaluate<(value?: object) => object>(CLASS, [
    '() => new Holder()',
    ...bodies.map((body) => `(t) => { ${body} }`),
  ]);
  const { analysis, variables } = analyseCases(
    CLASS,
    bodies.map((body) => `{ const t = new Holder(); ${body} }`),
  );
  const listed = variables.map((symbol) =>
    touchedProperties(analysis.symbols.referencesTo(symbol), analysis.symbols),
  );
  const wrong = bodies.filter((_, index) => {
    const keys = listed[index];
    if (keys === undefined) return false;
    const touched = new Set<unknown>();
    const traps = ['get', 'set', 'has', 'ownKeys', 'deleteProperty', 'defineProperty'] as const;
    const handler = traps.map((trap) => [
      trap,
      (...given: unknown[]) => (touched.add(given[1]), Reflect.apply(Reflect[trap], undefined, given)),
    ]);
    attempt(() => actions[index](new Proxy(make(), Object.fromEntries(handler) as ProxyHandler<object>)));
    return [...touched].some((key) => !keys.includes(key as string));
  });
  t.true(listed.filter(Boolean).length > 200);
  t.deepEqual(wrong, []);
});
