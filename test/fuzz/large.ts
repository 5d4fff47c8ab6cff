// Programs whose calls share one large input, which some of them change in a roundabout way.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, `generateProgram` gives these. */
export const firstLargeSeed = 2_000_000;

interface Shape {
  readonly make: string;
  /** In these, `$` is the input. This one gives a number. */
  readonly read: string;
  /** Each makes the first differ, and some only by what is identical to what. */
  readonly changes: readonly string[];
  readonly harmless: readonly string[];
}

const records = 'Array.from({ length: 150 }, (_, n) => ({ n, items: [n] }))';
const listChanges = [
  '$[0] = n',
  '$[0]++',
  '$.fill(n, 0, 2)',
  '$.reverse()',
  '$.copyWithin(0, n + 1, n + 2)',
  '[$[0], $[1]] = [n, $[0]]',
  '$.sort((a: number, b: number) => b - a)',
  '$.forEach((_: number, i: number, all: any) => (all[i] = n))',
];
const listCopies = [
  '$.slice().fill(n)',
  '[...$].reverse()',
  'Float64Array.from($).sort()',
  'new Float64Array($).fill(n)',
];

const shapes: readonly Shape[] = [
  {
    make: 'Array.from({ length: 1100 }, (_, i) => i)',
    read: '$[0] + $.length',
    changes: [
      ...listChanges,
      '$.push(n)',
      '$.shift()',
      '$.length--',
      '$.splice(0, 1)',
      'Object.assign($, [n])',
      'Reflect.set($, 0, n)',
      'Array.prototype.pop.call($)',
      `$['po' + 'p']()`,
    ],
    harmless: listCopies,
  },
  {
    make: 'Float64Array.from({ length: 9000 }, (_, i) => i)',
    read: '$[0]',
    changes: [
      ...listChanges,
      '$.set([n])',
      '$.subarray(0, 4).fill(n)',
      'new Float64Array($.buffer)[0] = n',
      `new Float64Array($['buf' + 'fer'])[0] = n`,
      'new DataView($.buffer).setFloat64(0, n, true)',
      'Buffer.from($.buffer).writeDoubleLE(n)',
      'new Float64Array(new Uint8Array($.buffer).buffer).fill(n)',
    ],
    harmless: listCopies,
  },
  {
    make: 'Buffer.alloc(70_000, 1)',
    read: '$[0]',
    changes: [
      '$.slice(0, 2)[0] = n',
      '$.write(String(n))',
      'Buffer.from([n]).copy($)',
      '$.writeUInt8(n)',
      'readInto($, n)',
    ],
    harmless: ['Uint8Array.from($).fill(n)'],
  },
  {
    make: records,
    read: '$[0].n + $[0].items.length + Number($[1].items === $[2].items)',
    changes: [
      '$[0].n = n',
      '$.at(0).items.push(n)',
      '$.slice()[0].n++',
      '$.filter(() => true)[0].n++',
      '[...$][0].items.pop()',
      '$[1].items = $[2].items',
      '$[0] = { ...$[0] }',
      'for (const each of $) each.n++',
      'for (const [, each] of $.entries()) each.n++',
      '$.map((each: any) => each.items)[0].push(n)',
      'delete $[0].items[0]',
    ],
    harmless: ['$.slice().reverse()', '({ ...$[0] }).n = n', '$.map((each: any) => ({ n: each.n }))[0].n++'],
  },
  {
    make: 'Array.from({ length: 150 }, (_, i) => Float64Array.of(i, 1))',
    read: '$[0][0]',
    changes: ['$[0][0] = n', '$[0].subarray(0).fill(n)', 'for (const row of $) row[0]++', '$.reverse()'],
    harmless: ['$[0].slice().fill(n)'],
  },
  {
    make: `new Map(${records}.map((each) => [each.n, each]))`,
    read: '$.get(0).n + $.size',
    changes: [
      '$.get(0).n = n',
      '$.set(-n, null)',
      '$.delete(n + 5)',
      'for (const [, each] of $) each && each.n++',
      '[...$.values()][0].n++',
      '$.forEach((each: any) => each && each.n++)',
      'new Map<any, any>($).get(0).n++',
    ],
    harmless: ['new Map($).clear()'],
  },
  {
    make: `new Holder(${records})`,
    read: '$.unwrap()[0].n',
    changes: ['$.unwrap()[0].n = n', '$.value.reverse()', '$.add((list: any) => list[0].n++)'],
    harmless: ['$.add((list: any) => list.length)'],
  },
  {
    make: `{ count: 0, text: 'ab'.repeat(5000), deep: { deeper: { list: ${records} } } }`,
    read: '$.deep.deeper.list[0].n + $.count + $.text.charCodeAt(0)',
    changes: [
      '$.count++',
      '$.text = n + $.text',
      '$.deep.deeper.list[0].n++',
      '$.deep = { deeper: { list: $.deep.deeper.list.slice(1) } }',
    ],
    harmless: [`$.text.split('b').pop()`],
  },
];

/** Each gives `$` again. */
const routes = [
  '[$][0]',
  '({ a: $ }).a',
  '({ ...{ a: $ } }).a',
  `({ [String(n)]: $ })[n]`,
  '(null ?? $)',
  '(n < 0 ? null : $)',
  'new Map([[1, $]]).get(1)',
  '[...new Set([$])][0]',
  '[...new Map().set($, 1).keys()][0]',
  'Array.from([$])[0]',
  'Array.from([0], () => $)[0]',
  'Array.of($).pop()',
  'new Array(1).fill($)[0]',
  '[$].splice(0, 1)[0]',
  '[$].map((v) => v)[0]',
  '[$].find(() => true)',
  '[[$]].flat()[0]',
  '[0].flatMap(() => [$])[0]',
  '[0].concat([$])[1]',
  '[0].reduce((total) => total, $)',
  '[0, 1].reduce((total: any, i) => (i ? total : $), 0)',
  '[$].toSorted()[0]',
  'Object.values({ a: $ })[0]',
  'Object.entries({ a: $ })[0][1]',
  `Object.fromEntries([['a', $]]).a`,
  '((...all) => all[0])($)',
  '(({ a }) => a)({ a: $ })',
  '(([, a]) => a)([0, $])',
  '((a = $) => a)()',
  '((a: any, b: any) => b)(...([0, $] as [any, any]))',
  '(({ a, ...rest }) => rest.b)({ a: 0, b: $ })',
  '({ a: $, give() { return this.a; } }).give()',
  '({ get a() { return $; } }).a',
  '((v) => () => v)($)()',
  'new Holder($).value',
  'new Holder($).unwrap()',
  'new Wrapper($).inner',
  `(new Holder($) as any)['unw' + 'rap']()`,
  'thrown($)',
  `new Error('', { cause: $ }).cause`,
  'new WeakRef($).deref()',
  '((_: any, v: any) => v)`${$}`',
  '(function (_: any) { return arguments[0]; })($)',
  '(function (this: any) { return this; }).call($)',
  '[...(function* () { yield $; })()][0]',
  '((list: any[]) => (list.push($), list[0]))([])',
  `((list: any[]) => (list.push($), list[1]))('a'.split(''))`,
  '((v?: any) => ((v ??= $), v))()',
];

/** Things made before the loop, and statements by which it runs `change` through them, or gets the input. */
const detours: readonly (readonly [make: string, use: string])[] = [
  ['const alias: any = table;', 'change(alias, n);'],
  ['const box: any = { a: { b: { c: table } } };', 'change(box.a.b.c, n);'],
  ['const box: any = {}, same = [box];', 'box.a = table; change(same[0].a, n);'],
  ['let slot: any = null;', 'if (slot) change(slot, n); slot = table;'],
  ['const give = ((v: any) => () => v)(table);', 'change(give(), n);'],
  ['const secret = new Secretive(table);', 'change(secret.peek(), n);'],
  ['const secret = new Secretive(table);', 'change(secret.reveal(), n);'],
  ['const holder = new Holder(table);', 'change(holder.unwrap(), n);'],
  ['const holder = new Wrapper(table);', 'change(holder.inner, n);'],
  ['const show = new Showcase(table);', 'change(show.shown, n);'],
  ['const show = new Showcase(null);', 'show.value = table; change(show.shown, n);'],
  ['const deep = { a: { b: new Showcase(null) } };', 'deep.a.b.value = table; change(deep.a.b.shown, n);'],
  ['const show = new Showcase(null);', 'show.value = { run: () => change(table, n) }; show.shown.run();'],
  ['const shifty = new Shifty(table);', 'void shifty.next;'],
  ['const act = change.bind(null, table);', 'act(n);'],
  ['const trap = { get now() { return change(table, 7); } };', 'void trap.now;'],
  ['const trap = { set now(n: number) { change(table, n); } };', 'trap.now = n;'],
  ['const trap: any = { valueOf: () => (change(table, 7), 1) };', 'total += trap;'],
  ['const trap: any = new Proxy({}, { has: () => (change(table, 7), true) });', `void ('a' in trap);`],
  [
    'const trap = { *[Symbol.iterator]() { change(table, 7); yield 1; } };',
    'for (const one of trap) total += one;',
  ],
  ['', 'void `${{ toString: () => (change(table, n), 1) }}`;'],
  ['', `'a'.replace(/a/, () => (change(table, n), ''));`],
  ['', 'JSON.stringify({ toJSON: () => change(table, n) });'],
  ['const events = new EventEmitter().on("go", (n) => change(table, n));', 'events.emit("go", n);'],
  ['', 'await new Promise((resolve) => setTimeout(() => resolve(change(table, n))));'],
  ['setImmediate(() => change(table, 7));', 'await new Promise((resolve) => setImmediate(resolve));'],
];

const fill = (template: string, value: string): string => template.replace(/\$(?!\{)/g, () => value);

export function generateLargeProgram(seed: number, opening: readonly string[]): string {
  const random = new Random(seed);
  const shape = random.pick(shapes);
  const disguised = (value: string): string =>
    random
      .repeat(0, 2, () => random.pick(routes))
      .reduce((inner, route) => `(${fill(route, inner)} as any)`, value);
  const deed = random.pick(random.chance(0.8) ? shape.changes : shape.harmless);
  const place = random.pick([
    'loop',
    'loop',
    'detour',
    'detour',
    'task',
    'task',
    'other task',
    'in place',
    'between',
  ]);
  const [preparation, detour] = place === 'detour' ? random.pick(detours) : ['', ''];
  const sometimes = (statement: string): string => `if (n % 5 === ${random.between(3, 4)}) { ${statement} }`;
  const changing = (here: boolean): string[] =>
    here ? [sometimes(`change(${disguised('table')}, n);`)] : [];
  // Then a task changes it openly, whatever else does.
  const isTagged = random.chance(0.3);
  const task = (name: string, lines: readonly string[]): string =>
    `/** @task ${isTagged && name === 'other' ? '@inout table' : random.pick(['', '@in table'])} */\nfunction ${name}(table: any, n: number): any ${block(lines)}`;

  const call = `probe(table, n)`;
  const round = [
    ...random.pick([
      [`results.push(${call});`],
      [`total += ${call}.sum;`],
      [`console.log(${call}.sum);`],
      [`results.push(${call}.part === table);`],
    ]),
    ...changing(place === 'loop'),
    ...(place === 'detour' ? [sometimes(detour)] : []),
    ...(isTagged || place === 'other task' || place === 'in place' ? ['other(table, n);'] : []),
  ];
  const counts = 'Array.from({ length: 11 }, (_, i) => i)';
  const loop = detour.includes('await')
    ? `for (let n = 0; n < 11; n++) ${block(round)}`
    : random.pick([
        `for (let n = 0; n < 11; n++) ${block(round)}`,
        `for (const n of ${counts}) ${block(round)}`,
        `const ignored = ${counts}.map((n) => ${block(round)});`,
      ]);
  const work =
    place === 'between'
      ? `for (let n = 1; n < 4; n++) ${block([loop, `change(${disguised('table')}, n);`])}`
      : loop;
  return [
    `import { EventEmitter } from 'node:events';`,
    `import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';`,
    `import { Holder, Secretive, Shifty, Showcase, thrown, Wrapper } from './support.js';`,
    `function readInto(buffer: Buffer, n: number): void ${block([`writeFileSync('p${seed}.bin', String(n));`, `const fd = openSync('p${seed}.bin', 'r');`, 'readSync(fd, buffer);', 'closeSync(fd);'])}`,
    // The copy hides from the compiler's refusals what is changed.
    `function change(given: any, n: number): void ${block(['const table = Object.values({ given })[0];', `${fill(deed, 'table')};`])}`,
    task('probe', [
      ...changing(place === 'task'),
      `return { sum: ${fill(shape.read, 'table')}, part: n % 2 ? table : null };`,
    ]),
    task('other', [
      ...changing(isTagged || place === 'other task' || place === 'in place'),
      place === 'in place' ? 'return () => n;' : 'return n;',
    ]),
    `export async function main() ${block([
      ...opening,
      `const table: any = ${shape.make}, results: any[] = [];`,
      'let total = 0;',
      preparation,
      work,
      `console.log(total, results.map((result) => result.sum ?? result).join(), ${fill(shape.read, 'table')});`,
    ])}`,
    '',
  ].join('\n');
}
