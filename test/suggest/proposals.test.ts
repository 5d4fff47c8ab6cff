// The profiles here are written out, so that no choice depends on the speed of the machine.
import test, { type ExecutionContext } from 'ava';
import MagicString from 'magic-string';
import { ts } from 'ts-morph';
import { analyse } from '../../compiler/analysis/analysis.js';
import { isFn, walk } from '../../compiler/syntax.js';
import { findTags } from '../../compiler/annotations/comments.js';
import { readAnnotations } from '../../compiler/annotations/read.js';
import { functionAt } from '../../compiler/annotations/targets.js';
import { BuildInputs } from '../../compiler/build/inputs.js';
import { findEntry, loadEntry } from '../../compiler/build/load.js';
import { planChanges } from '../../compiler/tools/suggest/changes.js';
import { Chooser } from '../../compiler/tools/suggest/choose.js';
import { addToDocComment, anchorOf } from '../../compiler/tools/suggest/comments.js';
import { formatChoice } from '../../compiler/tools/suggest/report.js';
import { findSubjects } from '../../compiler/tools/suggest/subjects.js';
import type { ProbeContext, Observed } from '../../runtime/plugins/suggest/types.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

/** By function name: its calls and milliseconds, in a run of 1,000. */
type Calls = Record<string, { calls: number; ms: number; inside?: Calls } & Partial<Observed>>;

function choose(t: ExecutionContext, source: string, top: Calls) {
  const inputs = new BuildInputs();
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': source });
  const sources = loadEntry(findEntry(workspace.path('main.ts'), inputs), inputs);
  const checker = sources.program.getTypeChecker();
  const analysis = analyse(checker, sources.files, readAnnotations(sources.files, checker).annotations);
  const subjects = findSubjects(analysis);
  const functions = subjects.map((): Observed => ({
    longestMs: 0,
    followed: 0,
    chain: 1,
    sizes: [],
    files: [],
  }));
  const contextsOf = (level: Calls): ProbeContext[] =>
    Object.entries(level).map(([name, { calls, ms, inside = {}, ...observed }]) => {
      const { id } = subjects.find((subject) => (subject.name ?? 'anonymous') === name)!;
      Object.assign(functions[id], { longestMs: ms / calls, followed: calls }, observed);
      return { id, calls, ms, children: contextsOf(inside) };
    });
  const root = { id: -1, calls: 1, ms: 1000, children: contextsOf(top) };
  const choice = new Chooser(sources, analysis, subjects, { root, functions }).choose();
  return {
    tasks: choice.proposals.map(({ subject }) => subject.name),
    blocked: Object.fromEntries(
      choice.blocked.map(({ subject, obstacle }) => [subject.name, obstacle.reason]),
    ),
    text: planChanges(choice.proposals)[0]?.after,
    report: formatChoice(choice),
  };
}

const NESTED = `
function cell(n: number) { return n * n; }
function row(from: Float64Array, to: Float64Array) { to[0] = cell(from[0]); }
function sweep(from: Float64Array, to: Float64Array) {
  for (let i = 0; i < 10; i++) row(from, to.subarray(i, i + 1));
}
let [a, b] = [new Float64Array(10), new Float64Array(10)];
for (let t = 0; t < 50; t++) { sweep(a, b); [a, b] = [b, a]; }
`;
const rows: Calls = { row: { calls: 500, ms: 940, inside: { cell: { calls: 1e6, ms: 900 } } } };

test('takes the outermost function that has calls enough, and nothing inside it', (t) => {
  const { tasks, blocked } = choose(t, NESTED, { sweep: { calls: 50, ms: 950, inside: rows } });
  t.deepEqual([tasks, blocked], [['sweep'], {}]);
});

test('goes a level down when the outer calls were seen to form a chain', (t) => {
  const { tasks, text } = choose(t, NESTED, {
    sweep: { calls: 50, ms: 950, chain: 50, link: 'from', inside: rows },
  });
  t.deepEqual(tasks, ['row']);
  t.true(text.includes('/**\n * @task\n * @in from\n * @inout to\n */\nfunction row'));
});

test('keeps the tasks that the program has', (t) => {
  const source = NESTED.replace('function row', '// @task\nfunction row');
  const { tasks, blocked } = choose(t, source, { sweep: { calls: 50, ms: 950, inside: rows } });
  t.deepEqual([tasks, blocked], [[], {}]);
});

test('prefers a named function to the callback that calls it', (t) => {
  const source = 'const work = (n: number) => n;\nconsole.log([1, 2, 3].map((n) => work(n)));';
  const { text } = choose(t, source, {
    anonymous: { calls: 30, ms: 901, inside: { work: { calls: 30, ms: 900 } } },
  });
  t.is(text, `/** @task */\n${source}`);
});

test('prefers two functions to the kernel that they share', (t) => {
  const source = `function kernel(n: number) { return n; }
function left(n: number) { return kernel(n); }
function right(n: number) { return kernel(-n); }
for (let i = 0; i < 40; i++) console.log(left(i), right(i));`;
  const caller = { calls: 40, ms: 450, inside: { kernel: { calls: 400, ms: 400 } } };
  t.deepEqual(choose(t, source, { left: caller, right: caller }).tasks, ['left', 'right']);
});

test('marks a loop that ends on a result', (t) => {
  const source = `function score(n: number) { return n; }
for (let n = 0; n < 99; n++) {
  if (score(n) > 50) break;
}`;
  const { text } = choose(t, source, { score: { calls: 52, ms: 900 } });
  t.is(text, `/** @task */\n${source.replace('for', '// @speculate\nfor')}`);
});

test("adds a small function that works on a task's arrays in the same loop", (t) => {
  const source = `function seed(part: Float64Array) { part[0] = 1; }
function grow(part: Float64Array) { part[1] += part[0]; }
function label(n: number) { return String(n); }
const parts = [new Float64Array(2), new Float64Array(2)];
for (let i = 0; i < parts.length; i++) { seed(parts[i]); grow(parts[i]); console.log(label(i)); }`;
  const { tasks } = choose(t, source, {
    seed: { calls: 20, ms: 0.1 },
    grow: { calls: 20, ms: 900 },
    label: { calls: 20, ms: 0.1 },
  });
  t.deepEqual(tasks, ['grow', 'seed']);
});

test('a function that is given a stateless function can be a task', (t) => {
  const source = `function apply(f: (n: number) => number) { return f(1); }
for (let i = 0; i < 9; i++) apply((n) => n * i);`;
  const { tasks } = choose(t, source, {
    apply: { calls: 9, ms: 900, stuck: { name: 'f', what: 'a function' } },
  });
  t.deepEqual(tasks, ['apply']);
});

test('says what blocks each hot function', (t) => {
  const source = `let total = 0;
function count(n: number) { total += n; }
function next(n: number) { return n + 1; }
function apply(f: (n: number) => number) { return f(1); }
function tiny(n: number) { return n; }
function bulky(list: number[]) { return list[0]; }
function once() { return 1; }
function* numbers() { yield 1; }
async function post(n: number) { await fetch(String(n)); }
let x = once();
for (let i = 0; i < 9; i++) count(i);
for (let i = 0; i < 9; i++) x = next(x);
for (let i = 0; i < 9; i++) { apply((n) => (total += n)); tiny(i); bulky([i]); numbers(); await post(i); }`;
  const hot = { calls: 9, ms: 120 };
  const { tasks, blocked, report } = choose(t, source, {
    count: hot,
    next: hot,
    apply: hot,
    numbers: hot,
    post: hot,
    tiny: { calls: 1e6, ms: 120 },
    bulky: { ...hot, sizes: [{ bytes: 0, items: 200_000 }] },
    once: { ...hot, calls: 1 },
  });
  t.deepEqual(tasks, []);
  t.regex(blocked.count, /reads and changes total/);
  t.regex(blocked.next, /each call needs x/);
  t.regex(blocked.apply, /f holds a function/);
  t.regex(blocked.numbers, /a generator cannot be a task/);
  t.regex(blocked.post, /uses the network/);
  t.regex(blocked.tiny, /too short/);
  t.regex(blocked.bulky, /sending its arguments/);
  t.regex(blocked.once, /only once/);
  t.regex(report, /main\.ts:5:10: tiny: blocked\n {2}12% of the run, 1,000,000 calls of under 1 µs/);
});

test('says when the time is outside all functions', (t) => {
  t.regex(choose(t, 'for (let i = 0; i < 9; i++);', {}).report, /100% of the run is outside/);
});

const parse = (text: string) => ts.createSourceFile('main.ts', text, ts.ScriptTarget.Latest, true);

const TAGS = ' * @task\n * @in a\n */\n';
const F = 'function f(a) {}';

const cases: Record<string, [before: string, after: string]> = {
  'no comment': [`export ${F}`, `/**\n${TAGS}export ${F}`],
  'a shebang': [`#!/usr/bin/env node\n${F}`, `#!/usr/bin/env node\n/**\n${TAGS}${F}`],
  'a doc comment of one line': [`/** Adds. */\n${F}`, `/**\n * Adds.\n${TAGS}${F}`],
  'a longer one': [`/**\n * @param a Any.\n */\n${F}`, `/**\n * @param a Any.\n${TAGS}${F}`],
  'one that ends on its last line': [`/** Adds\n * up. */\n${F}`, `/** Adds\n * up.\n${TAGS}${F}`],
  "the file's own comment": [`/** File. */\n\n${F}`, `/** File. */\n\n/**\n${TAGS}${F}`],
  'a line comment': [`// Adds.\n${F}`, `// Adds.\n/**\n${TAGS}${F}`],
  'a comment about the next line': [`// @ts-ignore\n${F}`, `/**\n${TAGS}// @ts-ignore\n${F}`],
  'a constant': ['const f = (a) => a;', `/**\n${TAGS}const f = (a) => a;`],
  'an assignment': ['exports.f = (a) => a;', `/**\n${TAGS}exports.f = (a) => a;`],
  'a callback': ['xs.map((a) => a);', 'xs.map(/** @task @in a */ (a) => a);'],
  'tabs and CRLF': [
    'class C {\r\n\t/** Adds. */\r\n\tstatic f(a) {}\r\n}',
    'class C {\r\n\t/**\r\n\t * Adds.\r\n\t * @task\r\n\t * @in a\r\n\t */\r\n\tstatic f(a) {}\r\n}',
  ],
};

for (const [name, [before, after]] of Object.entries(cases)) {
  test(`adds tags with ${name}`, (t) => {
    const edits = new MagicString(before);
    walk(parse(before), (node) => {
      if (isFn(node)) addToDocComment(edits, anchorOf(node)!, ['@task', '@in a']);
    });
    t.is(edits.toString(), after);
    const [{ token, tags }] = findTags(parse(after));
    t.truthy(functionAt(token));
    t.deepEqual(
      tags.map((tag) => tag.name),
      ['task', 'in'],
    );
  });
}
