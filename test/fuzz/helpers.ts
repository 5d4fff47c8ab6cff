// Programs whose calls go through memo tables, functions and classes as values, searches and random numbers.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, `generateProgram` gives these. */
export const firstHelpersSeed = 16_000_000;

/** The bodies of `memo(n, extra)`, for a `Map` and for a record. `$` is the computation. */
const MAP_SHAPES = [
  'if (!table.has(n)) table.set(n, $); return table.get(n);',
  'if (table.has(n)) return table.get(n); if (n < 2) return n; const value = $; table.set(n, value); return value;',
  'let value = table.get(n); if (value === undefined) { value = $; table.set(n, value); } return value;',
  'const found = table.get(n); if (found) return found; const value = $; table.set(n, value); return value;',
  // No memo: the caller can tell a hit from a miss.
  'if (table.has(n)) return -table.get(n); const value = $; table.set(n, value); return value;',
];
const RECORD_SHAPES = [
  'return (table[n] ??= $);',
  'return table[n] || (table[n] = $);',
  'if (n in table) return table[n]; if (n < 2) return n; return (table[n] = $);',
  'if (table[n] === undefined) table[n] = $; return table[n];',
];
const COMPUTATIONS = [
  'n * n',
  'n % 2',
  'n + extra',
  'n * scale',
  '(n > 1 ? Number(memo(n - 1, extra)) + Number(memo(n >> 1, extra)) : 1)',
  '(n > 1 ? Number(memo(n - 2, extra)) % 2 : 0)',
  `(console.log('computes', n), n)`,
  'stats.misses++ + n',
  '(stats.misses++, n)',
  '[n]',
  'square(n % 4)',
  `(n === 5 ? fail() : n)`,
];
const FUNCTIONS = [
  'Sum.twice',
  'add.bind(null, n)',
  'sum.plus.bind(sum)',
  'sum.keep.bind(sum)',
  'new Double(n).plus.bind(sum)',
  'square',
  'Math.abs',
  'seeded',
];

export function generateHelpersProgram(seed: number, opening: readonly string[]): string {
  const random = new Random(seed);
  const isMap = random.chance(0.5);
  const shape = random.pick(isMap ? MAP_SHAPES : RECORD_SHAPES).replace('$', random.pick(COMPUTATIONS));
  const key = (): string => `(n * ${random.between(1, 5)}) % ${random.between(3, 9)}`;
  const disturbances = [
    ...(isMap
      ? ['table.clear();', `table.delete(${key()});`, `table.set(${key()}, 50);`]
      : [`delete table[${key()}];`, `table[${key()}] = 50;`]),
    'scale++;',
    'Sum.step++;',
    `memo(${key()}, 0);`,
    'draw();',
  ];
  const calls = [
    () => `console.log(look(${key()}, n));`,
    () => `console.log(look(${key()}, n));`,
    () => `console.log(apply(${random.pick(FUNCTIONS)}, n), sum.total);`,
    () => 'console.log(make(n % 2 ? Sum : Double, n));',
    () => '{ const x = draw(); console.log(apply(Math.abs, x) === x); }',
    () =>
      `for (const part of parts(n)) { if (part === ${random.between(0, 9)}) ${random.pick(['break', 'continue'])}; scale += part % 2; }`,
    () =>
      `// @speculate\nconsole.log([n, n + 1, n + 2, n + 3].${random.pick(['find', 'findLast', 'findIndex', 'some', 'every'])}((m) => Number(look(m, 0)) % 3 === 0));`,
  ];
  const steps = random.shuffle([
    ...random.repeat(1, 3, () => random.pick(calls)()),
    ...random.repeat(0, 2, () => `if (n === ${random.between(1, 9)}) ${block([random.pick(disturbances)])}`),
  ]);
  const round = block([`try ${block(steps)} catch (error) { console.log(String(error)); }`]);
  const wait = `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, (n * ${random.between(1, 3)}) % 4);`;
  return [
    `const table: any = ${isMap ? 'new Map()' : random.pick(['{}', 'Object.create(null)'])};`,
    'const stats = { misses: 0 };',
    'let scale = 1;',
    `function memo(n: number, extra: number): unknown { ${shape} }`,
    `function fail(): never { throw new Error('failed'); }`,
    'function memoise(compute: (n: number) => number) { const known = new Map<number, number>(); return (n: number): number => { if (!known.has(n)) known.set(n, compute(n)); return known.get(n)!; }; }',
    'const square = memoise((n) => n * n);',
    'const seeded = ((state: number) => (n: number) => (state = (state * 31 + n) % 1009))(1);',
    'const draw = (): number => Math.random();',
    'function add(a: number, b: number): number { return a + b; }',
    'class Sum { static step = 1; constructor(public total: number) {} static twice(n: number): number { return 2 * n + Sum.step; } plus(n: number): number { return this.total + n; } keep(n: number): number { return (this.total += n); } }',
    'class Double extends Sum { override plus(n: number): number { return 2 * super.plus(n); } }',
    `/** @task */\nfunction look(n: number, extra: number): unknown { ${wait} ${random.chance(0.5) ? 'console.log(memo(n + 1, extra));' : ''} return memo(n, extra); }`,
    `/** @task */\nfunction apply(fn: (n: number) => number, n: number): number { ${wait} return fn(n); }`,
    `/** @task */\nfunction make(Type: typeof Sum, n: number): unknown { ${wait} return [Type.name, Type.step, new Type(n).plus(Type.twice(n)), new Type(n)]; }`,
    `/** @task */\nfunction parts(n: number): number[] { ${wait} return [n, n % 3, 7]; }`,
    `export async function main() ${block([
      ...opening,
      'const sum = new Sum(1);',
      random.chance(0.5)
        ? `for (let n = 0; n < 10; n++) ${round}`
        : `Array.from({ length: 10 }, (_, n) => n).forEach((n) => ${round});`,
      'console.log(table, stats, scale, sum);',
    ])}`,
    '',
  ].join('\n');
}
