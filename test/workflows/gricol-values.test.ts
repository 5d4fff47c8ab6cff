import test from 'ava';
import { evaluate } from '../../runtime/workflows/gricol/expression.js';
import type { Parameterisation } from '../../runtime/workflows/gricol/modules.js';
import { slotOf, sweep } from '../../runtime/workflows/gricol/sweep.js';
import { fillBytes } from '../../runtime/workflows/gricol/template.js';
import { fromText, textOf } from '../../runtime/workflows/values.js';

const START = { constants: { c: 2 }, parameters: {}, settled: {} };
const points = (given: Parameterisation) =>
  sweep({ block: 'b', ...given }, START).map((row) => Object.values(row).map(textOf).join(' '));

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
    '1 < x < 9': /needs true or false/,
    'x / 0': /gives Infinity/,
    'constructor(1)': /no function/,
    toString: /Nothing here is called toString/,
    ['('.repeat(9999)]: /more than 500 parts/,
  };
  for (const [text, message] of Object.entries(refusals))
    t.throws(() => evaluate(text, { x: 4 }), { message });
});

test('a value is its text, and a number where one is needed', (t) => {
  const typed = { v: '3.10', well: '10E1', seed: '9007199254740993', code: '007', chr: '1', on: 'TRUE' };
  const values = Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, fromText(text)]));
  const cases = {
    "v * 10 == 31 and v == '3.10' and v != '3.1' and v < 3.2": true,
    "well == '1E2' or chr == 'X' or not on": false,
    'seed + 2': '9007199254740995',
    'seed == 9007199254740992': false,
    'code + 1': 8,
    'round(sin(pi / 6) + log10(1000) + degrees(atan2(1, 1)), 9)': 48.5,
    "format(300, '%.1f')": '300.0',
    "format(-v, '%08.3f')": '-003.100',
    "format(well, '%+10.2E')": ' +1.00E+02',
    "format(chr, '%04d')": '0001',
    "format(seed, '%d')": '9007199254740993',
    "format(v, '%-6s')": '3.10  ',
  };
  for (const [text, value] of Object.entries(cases)) t.is(evaluate(text, values), value, text);
  t.throws(() => evaluate("format(v, '%d')", values), { message: /needs a whole number/ });
  t.throws(() => evaluate("format(v, '0.0')", values), { message: /is not a format/ });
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

test('factors cross, zips pair, and a repeated row is a replicate', (t) => {
  const zip = [{ a: ['p', 'q', 'p'], n: [1, 2, 1] }];
  t.deepEqual(
    points({ zip, parameters: { k: { from: 1, to: '${n}' }, m: '${k * c}' }, where: 'a == "q" or m < 9' }),
    ['p 1 1 2 1', 'q 2 1 2 1', 'q 2 2 4 1', 'p 1 1 2 2'],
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
