import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { findResult, patternFor } from '../../bin/editor/model/gricol/pattern.js';
import { nameForPick, numbersIn } from '../../bin/editor/model/gricol/picks.js';
import { makeSkeleton } from '../../bin/editor/model/gricol/skeleton.js';
import { tableOfCells } from '../../bin/editor/model/gricol/typing.js';
import { fill } from '../../runtime/workflows/gricol/template.js';
import { startEditor } from './harness.js';

/** The text without its marks, and where `«...»` stood. */
function marked(text) {
  return [text.replace(/[«»]/g, ''), { start: text.indexOf('«'), end: text.indexOf('»') - 1 }];
}

const valueIn = (text, pattern) => {
  const found = findResult(text, pattern);
  return found && text.slice(found.start, found.end);
};

test('numbers are found, but not the digits of words and versions', (t) => {
  const text = 'H2O v1.2.3 x=-1.5e-3, 1.0D+02 3-4 (300.) 12ms, in step 7.';
  t.deepEqual(
    numbersIn(text).map(({ start, end }) => text.slice(start, end)),
    ['-1.5e-3', '1.0D+02', '3', '4', '300.', '12', '7'],
  );
});

test('a pick is named by its label, its comment or its heading', (t) => {
  const names = {
    'ref_t = «300»': 'ref_t',
    '{ "dt": «0.002» }': 'dt',
    '<mass>«4»</mass>': 'mass',
    '!    total energy    =  «-15.8» Ry': 'total_energy',
    'Température (K): «20»': 'temperature',
    '  «1.5»   ! pressure in bar': 'pressure',
    'Step Temp Press\n0 1.4 -5\n100 «0.7» 2': 'temp',
    'R1 in mid «4.7e3»': 'in_mid',
    '«1» 2': 'value',
  };
  for (const [text, name] of Object.entries(names)) t.is(nameForPick(...marked(text)), name, text);
});

test('a skeleton that is filled with the picked values is the file again', (t) => {
  const piece = fc.constantFrom('${HOME}', '$', '$$', '{', '}', '1.50', '-3', ' ', '\r\n', 'é = ', '$${');
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const text = pieces.join('');
    const picks = numbersIn(text).map((span, i) => ({ ...span, name: `p${i}` }));
    const values = Object.fromEntries(picks.map(({ name, start, end }) => [name, text.slice(start, end)]));
    t.is(fill(makeSkeleton(text, picks, false), values), text);
  });
  fc.assert(property, { seed: 21, numRuns: 300 });
});

test('a pick may keep its columns', (t) => {
  const [text, span] = marked('TEMP    «30.00»  1\n');
  const skeleton = makeSkeleton(text, [{ ...span, name: 't', keepsForm: true }], false);
  t.deepEqual(
    [30, 1250.5].map((value) => fill(skeleton, { t: value })),
    [text, 'TEMP  1250.50  1\n'],
  );
});

/** An output with a pick, and the output of another run with the value that the pattern must give there. */
const OUTPUTS = [
  ['range = «12.5»\n', 'range = -1e-3\n', '-1e-3'],
  ['E= 1\nE=«-2.5»\n', 'E= 1\nE=-4\nE= 2\n', '2'],
  ['E = 1\nE = «2»\n', 'E = 1\nE = NaN\n', 'NaN'],
  ['step 9: loss 0.5, accuracy «0.91», time 3s', 'step 10: loss nan, accuracy 0.2, time 11s', '0.2'],
  ['took «12»ms\n', 'took 7.5ms\n', '7.5'],
  ['The answer is «42».\n', 'The answer is 4.25.\n', '4.25'],
  ['{"energy": «-3», "ok": true}', '{"energy": 15.25, "ok": false}', '15.25'],
  ['cutoff = «1»\nmax cutoff = 2\n', 'cutoff = 3\nmax cutoff = 4\n', '3'],
  ['dipole 1.0 «2.0» 3.0\n', 'dipole -1.5   20 7\n', '20'],
  [
    'Step Temp\r\n0 1.4\r\n50 «0.7»\r\nLoop time 3\r\n',
    'Step Temp\r\n0 1\r\n50 2\r\n100 3\r\nLoop time 4\r\n',
    '3',
  ],
  ['# t x y\n0 1 2\n1 3 «4»\ndone\n', '# t x y\n0 1 2\n1 3 4\n2 nan nan\ndone\n', 'nan'],
  ['step x\n0 1\n«5» 2\ndone\n', 'step x\n0 1\n5 2\n9 3\ndone\n', '9'],
  ['a,b,c,d\n1,«2»,3,4\n', 'a,b,c,d\n10,-2e3,30,40\n', '-2e3'],
  [`${'1.5;'.repeat(60)}«2»;3\n`, `${'-1;'.repeat(60)}8;9\n`, '8'],
  ['t,x\n0,1\n1,«2»\n', 't,x\n0,1\n1,2\n2,-9\n', '-9'],
  ['Solute\n mass «1»\nSolvent\n mass 2\n', 'Solute\n mass 30\nSolvent\n mass 40\n', '30'],
  ['E = «1»\nE = 2\nE = 3\n', 'E = 7\nE = 8\n', '7'],
  ['«3.5»\n', '-12\n', '-12'],
  ['status: «converged»\n', 'status: failed\n', 'failed'],
  ['Identity:     «63»/149 (42.3%)\n', 'Identity:    101/150 (67.3%)\n', '101'],
  ['Identity:     63/149 («42.3»%)\n', 'Identity:    5/150 ( 3.3%)\n', '3.3'],
  ['E =\t«1»\n', 'E =\t-2\n', '-2'],
];

test('a pattern gives the picked value, and the same one in the output of another run', (t) => {
  for (const [picked, other, value] of OUTPUTS) {
    const { pattern } = patternFor(...marked(picked));
    t.is(valueIn(other, pattern), value, `${picked} gives ${pattern}`);
  }
});

test('a pattern that counts lines fails quickly where there are too few', (t) => {
  const lines = (count) => 'E = 1.25\nnote\n'.repeat(count);
  const { pattern, meaning } = patternFor(...marked(`${'E = 1.25\n'.repeat(60)}E = «2»\nE = 3\n`));
  t.regex(meaning, /line 61/);
  t.deepEqual(
    [valueIn(`${lines(60)}E = 7\n${lines(9)}`, pattern), valueIn(lines(60), pattern)],
    ['7', undefined],
  );
});

test('every number of an output has a pattern', (t) => {
  const text = OUTPUTS.map(([, other]) => other).join('\n');
  for (const span of numbersIn(text)) t.truthy(patternFor(text, span), text.slice(span.start - 20, span.end));
});

const base64 = (text) => Buffer.from(text).toString('base64');

test('the server reads pasted cells, counts runs, and replaces no file unasked', async (t) => {
  const { request, folder } = await startEditor(t, 's.gricol.yaml', {
    'a.component.yaml': 'description: A\ncommand: [a]\n',
    'tools/broken.component.yaml': 'command: [',
    'in.txt': 'old',
    's.results/runs/a/1/stdout.txt': '',
    's.results/runs/a/1/stderr.txt': 'note',
    's.results/runs/a/1/z.out': '1',
  });
  const paste = (cells, more = {}) =>
    request('table.preview', { table: { file: 'cells', ...more }, data: base64(tableOfCells(cells)) });
  t.like(
    await paste('Trial 4\t\t\t\r\nDose (mg)\tcode\ton\tnote\r\n1,5\t007\tTRUE\ta, b\r\n2\t12\tFALSE\t\r\n'),
    {
      names: ['Dose_mg', 'code', 'on', 'note'],
      types: ['number', 'text', 'boolean', 'text'],
      rows: [
        ['1.5', '007', 'TRUE', 'a, b'],
        ['2', '12', 'FALSE', ''],
      ],
    },
  );
  t.like(await paste('0,5\n1,25\n'), { names: ['column1'], rows: [['0.5'], ['1.25']] });
  t.like(await paste('a\tb\n1\tx\n2\t\n1\t\n'), { levels: [['1', '2'], ['x']] });
  await t.throwsAsync(paste('a\tb\n1\t2\nNA\t3', { columns: { a: 'number' } }), {
    message: /line 3, has "NA"/,
  });

  const study = (last) => `blocks:
  a: { parameters: { x: { from: 1, to: ${last} }, y: [1, 2.50] }, compute: {} }
  b: { after: a, parameters: { z: [1, 2] }, where: z <= x, compute: { command: [b] } }
  c: { after: { barrier: b, group: [y] }, compute: { command: [c] } }`;
  const counts = async (text) =>
    Object.values(await request('study.preview', { text })).map(
      ({ runs }) => runs && [runs.count, runs.isMost],
    );
  t.deepEqual(await counts(study(3)), [
    [6, false],
    [10, false],
    [2, false],
  ]);
  t.deepEqual(await counts(study(50_000)), [[100_000, false], [200_000, true], undefined]);
  t.deepEqual((await request('study.sweep', { text: study(1), block: 'a' })).rows, [
    ['1', '1'],
    ['1', '2.50'],
  ]);

  const { files } = await request('study.sample', { output: '', block: 'a' });
  t.deepEqual(files, ['z.out', 'stderr.txt', 'stdout.txt']);

  const write = (path, replaces) => request('files.write', { path, data: base64('new'), replaces });
  await t.throwsAsync(write('in.txt'), { message: /there already/ });
  await t.throwsAsync(write('in.txt', base64('other')), { message: /changed elsewhere/ });
  await t.throwsAsync(write('../out.txt'), { message: /outside/ });
  await write('in.txt', base64('old'));
  t.is(readFileSync(join(folder, 'in.txt'), 'utf8'), 'new');

  const create = (file, text) => request('components.create', { file, text });
  await t.throwsAsync(create('a.component.yaml', 'description: B\ncommand: [b]'), {
    message: /there already/,
  });
  await t.throwsAsync(create('b.component.yaml', 'description: B\ncommand: ["${x}"]'), {
    message: /no parameter x/,
  });
  t.deepEqual(
    (await request('components.list', { named: [] })).map(({ file }) => file),
    ['a.component.yaml'],
  );
});
