import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { checkProgram } from '../../../compiler/build/build.js';
import { verdictOf } from '../../../compiler/diagnostics/findings.js';

const folder = mkdtempSync(join(tmpdir(), 'findings-'));
test.after.always(() => rmSync(folder, { recursive: true }));

const WORK = '/** @task */ function work(n: number): number { return n * n; }\n';
let count = 0;

function check(source: string) {
  const file = join(folder, `program-${count++}.mts`);
  writeFileSync(file, source);
  return checkProgram(file);
}

const isParallel = test.macro((t, source: string) => {
  const loops = check(WORK + source).findings.filter(({ kind }) => kind === 'loop');
  t.true(loops.length > 0);
  t.deepEqual(
    loops.flatMap(({ obstacle }) => obstacle?.reason ?? []),
    [],
  );
});

/** The first loop waits for the reason given, and the finding points at `cause`. */
const waits = test.macro((t, source: string, reason: RegExp, cause: string) => {
  const { obstacle } = check(WORK + source).findings.find(({ kind }) => kind === 'loop')!;
  t.regex(obstacle?.reason ?? 'parallel', reason);
  const { file, start } = obstacle!.place;
  t.is(file.text.slice(start, start + cause.length), cause);
});

test('a loop waits for a carried result only if each call needs the one before', (t) => {
  const verdictFor = (body: string) => {
    const { findings } = check(`${WORK}let x = 0, y = 1; for (let i = 0; i < 8; i++) { ${body} }`);
    return verdictOf(findings.find(({ kind }) => kind === 'loop')!);
  };
  const broken = [
    'const r = work(x + i); if (i % 4 === 3) x = r;',
    'const r = work(x); x = y; y = r;',
    'x = work(x); y = work(y);',
    'if (i % 4 === 0) x = 0; x = work(x);',
    'x = work(i < 4 ? 0 : x);',
  ];
  const whole = [
    'const r = work(x); const twice = 2 * r; x = twice + 1;',
    'const r = work(x); if (r > y) x = r;',
    'x += work(work(x));',
    'x = work(i < 4 ? -x : x);',
  ];
  for (const body of broken) t.is(verdictFor(body), 'run time', body);
  for (const body of whole) t.is(verdictFor(body), 'waits', body);
});

test('a running sum', isParallel, 'let sum = 0; for (let i = 0; i < 9; i++) sum += work(i);');
test('a continue', isParallel, 'for (let i = 0; i < 9; i++) { if (work(i) > 3) continue; console.log(i); }');
test('a throw', isParallel, 'for (let i = 0; i < 9; i++) if (work(i) > 3) throw new Error();');
test('a map', isParallel, '[1, 2].map(work);');
test('a marked exit', isParallel, '// @speculate\nfor (let i = 0; ; i++) if (work(i) > 3) break;');
test(
  'a count of results',
  isParallel,
  'const all: number[] = []; while (all.length < 9) all.push(work(all.length));',
);
test(
  'a time stamp',
  isParallel,
  'for (let i = 0; i < 9; i++) { const r = work(i); console.log(Date.now(), r); }',
);
test(
  'a result passed on within a round',
  isParallel,
  'let r; for (let i = 0; i < 9; i++) { r = work(i); work(r); }',
);
test(
  'rounds that wait round a loop that does not',
  isParallel,
  'let x = 1; while (x < 99) x = [1, 2].map((n) => work(n + x))[0];',
);
test(
  'a list that grows from the results',
  isParallel,
  'const list = [1]; while (list.length > 0) { const r = work(list.shift()!); if (r < 9) list.push(r, r + 1); }',
);
test(
  'a search that takes its moves back',
  isParallel,
  '/** @task */ function search(moves: number[]): number { let count = 1; for (let i = moves.length; i < 4; i++) { moves.push(i); count += search(moves); moves.pop(); } return count; } work(search([]));',
);

test(
  'a break',
  waits,
  'for (let i = 0; ; i++) { const r = work(i); if (r > 3) break; }',
  /goes on depends/,
  'r > 3',
);
test(
  'a return',
  waits,
  'function f() { for (const i of [1, 2]) if (work(i)) return i; } f();',
  /goes on depends/,
  'work(i)',
);
test('a condition', waits, 'let e = 0, i = 0; while (e < 9) e = work(i++);', /goes on depends/, 'e < 9');
test('a chain', waits, 'let x = 2; for (let i = 0; i < 9; i++) x = work(x) + 1;', /needs x/, 'work(x)');
test('a barrier', waits, 'for (let i = 0; i < 9; i++) {\n// @barrier\nwork(i); }', /@barrier/, 'work(i)');
test(
  'a timed round',
  waits,
  'for (let i = 0; i < 9; i++) { const t = Date.now(); work(i); console.log(Date.now() - t); }',
  /times the calls/,
  't = ',
);
test('a search', waits, '[1, 2].find((n) => work(n) > 3);', /left to find/, '[1, 2]');
test('a marked search', isParallel, '// @speculate\n[1, 2].find((n) => work(n) > 3);');
test('a random argument', isParallel, 'for (let i = 0; i < 9; i++) work(Math.random());');
test(
  'a secret argument',
  waits,
  "import { randomInt } from 'node:crypto'; for (let i = 0; i < 9; i++) work(randomInt(9));",
  /random/,
  'randomInt(9)',
);
test(
  'a child process',
  waits,
  "import { execSync } from 'node:child_process'; for (let i = 0; i < 9; i++) { work(i); execSync('true'); }",
  /starts a program/,
  'execSync(',
);
test(
  'one object that every call changes',
  waits,
  '/** @task @inout all */ function add(all: number[]) { all.push(all.length); } const xs: number[] = []; for (let i = 0; i < 9; i++) add(xs);',
  /reads and changes xs/,
  'add(xs)',
);
test(
  'a closure with state as an argument',
  waits,
  '/** @task */ function apply(f: () => number) { return f(); } let n = 0; for (let i = 0; i < 9; i++) apply(() => n++);',
  /given a function in f$/,
  'f: ()',
);
test(
  'a seeded global',
  waits,
  'let s = 1; Math.random = () => s++; /** @task */ function draw() { return Math.random(); } for (let i = 0; i < 9; i++) draw();',
  /setting that a worker cannot repeat/,
  'Math.random = ',
);

test(
  'a chain through methods',
  waits,
  `class Game { state = { turn: 0 }; move() { step(this.state); } }
  /** @task @inout state */ function step(state: { turn: number }) { state.turn = work(state.turn); if (state.turn) work(1); }
  const game = new Game(); while (game.state.turn < 9) game.move();`,
  /reads and changes game\.state/,
  'step(this.state)',
);
test(
  'a chain in a helper',
  waits,
  'let x = 2; function next() { x = work(x); } for (let i = 0; i < 9; i++) next();',
  /needs x/,
  'next();',
);
test('a chain in reduce', waits, '[1, 2].reduce((x, n) => work(x + n), 0);', /needs x/, '[1, 2]');
test(
  'a chain that @speculate would not help',
  waits,
  'let x = 2; while (x < 99) x = work(x);',
  /needs x/,
  'work(x)',
);

/** The only loop is decided at run time. */
const depends = test.macro((t, source: string, question: RegExp) => {
  const { obstacle, doubt } = check(WORK + source).findings.find(({ kind }) => kind === 'loop')!;
  t.is(obstacle?.reason, undefined);
  t.regex(doubt?.question ?? 'parallel', question);
});

test(
  'plain data leaves no doubt',
  depends,
  'for (const row of [{ n: [1] }]) console.log(work(row.n[0]));',
  /^parallel$/,
);
test(
  'an untyped value',
  depends,
  '/** @task */ function f(job: { data: any }) { return String(job.data); } for (const data of [1, 2]) f({ data });',
  /job\.data holds/,
);
test(
  'an index into results',
  depends,
  'const all = [1, 2]; for (let i = 2; i < 9; i++) all[i] = work(all[i - 2]);',
  /the call before has put in all/,
);

const LOAD =
  'async function load(url: string) { return (await fetch(url)).text(); } for (const url of process.argv) await load(url);';
test('a request', waits, `/** @task */ ${LOAD}`, /uses the network.*its turn/, 'fetch(url)');
test('an unordered request', isParallel, `/** @task @unordered */ ${LOAD}`);

test('a lone call is listed as having nothing to run beside', (t) => {
  const [{ kind, obstacle }] = check(`${WORK}work(1);`).findings;
  t.is(kind, 'call');
  t.regex(obstacle!.reason, /no other call/);
});

test('a name that generated code uses is refused', (t) => {
  t.deepEqual(
    check(`${WORK}const $ss = work(1);`).diagnostics.map(({ code }) => code),
    ['reserved-name'],
  );
});
