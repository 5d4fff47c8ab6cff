import test, { type ExecutionContext } from 'ava';
import { ts } from 'ts-morph';
import { readAnnotations } from '../../../compiler/annotations/read.js';
import type { TaskAnnotation } from '../../../compiler/annotations/types.js';
import { BuildInputs } from '../../../compiler/build/inputs.js';
import { findEntry, loadEntry } from '../../../compiler/build/load.js';
import { Workspace } from '../workspace.js';

function read(t: ExecutionContext, source: string, others: Record<string, string> = {}) {
  const inputs = new BuildInputs();
  const entry = findEntry(new Workspace(t, { 'main.ts': source, ...others }).path('main.ts'), inputs);
  const { program, files } = loadEntry(entry, inputs);
  const { annotations, diagnostics } = readAnnotations(files, program.getTypeChecker());
  const problems = diagnostics.map(
    ({ severity, code, place }) => `${severity} ${code} ${place.file.text.slice(place.start, place.end)}`,
  );
  return { ...annotations, diagnostics, problems, summaries: annotations.tasks.map(summarise) };
}

function summarise({ name, memory, files }: TaskAnnotation): string {
  const tags = [
    ...memory.map((tag) => `${tag.direction} ${tag.name}`),
    ...files.map((tag) => `${tag.direction} {${tag.kind}} ${tag.text}`),
  ];
  return [name, ...tags].join('; ');
}

const COMMENT_STYLES = `#!/usr/bin/env node
// @TASK
// @Out file
function a(file: string) {}
const x = 1; /* @task @INOUT cells */ const b = function (cells: number[]) {};
/** @task */
/** @in left,
 *      right the two halves */
// eslint-disable-next-line
const c = (left: object, right: object) => {};
/**
 * Writes to garden@out.example, as \`@out\` and "an @inout" would. It's a @Task
 * @param file - the file's name
 * @in file the plant, which stays as it is
 * @returns nothing
 * @example
 * // @task
 */
function d(file: string, plant: object) {}
// /** @task */
// function removed() {}
function plain() { return ['// @task', \`/* @task */\${x}\`, /@task/]; }
/** Install @task/core first. */
function alsoPlain() {}
/**@task @in first second*/
function e(first: string, second: object) {}
`;

for (const [ending, newline] of Object.entries({ LF: '\n', CRLF: '\r\n' })) {
  test(`tags count in every style of comment, and nowhere else (${ending})`, (t) => {
    const { summaries, problems } = read(t, COMMENT_STYLES.replaceAll('\n', newline));
    t.deepEqual(problems, []);
    t.deepEqual(summaries, [
      'a; out {path} file',
      'b; inout cells',
      'c; in left; in right',
      'd; in {path} file',
      'e; in second; in {path} first',
    ]);
  });
}

test('every kind of function can be a task', (t) => {
  const { summaries, tasks, problems } = read(
    t,
    `/** @task */ function twice(x: number): number;
    /** @in x */ function twice(x: object): object;
    function twice(x: any) { return x; }
    /** @task */ export default async function () {}
    /** @task */ export const wrapped = (() => 1) satisfies () => number;
    export /** @task */ function late() {
      /** @task */ function nested() {}
    }
    class A {
      /** @task @inout this */ method() {}
      /** @task */ static #hidden() {}
      /** @task @in this */ arrow = () => 1;
      @decorated /** @task */ other() {}
    }
    const object = { /** @task */ short() {}, /** @task */ 'a key': function () {} };`,
  );
  t.deepEqual(problems, []);
  t.deepEqual(summaries, [
    'twice; in x',
    'default',
    'wrapped',
    'late',
    'nested',
    'method; inout this',
    '#hidden',
    'arrow; in this',
    'other',
    'short',
    'a key',
  ]);
  t.true(tasks.every(({ node }) => node.body));
});

test('the type of a name decides whether it is a path or memory', (t) => {
  const { summaries, problems } = read(
    t,
    `type Path = string & { brand: 1 };
    /** @task @in a, b, c, d, e, f */
    function types<T extends string>(a: string | undefined, b: Path, c: T, d: Uint8Array, e: any, f?: 'x' | 'y') {}
    /** @task @in {file} parts @in {VALUE} lines, title @out {dir} site */
    function kinds(parts: string[], lines: readonly string[], title: string, site: string) {}
    /** @task @in source @out rest, rows */
    function destructured({ from: source, ...rest }: { from: string; n: number }, [rows]: number[][]) {}
    /** @task @in a, b @out a, b */
    function both(a: string, b: number[]) {}`,
  );
  t.deepEqual(problems, []);
  t.deepEqual(summaries, [
    'types; in d; in e; in {path} a; in {path} b; in {path} c; in {path} f',
    'kinds; in lines; in title; in {file} parts; out {dir} site',
    'destructured; out rest; out rows; in {path} source',
    'both; inout b; inout {path} a',
  ]);
});

test('path expressions end where their description starts', (t) => {
  const { summaries, tasks, problems } = read(
    t,
    `import { join } from 'node:path';
    const base = 'data';
    /**
     * @task
     * @in {file} job.source in the job's folder, join(base, name) - not this
     * @in {file} join(base, name), name + '.txt' - the text
     * @out {file} \`out/\${name.replace(' ', '-')} @in.html\`, 'a, b.csv'.
     * @inout job.log
     */
    function render(job: { source: string; log?: string }, name: string) {}`,
  );
  t.deepEqual(problems, []);
  t.deepEqual(summaries[0].split('; ').slice(1), [
    'in {file} job.source',
    'in {file} join(base, name)',
    "in {file} name + '.txt'",
    "out {file} `out/${name.replace(' ', '-')} @in.html`",
    "out {file} 'a, b.csv'",
    'inout {path} job.log',
  ]);
  t.deepEqual(
    tasks[0].files[1].symbols.map(({ name }) => name),
    ['join', 'base', 'name'],
  );
});

test('outer variables may be imported, or belong to a module that the task only calls', (t) => {
  const { tasks, problems } = read(
    t,
    `import { table as renamed, fib } from './fib.js';
    /** @task @in renamed @local memo */
    function work() { const memo = 0; return fib(); }`,
    { 'fib.ts': 'const memo = new Map(); export const table = [1]; export function fib() {}' },
  );
  t.deepEqual(problems, []);
  const homes = tasks[0].memory.map(({ symbol }) => symbol!.valueDeclaration!.getText());
  t.deepEqual(homes, ['table = [1]', 'memo = new Map()']);
});

test('scheduling tags', (t) => {
  const { tasks, problems } = read(
    t,
    `/**
     * @task @retries 2 @timeout 1.5 min @limit 3 at most
     * @cost n ** 3 / Math.max(1e9, n) - a rough guess
     * @requires host.memoryGb >= n / 1e6 &&
     *   host.tags.some((tag) => tag === 'blast')
     */
    function work(n: number) {}`,
  );
  t.deepEqual(problems, []);
  t.like(tasks[0], { retries: 2, timeoutMs: 90_000, limit: 3, cost: { text: 'n ** 3 / Math.max(1e9, n)' } });
  t.regex(tasks[0].requires!.text, /^host.memoryGb >= n \/ 1e6 &&\s+host.tags.some\(.*'blast'\)$/);
});

test('loops and statements take their tags', (t) => {
  const { speculated, barriers, problems } = read(
    t,
    `// @speculate
    outer: for (;;) { /* @Speculate @barrier */ do {} while (0); }
    // @barrier
    console.log(1);`,
  );
  t.deepEqual(problems, []);
  t.deepEqual(
    [...speculated].map(({ kind }) => kind),
    [ts.SyntaxKind.ForStatement, ts.SyntaxKind.DoStatement],
  );
  t.deepEqual(
    [...barriers].map((statement) => statement.getText()),
    ['do {} while (0);', 'console.log(1);'],
  );
});

const PARAMETERS =
  'function f(file: string, list: string[], n: number, job: { source: string; rows: number[] }) {}';

for (const [source, ...expected] of [
  ['/** @task */ const n = 1;', 'error stray-tag @task'],
  ['/** @task */ declare function f(): void;', 'error stray-tag @task'],
  ['function f() { work(); // @barrier\n}', 'error stray-tag @barrier'],
  ['// @speculate\n[].forEach(() => {});', 'error stray-tag @speculate'],
  ['let n;\n// @task', 'error stray-tag @task'],
  ['// See the @task below.\nlet n;', 'warning tag-in-prose @task'],
  ['/** @task */ function* f() {}', 'error cannot-be-task @task'],
  ['class A { /** @task */ get x() { return 1; } }', 'error cannot-be-task @task'],
  ['class A { /** @task */ constructor() {} }', 'error cannot-be-task @task'],
  ['/** @task @in this */ const f = () => 1;', 'error unknown-name this'],
  [`/** @tasks @input file @const */ ${PARAMETERS}`, 'warning near-miss @tasks', 'warning near-miss @input'],
  [`/** @in file @requires fs */ ${PARAMETERS}`, 'warning tag-without-task @in'],
  [`/** @task @in */ ${PARAMETERS}`, 'error empty-tag @in'],
  [`/** @task @in fiel, process */ ${PARAMETERS}`, 'error unknown-name fiel', 'error unknown-name process'],
  [`/** @task @in list */ ${PARAMETERS}`, 'error ambiguous-list list'],
  [`/** @task @in {path} file */ ${PARAMETERS}`, 'error unknown-kind {path}'],
  [`/** @task @in file {value} */ ${PARAMETERS}`, 'error misplaced-kind {value}'],
  [`/** @task @in {file} n */ ${PARAMETERS}`, 'error not-a-path n'],
  [`/** @task @in {file} job.sorce */ ${PARAMETERS}`, 'error unknown-name sorce'],
  [`/** @task @inout job.rows */ ${PARAMETERS}`, 'error not-a-variable job.rows'],
  [`/** @task @out {file} results.csv */ ${PARAMETERS}`, 'error unknown-name results'],
  [`/** @task @in {file} file);f(0 */ ${PARAMETERS}`, 'error bad-expression file);f(0'],
  [`/** @task @cost (n = 1) */ ${PARAMETERS}`, 'error bad-expression (n = 1)'],
  [`/** @task @cost n * size */ ${PARAMETERS}`, 'error unknown-name size'],
  [`/** @task @local job */ ${PARAMETERS}`, 'error local-not-outer job'],
  [`let m = {}; /** @task @local m @in m */ ${PARAMETERS}`, 'error local-and-shared m'],
  [`/** @task @timeout 30 @limit 0 */ ${PARAMETERS}`, 'error bad-amount @timeout', 'error bad-amount @limit'],
  [
    `/** @task @retries 1.5 @retries 1 */ ${PARAMETERS}`,
    'error bad-amount @retries',
    'error repeated-tag @retries',
  ],
]) {
  test(`reports ${JSON.stringify(source.replace(PARAMETERS, 'f'))}`, (t) => {
    t.deepEqual(read(t, source).problems, expected);
  });
}

test('a misspelt name gets a suggestion', (t) => {
  t.is(read(t, `/** @task @in fiel */ ${PARAMETERS}`).diagnostics[0].fix, 'Did you mean file?');
});
