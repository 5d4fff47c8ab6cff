import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { explainRun } from '../../../runtime/plugins/monitor/explain/explain.js';
import { toDot, toMermaid } from '../../../runtime/plugins/monitor/export.js';
import { BadTrace, readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';

const SPECIMEN = fileURLToPath(new URL('version-1.trace', import.meta.url));
const specimen = readFileSync(SPECIMEN, 'utf8');
const workspace = createWorkspace();
let files = 0;

function saved(text: string): string {
  const file = join(workspace, `${files++}.json`);
  writeFileSync(file, text);
  return file;
}

function report(...args: string[]) {
  return runNode([join(projectRoot, 'dist/bin/superscalar.js'), 'report', ...args], { cwd: workspace });
}

test('a trace of version 1 opens', (t) => {
  const run = readTrace(SPECIMEN);
  t.deepEqual(
    run.calls.map(({ state }) => state),
    ['returned', 'returned', 'returned', 'threw', 'cancelled', 'cancelled'],
  );
  t.like(explainRun(run), { calls: 4, renamed: [['a"b.txt', 1]] });
});

test('it opens with a BOM, with CRLF, and laid out anew', (t) => {
  const again = JSON.stringify(JSON.parse(specimen), undefined, 2);
  for (const text of [`\uFEFF${specimen}`, specimen.replaceAll('\n', '\r\n'), again])
    t.deepEqual(readTrace(saved(text)), readTrace(SPECIMEN));
});

test('cut short anywhere after its header, it gives the calls that are whole', (t) => {
  const { calls } = readTrace(SPECIMEN);
  for (let length = specimen.indexOf(',\n') + 3; length < specimen.length - 8; length += 397) {
    const text = specimen.slice(0, length);
    const whole = text.match(/"args":\{"id":.*\}\},\n/g) ?? [];
    t.deepEqual(readTrace(saved(text)).calls.slice(0, whole.length), calls.slice(0, whole.length));
  }
});

for (const [what, text, message] of [
  ['an empty file', '', /is not a trace: it is not JSON/],
  ['other JSON', '[1, 2]', /not a trace that superscalar wrote/],
  [
    "another program's trace",
    '{"traceEvents":[null,{"name":"x","ph":"X"}]}',
    /not a trace that superscalar wrote/,
  ],
  [
    'a later version',
    specimen.replace('"version":1', '"version":2'),
    /version 2, and this superscalar reads version 1/,
  ],
  ['a hole in the middle', specimen.replace('"thread_name"', '\0\0'), /is damaged: .*JSON/],
  [
    'a task that does not exist',
    specimen.replace('"task":1', '"task":9'),
    /is damaged: event \d+, args\.task/,
  ],
  [
    'a worker that does not exist',
    specimen.replace(/"worker":\d/, '"worker":7'),
    /is damaged: event \d+, args\.ran\.worker/,
  ],
] as const) {
  test(`${what} is refused`, (t) => {
    t.throws(() => readTrace(saved(text)), { instanceOf: BadTrace, message });
  });
}

test('exported graphs keep names as text', (t) => {
  const run = readTrace(SPECIMEN);
  t.regex(toDot(run), /^ {2}call0 -> call1 \[label="a\\"b\.txt"/m);
  t.regex(toDot(run, 'sites'), /^ {2}site0 -> site1 \[label="a\\"b\.txt ×3"/m);
  for (const line of toDot(run)
    .split('\n')
    .filter((one) => one.includes('label=')))
    t.regex(line, /^[\w >-]+\[label="([^"\\]|\\.)*"(, \w+=[\w"#]+)*\];$/);
  t.regex(toMermaid(run), /^ {2}call0 [=-]{2}>\|"a#34;b\.txt"\| call1$/m);
  t.notRegex(toMermaid(run), /<(?!br>)/);
});

test('the command prints the explanation, writes by the ending, and refuses in two lines', async (t) => {
  const copy = saved(specimen);
  t.regex((await report(copy)).stdout, /wall time.*\n.*work.*4 calls\n.*critical path.*\n.*utilisation/);
  t.is((await report(copy, '-o', 'graph.DOT')).status, 0);
  t.is(readFileSync(join(workspace, 'graph.DOT'), 'utf8'), toDot(readTrace(copy)));
  for (const args of [['missing.json'], [copy, '-o', 'graph.png'], [copy, '-o', copy, '--format', 'dot']]) {
    const { status, stderr } = await report(...args);
    t.is(status, 1);
    t.regex(stderr, /^superscalar: error: .*\n {2}fix: .*\n$/);
  }
  t.is(readFileSync(copy, 'utf8'), specimen);
});
