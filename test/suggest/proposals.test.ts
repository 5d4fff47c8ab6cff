// The profiles and the trials here are written out, so that no choice depends on the speed of the machine.
import test, { type ExecutionContext } from 'ava';
import MagicString from 'magic-string';
import { analyse } from '../../compiler/analysis/analysis.js';
import { isFn, walk } from '../../compiler/syntax.js';
import { findTags } from '../../compiler/annotations/comments.js';
import { readAnnotations } from '../../compiler/annotations/read.js';
import { functionAt } from '../../compiler/annotations/targets.js';
import { BuildInputs } from '../../compiler/build/inputs.js';
import { findEntry, loadEntry } from '../../compiler/build/load.js';
import { planChanges, textsToTry } from '../../compiler/tools/suggest/changes.js';
import { Chooser } from '../../compiler/tools/suggest/choose.js';
import { addToDocComment, anchorOf } from '../../compiler/tools/suggest/comments.js';
import { precheck } from '../../compiler/tools/suggest/precheck.js';
import { formatSuggestion } from '../../compiler/tools/suggest/report.js';
import { search } from '../../compiler/tools/suggest/search.js';
import { obstacleInTrial } from '../../compiler/tools/suggest/spread.js';
import { findSubjects } from '../../compiler/tools/suggest/subjects.js';
import type { Agreement } from '../../compiler/tools/trials/agreement.js';
import { ts } from '../../compiler/typescript.js';
import type { ProbeContext, Observed } from '../../runtime/plugins/suggest/types.js';
import { because, type Reason } from '../../runtime/shared/reasons.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

/** By the name of a function or loop: its calls and milliseconds, in a run of 1,000. */
type Calls = Record<string, { calls: number; ms: number; inside?: Calls } & Partial<Observed>>;

/** What the trials show. Unless it says otherwise, all tasks run side by side, and twice as fast. */
interface World {
  readonly inPlace?: Record<string, Reason>;
  readonly overlap?: number;
  readonly afterMs?: number;
  readonly isBusy?: boolean;
  readonly differences?: string[];
  readonly minSpeedUp?: number;
}

async function choose(t: ExecutionContext, source: string, top: Calls, world: World = {}) {
  const { inPlace = {}, overlap = 2, afterMs = 500, isBusy = false, differences = [], minSpeedUp } = world;
  const inputs = new BuildInputs();
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': source });
  const sources = loadEntry(findEntry(workspace.path('main.ts'), inputs), inputs);
  const checker = sources.program.getTypeChecker();
  const { annotations } = readAnnotations(sources.files, checker);
  const analysis = analyse(checker, sources.files, annotations);
  const subjects = findSubjects(analysis);
  const observed = subjects.map((): Observed => ({
    longestMs: 0,
    innerCalls: 0,
    followed: 0,
    chain: 1,
    carriedMs: 0,
    sizes: [],
    files: [],
  }));
  const contextsOf = (level: Calls): ProbeContext[] =>
    Object.entries(level).map(([name, { calls, ms, inside = {}, ...more }]) => {
      const { id, probed } = subjects.find((subject) => subject.name === name)!;
      Object.assign(observed[id], !probed.isLoop && { longestMs: ms / calls, followed: calls }, more);
      return { id, calls, ms, children: contextsOf(inside) };
    });
  const root = { id: -1, calls: 1, ms: 1000, children: contextsOf(top) };
  const chooser = new Chooser(analysis, subjects, { root, observed, hasAddOn: false, overheadMs: 0 });

  const agreement: Agreement = {
    verdict: differences.length > 0 ? 'differ' : 'agree',
    differences,
    unsteady: [],
    compared: { lines: 1, files: 0, requests: 0 },
    leftOut: { lines: 0, files: 0, requests: 0 },
  };
  const tried: string[] = [];
  const offer = await search({
    chooser,
    minSpeedUp,
    check: (proposals) => precheck(proposals, sources, annotations),
    attempt(proposals) {
      tried.push(proposals.map(({ subject }) => subject.name).join(' '));
      const tasks = proposals.map(({ subject: { name } }) => ({
        name,
        workerMs: inPlace[name] ? 0 : 1000,
        losses: Object.fromEntries(inPlace[name] ? [[name, { reason: inPlace[name], calls: 9 }]] : []),
      }));
      const obstacles = new Map(
        proposals.flatMap(({ subject, estimate }) => {
          const obstacle = obstacleInTrial(subject, estimate.ms, { tasks, overlap });
          return obstacle ? [[subject, obstacle] as const] : [];
        }),
      );
      const measurement = { beforeMs: 1000, afterMs, isBusy, agreement };
      return Promise.resolve({ proposals, obstacles, ...(obstacles.size < tasks.length && { measurement }) });
    },
  });
  const proposals = offer?.proposals ?? [];
  const [blocked, { topLevelMs }] = [chooser.blocked(proposals), chooser];
  return {
    tried,
    tasks: proposals.map(({ subject }) => subject.name),
    blocked: Object.fromEntries(blocked.map(({ subject, obstacle }) => [subject.name, obstacle.reason])),
    text: planChanges(proposals)[0]?.after,
    triedText: [...textsToTry(proposals).values()][0],
    report: formatSuggestion({
      runMs: 1000,
      topLevelMs,
      workers: 2,
      hasTasks: false,
      offer,
      blocked,
    }),
  };
}

const PAGES = `const render = (name: string) => name.repeat(99);
const sizes: number[] = [];
pages: for (const name of process.argv) {
  if (name === '') continue pages;
  for (let part = 0; part < 9; part++) sizes.push(render(name + part).length);
}`;
const pages: Calls = {
  'loop@3': {
    calls: 40,
    ms: 950,
    inside: { 'loop@5': { calls: 360, ms: 949, inside: { render: { calls: 360, ms: 940 } } } },
  },
};

test('takes the outermost loop, and nothing inside it', async (t) => {
  const { tried, blocked, text, triedText, report } = await choose(t, PAGES, pages);
  t.deepEqual([tried, blocked], [['loop@3'], {}]);
  t.is(text, PAGES.replace('pages:', '// @task\npages:'));
  t.is(triedText, PAGES.replace('pages:', '/* @task */ pages:'));
  t.regex(
    report,
    /loop@3: make it a task\n {2}95% of the run, 40 rounds of 24 ms\n\nSpeed-up: 2\.00 .*\nThe outputs agree/,
  );
});

test('marks the statement of a map or a forEach, and any other callback itself', async (t) => {
  const tagged = async (line: string, name: string) => {
    const head = 'const names = process.argv;\n';
    const { text } = await choose(t, head + line, { [name]: { calls: 40, ms: 950 } });
    return text.slice(head.length);
  };
  const work = '(name) => name.repeat(99).length';
  for (const line of [`names.forEach(${work});`, `const sum = names.map(${work}).reduce((a, b) => a + b);`])
    t.is(await tagged(line, 'statement@2'), `// @task\n${line}`);
  t.is(
    await tagged(`console.log(names.map(${work}));`, 'anonymous'),
    `console.log(names.map(/** @task */ ${work}));`,
  );
});

test('goes inwards when a trial leaves the work on the main thread', async (t) => {
  const inPlace = { 'loop@3': because('input', 'a socket') };
  const { tried, tasks } = await choose(t, PAGES, pages, { inPlace });
  t.deepEqual([tried, tasks], [['loop@3', 'loop@5'], ['loop@5']]);
});

const vain: Record<string, [World, RegExp, trials: number]> = {
  'the calls run in place': [
    {
      inPlace: Object.fromEntries(
        ['loop@3', 'loop@5', 'render'].map((name) => [name, because('input', 'a socket')]),
      ),
    },
    /on the main thread: it is given a socket/,
    3,
  ],
  'the calls run one after another': [{ overlap: 1 }, /each call waited/, 3],
  'the run is no faster': [{ afterMs: 980 }, /speed-up was 1\.02, which is under 1\.1/, 3],
  'a busy machine shows a great loss': [{ afterMs: 4000, isBusy: true }, /speed-up was 0\.25/, 3],
  'the gain is less than was asked for': [{ isBusy: true, minSpeedUp: 3 }, /under 3/, 3],
  'the outputs differ': [{ differences: ['stdout, line 2'], minSpeedUp: 0 }, /another result .*line 2/, 1],
};

for (const [name, [world, reason, trials]] of Object.entries(vain)) {
  test(`offers nothing, and says why, if ${name}`, async (t) => {
    const { tasks, tried, blocked } = await choose(t, PAGES, pages, world);
    t.deepEqual([tasks, tried.length], [[], trials]);
    t.regex(blocked['loop@3'], reason);
  });
}

test('offers what spreads on a machine with no core to spare, and says so', async (t) => {
  const { tasks, report } = await choose(t, PAGES, pages, { afterMs: 1100, isBusy: true });
  t.deepEqual(tasks, ['loop@3']);
  t.regex(report, /Speed-up: 0\.91 .*\nThis machine has no core to spare/);
});

test('tries again without a lesser tag that did nothing, or may have lost the gain', async (t) => {
  const source =
    'for (const a of process.argv) console.log(a.repeat(9));\nfor (const b of process.argv) console.log(b.repeat(9));';
  const loops = { 'loop@1': { calls: 20, ms: 700 }, 'loop@2': { calls: 20, ms: 250 } };
  const { tried, tasks, blocked } = await choose(t, source, loops, {
    inPlace: { 'loop@2': because('result', 'a function') },
  });
  t.deepEqual([tried, tasks], [['loop@1 loop@2', 'loop@1'], ['loop@1']]);
  t.regex(blocked['loop@2'], /gives back a function/);
  t.deepEqual((await choose(t, source, loops, { afterMs: 1000 })).tried, ['loop@1 loop@2', 'loop@1']);
});

const SWEEPS = `function row(from: Float64Array, to: Float64Array) { to[0] = from.indexOf(1); }
let [a, b] = [new Float64Array(10), new Float64Array(10)];
for (let t = 0; t < 50; t++) {
  for (let i = 0; i < 10; i++) row(a, b.subarray(i, i + t));
  [a, b] = [b, a];
}`;
const sweeps: Calls = {
  'loop@3': {
    calls: 50,
    ms: 950,
    carriedMs: 900,
    inside: { 'loop@4': { calls: 500, ms: 945, inside: { row: { calls: 500, ms: 940, chain: 50 } } } },
  },
};

test('passes over a loop that carries a chain, for the function that is given the parts', async (t) => {
  const { tried, text } = await choose(t, SWEEPS, sweeps);
  t.deepEqual([tried, text], [['row'], `/** @task */\n${SWEEPS}`]);
});

test('passes over a loop of steps that do not use their number', async (t) => {
  const source = `let [a, b] = [new Float64Array(99), new Float64Array(99)];
for (let step = 0; step < 50; step++) {
  for (let i = 0; i < 99; i++) b[i] = a.indexOf(i);
  [a, b] = [b, a];
}`;
  const { tried } = await choose(t, source, {
    'loop@2': { calls: 50, ms: 950, inside: { 'loop@3': { calls: 4950, ms: 940 } } },
  });
  t.deepEqual(tried, ['loop@3']);
});

test('keeps the tasks that the program has', async (t) => {
  const ofFunction = await choose(t, SWEEPS.replace('function', '/* @task */ function'), sweeps);
  const ofLoop = await choose(t, PAGES.replace('for (let', '/* @task */ for (let'), pages);
  t.deepEqual([ofFunction.tried, ofFunction.blocked, ofLoop.tried, ofLoop.blocked], [[], {}, [], {}]);
});

test('takes a recursive function that is called once, and not its loop', async (t) => {
  const source = `function count(depth: number): number {
  let total = 1;
  for (let i = 0; i < depth; i++) total += count(i);
  return total;
}
console.log(count(30));`;
  const inside = { 'loop@3': { calls: 30, ms: 950, innerCalls: 1e6 } };
  const { tried, report } = await choose(t, source, {
    count: { calls: 1, ms: 950, innerCalls: 1e6, inside },
  });
  t.deepEqual(tried, ['count']);
  t.regex(report, /calls that it makes of itself/);
});

test('prefers two functions to the kernel that they share', async (t) => {
  const source = `function kernel(n: number) { return String(n); }
function left(n: number) { return kernel(n); }
function right(n: number) { return kernel(-n); }
for (let i = 0; i < 40; i++) console.log(left(i), right(i));`;
  const caller = { calls: 40, ms: 450, inside: { kernel: { calls: 400, ms: 400 } } };
  t.deepEqual((await choose(t, source, { left: caller, right: caller })).tasks, ['left', 'right']);
});

const SCORE = 'function score(n: number) { return String(n).length; }\n';

test('marks a loop that ends on a result', async (t) => {
  const source = `${SCORE}for (let n = 0; n < 99; n++) {\n  if (score(n) > 50) break;\n}`;
  const score = { calls: 52, ms: 900 };
  t.is(
    (await choose(t, source, { score })).text,
    `/** @task */\n${source.replace('for', '// @speculate\nfor')}`,
  );
  const { text } = await choose(t, source, { 'loop@2': { calls: 52, ms: 901, inside: { score } } });
  t.is(text, source.replace('for', '// @task @speculate\nfor'));
});

test('marks a search', async (t) => {
  const source = `${SCORE}const found = [1, 2, 3].find((n) => score(n) > 50);`;
  const { text } = await choose(t, source, { score: { calls: 52, ms: 900 } });
  t.is(text, `/** @task */\n${source.replace('const', '// @speculate\nconst')}`);
});

test("adds a small function that works on a task's arrays in the same loop", async (t) => {
  const source = `function seed(part: Float64Array) { part.fill(1); }
function grow(part: Float64Array) { part[1] += part.indexOf(1); }
function label(n: number) { return String(n); }
const parts = [new Float64Array(2), new Float64Array(2)];
for (let i = 0; i < parts.length; i++) { seed(parts[i]); grow(parts[i]); console.log(label(i)); }`;
  const sizes = [{ bytes: 16, items: 1 }];
  const inside = {
    seed: { calls: 20, ms: 0.1, sizes },
    grow: { calls: 20, ms: 900, sizes },
    label: { calls: 20, ms: 0.1 },
  };
  t.deepEqual((await choose(t, source, { 'loop@5': { calls: 20, ms: 901, inside } })).tasks, [
    'grow',
    'seed',
  ]);
});

test('a function that is given a stateless function can be a task', async (t) => {
  const source = `function apply(f: (n: number) => number) { return f(1); }
for (let i = 0; i < 9; i++) apply((n) => n * i);`;
  const { tasks } = await choose(t, source, {
    apply: { calls: 9, ms: 900, stuck: { name: 'f', what: 'a function' } },
  });
  t.deepEqual(tasks, ['apply']);
});

test('says what blocks each hot function and loop, without a trial', async (t) => {
  const source = `let total = 0;
function count(n: number) { return String(total = total * n + 1); }
function next(n: number) { return String(n).length; }
function apply(f: (n: number) => number) { return f(1); }
function tiny(n: number) { return String(n); }
function bulky(list: number[]) { return list.at(0); }
function once() { return Date.now(); }
function* numbers() { yield 1; }
let x = once();
for (let i = 0; i < 9; i++) count(i);
for (let i = 0; i < 9; i++) x = next(x);
for (let i = 0; i < 9; i++) { apply((n) => (total += n)); tiny(i); bulky([i]); numbers(); }
for (let i = 0; i < 1e8; i++) total += i;`;
  const hot = { calls: 9, ms: 120 };
  const { tried, blocked, report } = await choose(t, source, {
    count: hot,
    next: hot,
    apply: hot,
    numbers: hot,
    tiny: { calls: 1e6, ms: 120 },
    bulky: { ...hot, sizes: [{ bytes: 0, items: 200_000 }] },
    once: { ...hot, calls: 1 },
    'loop@13': { calls: 1e8, ms: 120 },
  });
  t.deepEqual(tried, []);
  t.regex(blocked.count, /total/);
  t.regex(blocked.next, /each call needs x/);
  t.regex(blocked.apply, /f holds a function|a function in f/);
  t.regex(blocked.numbers, /a generator cannot be a task/);
  t.regex(blocked.tiny, /a call is too short/);
  t.regex(blocked.bulky, /sending its arguments/);
  t.regex(blocked.once, /only once/);
  t.regex(blocked['loop@13'], /a round is too short/);
  t.regex(report, /main\.ts:5:10: tiny: blocked\n {2}12% of the run, 1,000,000 calls of under 1 µs/);
});

test('says when the time is outside all functions and loops', async (t) => {
  t.regex((await choose(t, 'JSON.parse("1");', {})).report, /100% of the run is outside/);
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
