import test from 'ava';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { evaluate } from '../../runtime/workflows/gricol/expression.js';
import type { Parameterisation, Table } from '../../runtime/workflows/gricol/modules.js';
import { slotOf, sweep } from '../../runtime/workflows/gricol/sweep.js';
import { readTable } from '../../runtime/workflows/gricol/table.js';
import { fillBytes } from '../../runtime/workflows/gricol/template.js';

const START = { constants: { c: 2 }, parameters: {}, settled: {} };
const points = (given: Parameterisation) =>
  sweep({ block: 'b', ...given }, START).map((row) => Object.values(row).join(' '));
const table = (text: string | Buffer, options: Partial<Table> = {}) =>
  readTable({ file: 't.csv', ...options }, Buffer.from(text));

test('expressions', (t) => {
  const cases = {
    '1 + 2 * 3 - 8 / 2 / 2': 5,
    '-2 ^ 2 + 2 ^ 3 ^ 2 + 2 ^ -1': 508.5,
    'round(max(1, x, 2) / 3, 2)': 1.33,
    'not x < 3 and kind == "a b" or missing': true,
    'x > 9 and missing': false,
    'run.e * 1e-1': 1,
  };
  for (const [text, value] of Object.entries(cases))
    t.is(evaluate(text, { x: 4, kind: 'a b', 'run.e': 10 }), value, text);
  const refusals = {
    'x = 1': /unexpected =/,
    '(x': /ends too soon/,
    '1 < x < 9': /needs a boolean/,
    'x / 0': /gives Infinity/,
    'constructor(1)': /no function/,
    toString: /Nothing here is called toString/,
    ['('.repeat(9999)]: /more than 500 parts/,
  };
  for (const [text, message] of Object.entries(refusals))
    t.throws(() => evaluate(text, { x: 4 }), { message });
});

test('a skeleton keeps its other bytes', (t) => {
  const filled = fillBytes(Buffer.from('\xe9 ${a} $${a} $a\r\n', 'latin1'), { a: '$& é' });
  t.is(filled.toString('latin1'), '\xe9 $& \xc3\xa9 ${a} $a\r\n');
});

test('ranges include their end, and show no rounding', (t) => {
  t.deepEqual(
    points({ parameters: { x: { from: -0.3, to: 0.3, step: 0.1 } } }).join(),
    '-0.3,-0.2,-0.1,0,0.1,0.2,0.3',
  );
  t.deepEqual(points({ parameters: { x: { from: 5, to: 0, step: '${-c}' } } }), ['5', '3', '1']);
  t.deepEqual(
    points({ parameters: { x: { from: 1e-9, to: 1e-6, count: 4, scale: 'log' } } }).join(),
    '1e-9,1e-8,1e-7,0.000001',
  );
  t.deepEqual(points({ parameters: { x: { from: 1e-120, to: 2e-120, count: 2 } } }), ['1e-120', '2e-120']);
  t.deepEqual(points({ parameters: { x: { from: 0, to: 0 } } }), ['0']);
});

test('factors cross, zips pair, and a repeated point runs once', (t) => {
  const zip = [{ a: ['p', 'q', 'p'], n: [1, 2, 1] }];
  t.deepEqual(
    points({ zip, parameters: { k: { from: 1, to: '${n}' }, m: '${k * c}' }, where: 'a == "q" or m < 9' }),
    ['p 1 1 2', 'q 2 1 2', 'q 2 2 4'],
  );
});

test('random values are seeded, and asking for more keeps the first', (t) => {
  const draw = (random: number, seed: number) =>
    points({ parameters: { x: { from: 1, to: 2, random, seed } } }).map(Number);
  t.deepEqual(draw(50, 7).slice(0, 3), draw(3, 7));
  t.notDeepEqual(draw(3, 7), draw(3, 8));
  t.true(draw(50, 7).every((x) => x >= 1 && x < 2));
  t.is(
    points({ parameters: { x: { from: 1, to: 6, random: 99, seed: 1, whole: true } } })
      .sort()
      .join(''),
    '123456',
  );
});

test('a run is known by its parameters, in any order', (t) => {
  const id = (own: Record<string, number | string>, uses: string[] = []) =>
    slotOf({ block: 'b', uses }, START, own).id;
  t.is(id({ x: 1, y: 2 }), id({ y: 2, x: 1 }));
  t.is(new Set([id({ x: 1 }), id({ x: '1' }), id({ x: 1 }, ['c'])]).size, 3);
});

test('tables as spreadsheets save them', (t) => {
  const expected = [
    { name: 'a b', x: 1.5, code: '007', on: true },
    { name: 'c', x: -2, code: '12', on: false },
  ];
  for (const text of [
    'name,x,code,on\na b,1.5,007,true\nc,-2,12,false',
    '\uFEFF"name","x","code","on"\r\n"a b","1.5","007","TRUE"\r\n\r\n"c","-2","12","FALSE"\r\n,,,\r\n',
    'Points of May;;;\n;;;\nname;x;code;on;\na b;1,5;007;true;\nc;\u22122;12;false;\n',
    'sep=|\nname|x|code|on\n a b | 1.5 |007|true\nc|-2E0|12|false\n',
    '# made by hand, twice\rname\tx\tcode\ton\ra b\t1.5\t007\ttrue\rc\t-2\t12\tfalse\r',
  ])
    t.deepEqual(table(text), expected, text);
  const columns = { pH_value: 'number', id: 'text' } as const;
  t.deepEqual(table('made by,me\nID,note,PH value\n1,,7.4\n', { columns }), [{ pH_value: 7.4, id: '1' }]);
  t.deepEqual(table('x;y\n1,250;2\n', { decimal: ',' }), [{ x: 1.25, y: 2 }]);
});

test('a doubtful table is refused with its line and cause', (t) => {
  const cases = {
    'x;y\n1.250;2\n': /line 2, has 1.250, whose "." may mark decimals or thousands/,
    'x;y\n1.5;2,5\n': /has 2,5, whose/,
    'x\n1,5\n': /line 2, has "5" in a column that has no name/,
    'x,y\n1,"1,200"\n': /has "1,200" for y/,
    'x,y\n1,12%\n': /has "12%" for y/,
    'x,y\n1,300 K\n': /has "300 K" for y/,
    'x,y\n1,2\n\n3,n/a\n': /line 4, has "n\/a" for y/,
    'x,y\n1,#REF!\n': /spreadsheet's error #REF!/,
    'x,y\n1,\n': /line 2, has no value for y/,
    'x,y\na,1\nTotal,1\n': /row of totals/,
    'x,y\na,b\nx,y\n': /repeats its header/,
    'x,X\n1,2\n': /two columns called x/,
    '1,2\n3,4\n': /has "1" for a column's name/,
    'x,y\n"a,1\n': /not well-formed CSV/,
    'x,y\n': /no points/,
    '': /is empty/,
  };
  for (const [text, message] of Object.entries(cases)) t.throws(() => table(text), { message }, text);
  t.throws(() => table(Buffer.from('x\né', 'latin1')), { message: /not UTF-8/ });
});

test('any table that is written is read back', (t) => {
  const row = fc.record({
    name: fc.stringMatching(/^q[a-z ,;|"\n]{0,6}z$/),
    x: fc.double({ noNaN: true, noDefaultInfinity: true }).map((x) => x + 0),
  });
  const check = fc.property(
    fc.array(row, { minLength: 1 }),
    fc.constantFrom(',', ';', '\t'),
    (rows, delimiter) => {
      t.deepEqual(table(stringify(rows, { header: true, delimiter }), { decimal: '.' }), rows);
    },
  );
  fc.assert(check, { seed: 1, numRuns: 150 });
});
