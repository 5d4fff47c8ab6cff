import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { frontEnd } from '../../compiler/frontends/gricol/index.js';
import { jsonSchema } from '../../compiler/frontends/gricol/schema.js';
import { toSvg } from '../../compiler/frontends/svg.js';
import type { Problem } from '../../compiler/frontends/types.js';
import { ROOT } from '../compiler/workspace.js';

const SAMPLE = path.join(ROOT, 'samples/workflows/binding');
const sample = fs.readFileSync(path.join(SAMPLE, 'binding.gricol.yaml'), 'utf8');

function read(text: string) {
  const problems: Problem[] = [];
  const source = {
    file: 's.gricol.yaml',
    text,
    error: (problem: Problem) => problems.push(problem),
    warn: (problem: Problem) => problems.push(problem),
    lineOf: () => 1,
    readFile(name: string) {
      const file = path.join(SAMPLE, name);
      return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file) : undefined;
    },
  };
  return { model: frontEnd.read(source), problems, source };
}

const RUN = 'compute: { command: [x] }';
const GIVES = 'compute: { command: [x], results: [e] }';

/** The text between « and » is where the first error must point. */
const MISTAKES: [string, RegExp][] = [
  ['a: { «comptue»: {} }', /no key "comptue".*Did you mean "compute"/],
  ['a: { compute: { command: «x -v» } }', /Give a list, such as/],
  ['a: { compute: { command: [x, $«{»n}] } }', /put quotes round text that holds/],
  [`a: { ${RUN} }\n  «a»: { ${RUN} }`, /Rename one/],
  [`a: { ${RUN} }\n  «A»: { ${RUN} }`, /Another block is also called A/],
  [`«my-block»: { ${RUN} }`, /cannot be a name here.*underscores/],
  ['«a»: { description: x }', /not complete.*"compute", "if"/],
  [`a: { ${RUN}, «if»: x }`, /"if" does not go with "compute"/],
  ['a: { compute: { command: [x], «resources»: { memory: lots } } }', /"lots" for its memory.*16GB/],
  ['a: { compute: { command: [x], resources: { «licences»: [l] } } }', /no licence called l/],
  [
    `a: { compute: [{ command: [x, «'\${e}'»] }, { command: [y], results: [e] }] }`,
    /Nothing here is called e/,
  ],
  [`a: { receive: { e: «b» }, ${RUN} }`, /no block called b/],
  [`a: { ${RUN} }\n  b: { after: a, table: { «from»: a, file: t }, ${RUN} }`, /needs "columns"/],
  [
    `a: { parameters: { n: 1 }, ${RUN} }\n  b: { after: a, parameters: { «n»: 2 }, ${RUN} }`,
    /Only a cycle may/,
  ],
  [`a: { parameters: { «n»: { from: 1 } }, ${RUN} }`, /"to" is missing/],
  [`a: { parameters: { n: { from: 1, to: 2, «stpe»: 1 } }, ${RUN} }`, /Did you mean "step"/],
  [`a: { parameters: { «n»: { from: 2, to: 1 } }, ${RUN} }`, /never gets from 2 to 1/],
  [`a: { parameters: { n: { from: 1, to: 2, «random»: 3 } }, ${RUN} }`, /needs "seed"/],
  [`a: { parameters: { «n»: { from: 1, to: 1e12 } }, ${RUN} }`, /limit for a study is 1,000,000/],
  [
    `a: { parameters: { n: &r { from: 1, to: 1001 } }, ${RUN} }\n  «b»: { after: a, parameters: { m: *r }, ${RUN} }`,
    /With b, the study has 1,003,002 runs/,
  ],
  [`a: { «zip»: { p: [1], q: [1, 2] }, ${RUN} }`, /p has 1, q has 2/],
  [`a: { table: «none.csv», ${RUN} }`, /Cannot read none.csv/],
  ["a: { parameters: { size: 1 }, compute: { command: [x, «'${szie}'»] } }", /Did you mean size/],
  [`a: { replace: { f: «skeletons/md.in» }, ${RUN} }`, /md.in, line 1: Nothing here is called steps/],
  [`a: { replace: { «../f»: x }, ${RUN} }`, /inside the run's folder/],
  [
    'a: { compute: { function: «analysis.ts#avrage» } }',
    /exports no function called avrage.*Did you mean average/,
  ],
  [`a: { after: «b», ${RUN} }`, /no block called b/],
  [`a: { after: «b», ${RUN} }\n  b: { after: a, ${RUN} }`, /form a ring/],
  [`a: { ${RUN} }\n  b: { ${RUN} }\n  c: { «after»: [a, b], ${RUN} }`, /only a merge/],
  [`a: { fork: [l, r] }\n  b: { after: «a», ${RUN} }`, /Write a.l or a.r/],
  [`a: { ${GIVES} }\n  b: { after: a, parameters: { n: «'\${e}'» }, ${RUN} }`, /comes through a pipe/],
  [`a: { ${GIVES} }\n  b: { after: a, parameters: { «e»: 1 }, ${RUN} }`, /already the name of a result/],
  [`a: { ${GIVES} }\n  b: { after: a, if: «e = 1» }`, /Write ==/],
  [`a: { ${GIVES} }\n  b: { after: { barrier: a }, if: e > 1, signal: { stop: «a» } }`, /by pipes/],
  [`a: { ${GIVES} }\n  b: { after: { barrier: a, group: [] }, if: «e > 1» }`, /Nothing here is called e/],
  [
    `a: { ${GIVES} }\n  b: { ${GIVES} }\n  m: { after: [a, b], merge: all }\n  c: { after: m, if: «e > 1» }`,
    /Write a.e or b.e/,
  ],
  [
    `a: { ${GIVES} }\n  b: { ${RUN} }\n  m: { after: [a, b], merge: any }\n  c: { after: m, if: «e > 1» }`,
    /Not every point/,
  ],
  [`a: { ${GIVES} }\n  b: { select: { v: { from: «a», value: e } }, ${RUN} }`, /No run of a leads to b/],
  [
    `a: { ${GIVES} }\n  b: { after: a, select: { v: { from: a, table: [e, «f»] } }, ${RUN} }`,
    /Nothing here is called f/,
  ],
  [
    `c: { cycle: { rounds: 2, blocks: { a: { select: { f: { from: «a», file: f } }, ${RUN} } } } }`,
    /In the first round/,
  ],
  [`c: { cycle: { rounds: «1e9», blocks: { a: { ${RUN} } } } }`, /from 1 to 10000/],
  [
    `c: { cycle: { rounds: 2, blocks: { a: { ${RUN} } } } }\n  d: { after: «a», ${RUN} }`,
    /cannot cross the edge of a cycle/,
  ],
  ['c: &c { cycle: { rounds: 2, blocks: { a: «*c» } } }', /stands inside what it names/],
  [`${'['.repeat(64)}«[»${'['.repeat(200_000)}`, /nested too deeply/],
];

test('a mistake is shown where it stands, with its fix', (t) => {
  for (const [marked, wanted] of MISTAKES) {
    const text = `blocks:\n  ${marked}\n`;
    const [first] = read(text.replace(/[«»]/g, '')).problems;
    t.regex(`${first?.message} ${first?.fix}`, wanted, marked.slice(0, 200));
    t.is(first?.span.start, text.indexOf('«'), marked.slice(0, 200));
  }
  t.regex(read('').problems[0].message, /"blocks" is missing/);
});

test('a damaged study is refused or compiled, and never crashes the reader', (t) => {
  const words = sample.split(/\b/);
  const edit = fc.tuple(
    fc.nat(words.length - 1),
    fc.constantFrom('', ':', '[]', '{}', '\n', '${', '~', '-1', 'constructor', ...words),
  );
  const check = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const text = edits.reduce((all, [at, word]) => all.with(at, word), words).join('');
    const { model, problems, source } = read(text);
    if (problems.length === 0) t.regex(frontEnd.generate(model!, source, './').toString(), /study\.end/);
    for (const { message, fix, span } of problems)
      t.true(!/undefined/.test(message + fix) && span.start <= text.length, message);
  });
  fc.assert(check, { seed: 1, numRuns: 60 });
});

test('the drawing has both levels, with dashed pipes and solid barriers', (t) => {
  const { model, problems } = read(sample.replaceAll('\n', '\r\n'));
  t.deepEqual(problems, []);
  const { nodes, edges, clusters } = frontEnd.draw(model!);
  const modules = nodes.filter(({ cluster, lines }) => cluster === 'simulate' && lines.length > 0);
  t.deepEqual(
    modules.map(({ lines }) => lines[0]),
    ['parameterisation', 'selection', 'replacement', 'computation'],
  );
  t.like(
    edges.find(({ to }) => to === 'minimise'),
    { dashed: true },
  );
  t.like(
    edges.find(({ to }) => to === 'analyse'),
    { dashed: false, label: 'by enzyme, substrate' },
  );
  t.like(
    clusters.find(({ id }) => id === 'heat'),
    { cluster: 'refine' },
  );
  t.true(edges.every(({ from, to }) => [from, to].every((end) => nodes.some(({ id }) => id === end))));
});

test('the control flow alone has the numbers of runs, and a legend', (t) => {
  const drawing = frontEnd.draw(read(sample).model!, 'control');
  t.deepEqual(
    drawing.nodes.filter(({ shape }) => shape === 'box').map(({ id, lines }) => `${id}: ${lines.at(-1)}`),
    [
      'prepare: 12 runs',
      'minimise: 12 runs',
      'simulate: up to 12 runs',
      'analyse: up to 6 runs',
      'heat: 3 runs a round',
      'report: 1 run',
    ],
  );
  const svg = toSvg(drawing, 'binding');
  t.regex(svg, /stroke: #1558c0;[^"]*dasharray: 6 4.*pipe: each point/);
  t.regex(svg, /stroke: #c62828;[^"]*dasharray: none.*barrier: all points/);
});

test('gricol.schema.json is up to date', (t) => {
  const published = JSON.parse(fs.readFileSync(path.join(ROOT, 'gricol.schema.json'), 'utf8'));
  t.deepEqual(
    published,
    JSON.parse(JSON.stringify(jsonSchema())),
    'Run: npx tsx scripts/write-gricol-schema.ts',
  );
});
