// Each program has a package of its own that keeps state, which tasks and the main program read and change.
import { absorb, type Program, type Topic } from '../model.js';
import type { Random } from '../random.js';

/** A number that the package keeps, as code that can be read and assigned. */
interface Cell {
  readonly declaration: string;
  readonly place: string;
}

/** Makes code of the program from the text of a whole number. */
type Use = (value: string) => string;

/** One kind of state. In the program's code, `api.` stands for the way to the package's exports. */
interface State {
  readonly source: readonly string[];
  /** For each export, its value and its type. */
  readonly members: Readonly<Record<string, readonly [value: string, type: string]>>;
  readonly declarations?: readonly string[];
  /** Expressions that give a whole number. */
  readonly reads: readonly Use[];
  /** Statements. */
  readonly changes: readonly Use[];
}

const unary = '(n: number) => number';

function cell(random: Random, name: string, key: string): Cell {
  const hidden = `class { #n = 1; get n() { return this.#n; } set n(n) { this.#n = n; } }`;
  const [declaration, place] = random.pick([
    [`let ${name} = 1;`, name],
    [`let ${name} = 1;`, name],
    [`const ${name} = { inner: { n: 1 } };`, `${name}.inner.n`],
    [`const ${name} = Int32Array.of(1);`, `${name}[0]`],
    [`const ${name} = new (${hidden})();`, `${name}.n`],
    [`const ${name} = ((n) => ({ get n() { return n; }, set n(to) { n = to; } }))(1);`, `${name}.n`],
    [`function ${name}() {}\n${name}.prototype.n = 1;`, `${name}.prototype.n`],
    [`const ${name} = new WeakMap([[Math, { n: 1 }]]);`, `${name}.get(Math).n`],
    [`globalThis[Symbol.for('${key}')] ??= 1;`, `globalThis[Symbol.for('${key}')]`],
  ]);
  return { declaration, place };
}

const counter = ({ declaration, place }: Cell): State => ({
  source: [declaration],
  members: { next: [`() => ++${place}`, '() => number'], last: [`() => ${place}`, '() => number'] },
  reads: [() => 'api.next()', () => 'api.last()', (v) => `(${v} % 3 === 0 ? api.next() : 0)`],
  changes: [() => 'api.next();'],
});

const registry = (): State => ({
  source: ['const entries = new Map(), names = new Set(), plugIns = [];'],
  members: {
    enter: ['(n) => (names.add(n % 7), entries.set(n % 4, n).size)', unary],
    forget: ['(n) => Number(entries.delete(n % 4))', unary],
    find: ['(n) => entries.get(n % 4) ?? 0', unary],
    order: ['() => [...names].reduce((sum, n) => (sum * 7 + n) % 1009, 0)', '() => number'],
    extend: ['(plugIn) => void plugIns.push(plugIn)', `(plugIn: ${unary}) => void`],
    apply: ['(n) => plugIns.reduce((sum, plugIn) => plugIn(sum) % 1009, n)', unary],
  },
  reads: [(v) => `api.find(${v})`, (v) => `api.apply(${v})`, () => 'api.order()', (v) => `api.enter(${v})`],
  changes: [
    (v) => `api.enter(${v});`,
    (v) => `api.forget(${v});`,
    (v) => `api.extend(((by: number) => (x: number) => x + by)(${v}));`,
  ],
});

/** Only `misses`, and a change to a shared entry, show that it is there. */
const cache = ({ declaration, place }: Cell): State => ({
  source: [
    declaration,
    'const kept = new Map();',
    `const load = (n) => { if (!kept.has(n)) { ${place}++; if (kept.size > 3) kept.delete(kept.keys().next().value); kept.set(n, { n: n * n }); } return kept.get(n); };`,
    'const squares = {};',
  ],
  members: {
    square: ['(n) => (squares[n % 9] ??= (n % 9) ** 2)', unary],
    entry: ['(n) => load(n % 6)', '(n: number) => { n: number }'],
    misses: [`() => ${place}`, '() => number'],
  },
  reads: [
    (v) => `api.square(${v})`,
    (v) => `api.square(${v})`,
    (v) => `api.entry(${v}).n`,
    () => 'api.misses()',
  ],
  changes: [(v) => `api.entry(${v}).n++;`, (v) => `api.square(${v});`],
});

/** The second table holds the setting as it was at the first use. */
const lazyTable = ({ declaration, place }: Cell): State => ({
  source: [
    declaration,
    'let fixed, shifted;',
    'const table = (by) => Uint16Array.from({ length: 16 }, (_, i) => i * i + by);',
  ],
  members: {
    plain: ['(n) => (fixed ??= table(0))[n % 16]', unary],
    moved: [`(n) => (shifted ??= table(${place}))[n % 16]`, unary],
    offset: [`(n) => (${place} = n % 100)`, unary],
    clear: ['() => void (shifted = undefined)', '() => void'],
  },
  reads: [(v) => `api.plain(${v})`, (v) => `api.moved(${v})`],
  changes: [(v) => `api.offset(${v});`, () => 'api.clear();'],
});

const generator = ({ declaration, place }: Cell): State => ({
  source: [
    declaration,
    'const advance = (n) => (n * 75 + 74) % 65537;',
    'class Stream { #n; constructor(n) { this.#n = n; } draw() { return (this.#n = advance(this.#n)); } }',
  ],
  members: {
    begin: [`(n) => (${place} = n % 1000)`, unary],
    draw: [`() => (${place} = advance(${place}))`, '() => number'],
    stream: ['(n) => new Stream(n)', '(n: number) => { draw(): number }'],
  },
  declarations: ['const ownStream = api.stream(5);'],
  reads: [
    () => 'api.draw()',
    (v) => `(api.begin(${v}), api.draw())`,
    () => 'ownStream.draw()',
    (v) => `api.stream(${v}).draw()`,
  ],
  changes: [(v) => `api.begin(${v});`, () => 'ownStream.draw();'],
});

/** None of its names says that it is a setting. */
const setting = ({ declaration, place }: Cell): State => ({
  source: [
    declaration,
    'const style = { width: 2 };',
    `const chain = { by(n) { ${place} = n % 100; return chain; }, done: true };`,
  ],
  members: {
    format: [`(n) => (n % 1009) * ${place} + style.width`, unary],
    digits: [`(n) => { const old = ${place}; ${place} = n % 100; return old; }`, unary],
    current: ['() => style', '() => { width: number }'],
    defaults: ['style', '{ width: number }'],
    fluent: ['() => chain', '() => { by(n: number): { done: boolean } }'],
  },
  declarations: [
    `function tune(change: ${unary}, n: number): void { change(n); }`,
    `const actions: Record<string, ${unary}> = { a0: api.digits, a1: (n) => (api.defaults.width = n) };`,
  ],
  reads: [(v) => `api.format(${v})`, (v) => `api.format(${v})`, () => 'api.defaults.width'],
  changes: [
    (v) => `api.digits(${v});`,
    (v) => `console.log(api.digits(${v}));`,
    (v) => `console.log(api.fluent().by(${v}).done);`,
    (v) => `api.current().width = ${v};`,
    (v) => `Object.assign(api.defaults, { width: ${v} });`,
    (v) => `tune(api.digits, ${v});`,
    (v) => `actions[\`a\${${v} % 2}\`](${v});`,
  ],
});

/** The package's files, and the program's import of it. */
function publish(random: Random, name: string, states: readonly State[]) {
  const members = states.flatMap((state) => Object.entries(state.members));
  const names = members.map(([member]) => member).join(', ');
  const format = random.pick(['module', 'commonjs']);
  const isModule = format === 'module';
  const isWhole = !isModule && random.chance(0.4);
  const code = [
    ...states.flatMap(({ source }) => source),
    ...(isWhole ? ['module.exports = Object.create(null);'] : []),
    ...members.map(([member, [value]]) =>
      isModule ? `export const ${member} = ${value};` : `module.exports.${member} = ${value};`,
    ),
  ].join('\n');
  const forward = isModule ? `export * from './inner.js';` : `module.exports = require('./inner.js');`;
  const types = members.map(([member, [, type]]) => `export declare const ${member}: ${type};`).join('\n');
  const isTyped = random.chance(0.6);
  const files = {
    'package.json': JSON.stringify({ name, version: '1.0.0', type: format, main: 'index.js' }),
    ...(random.chance(0.5) ? { 'index.js': code } : { 'index.js': forward, 'inner.js': code }),
    ...(isTyped && { 'index.d.ts': types }),
  };
  const clause = random.pick([isModule ? '* as lib' : 'lib', isWhole ? 'lib' : `{ ${names} }`]);
  return {
    files: Object.fromEntries(
      Object.entries(files).map(([file, text]) => [`node_modules/${name}/${file}`, `${text}\n`]),
    ),
    importLine: `${isTyped ? '' : '// @ts-ignore\n'}import ${clause} from '${name}';`,
    prefix: clause.endsWith('lib') ? 'lib.' : '',
  };
}

export function packages({ random, folder }: Program): Topic {
  const name = `package-${folder}`;
  const states = random
    .shuffle([counter, registry, cache, lazyTable, generator, setting, setting])
    .slice(0, random.between(1, 2))
    .filter((make, index, chosen) => chosen.indexOf(make) === index)
    .map((make, index) => make(cell(random, `cell${index}`, `${name} ${index}`)));
  const { files, importLine, prefix } = publish(random, name, states);
  const bind = (code: string) => code.replaceAll('api.', prefix);
  const read = (value: string) => bind(random.pick(random.pick(states).reads)(value));
  const change = (value: string) => bind(random.pick(random.pick(states).changes)(value));

  return {
    files,
    declarations: [importLine, ...states.flatMap(({ declarations = [] }) => declarations.map(bind))],
    opening: random.repeat(0, 2, () => change(`${random.between(2, 50)}`)),
    closing: [
      `console.log(${states.flatMap(({ reads }) => reads.map((use) => bind(use('3')))).join(', ')});`,
    ],
    step: () => ({
      code: random.choose(
        [6, () => absorb(read('v'))],
        [1, () => change('v')],
        [1, () => `if (v % 3 === 0) ${change('v')}`],
      ),
    }),
    statement: (value) => (random.chance(0.7) ? change(`(${value})`) : `console.log(${read(`(${value})`)});`),
  };
}
