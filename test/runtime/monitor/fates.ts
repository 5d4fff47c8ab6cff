// What a trace says of calls that fail, that have inner calls, and that are under way when the program is ended.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { CallGraph } from '../../../runtime/plugins/monitor/graph.js';
import { busyTimes, measureRun } from '../../../runtime/plugins/monitor/measure.js';
import { argumentsOf, madeCalls, placeOfCall, type TracedRun } from '../../../runtime/plugins/monitor/run.js';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { Service } from '../../../scripts/harness/cluster.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build, traced } from './programs.js';

function titleOf({ header }: TracedRun, call: TracedRun['calls'][number]): string {
  return `${header.outline.tasks[call.task].name}(${argumentsOf(call)})`;
}

const failing = build(
  'failing',
  `function parse(text: string) {
    return JSON.parse(text);
  }
  /** @task */ function load(text: string) {
    for (let line = 0; line < 2000; line++) console.log('line', line);
    try { return parse(text); } catch (cause) { throw new Error('bad input', { cause }); }
  }
  /** @task */ function plain(text: string) { return parse(text).x.y; }
  /** @task */ async function late(n: number) {
    await fs.promises.stat('.');
    console.log('late', n);
    if (n === 1) throw new RangeError('too late');
    return n === 2 ? fs.promises.readFile('missing') : n;
  }
  /** @task */ function outer(text: string) { return [plain('{"x":{}}'), plain(text)]; }
  async function main() {
    try { load('{'); } catch {}
    try { plain('{}'); } catch (error: any) { console.log(error.name); }
    for (const n of [0, 1, 2]) await late(n).catch(() => {});
    try { outer('[]'); } catch ({ name }: any) { console.log(name); }
    await new Promise((resolve) => setTimeout(resolve));
    plain('null');
  }
  void main();`,
);

for (const workers of ['0', '2']) {
  test.serial(
    `on ${workers} workers, a failure has its error, its cause, its line and the end of its output`,
    async (t) => {
      const { run, status, stdout } = await traced(failing, { SUPERSCALAR_WORKERS: workers });
      t.is(status, 1);
      t.true(stdout.endsWith('line 1999\nTypeError\nlate 0\nlate 1\nlate 2\nTypeError\n'));
      const calls = new Map(madeCalls(run).map((call) => [titleOf(run, call), call]));
      const loaded = calls.get('load("{")')!;
      t.like(loaded, {
        state: 'threw',
        visit: { error: 'Error: bad input', thrownAt: { file: 'program.ts', line: 6 } },
      });
      t.regex(loaded.visit.causes!.join(), /^SyntaxError: /);
      t.regex(loaded.visit.output!, /^….*\nline 1998\nline 1999\n$/s);
      t.regex(new Map(loaded.visit.thrownAt!.lines).get(6)!, /throw new Error\('bad input'/);
      for (const title of ['plain("{}")', 'plain("null")']) {
        t.like(calls.get(title), { state: 'threw', visit: { thrownAt: { line: 8 } } });
        t.regex(calls.get(title)!.visit.error!, /^TypeError: Cannot read properties/);
      }
      t.like(calls.get('late(0)'), { state: 'returned', visit: { result: '0' } });
      t.like(calls.get('late(1)'), {
        state: 'threw',
        visit: { error: 'RangeError: too late', output: 'late 1\n', thrownAt: { line: 12 } },
      });
      t.regex(calls.get('late(2)')!.visit.error!, /ENOENT/);
      t.is(calls.get('outer("[]")')!.state, 'threw');
    },
  );
}

test("watching changes neither an error's stack nor a rejection that nobody handles", async (t) => {
  const program = build(
    'untouched',
    `/** @task */ function fail() { throw new Error('first'); }
    /** @task */ async function reject() { return Promise.reject(new Error('unhandled')); }
    /** @task */ function each(visit: () => number) { return visit() + 1; }
    /** @task */ function one() { return 1; }
    const table: any = globalThis;
    table['on' + 'e'] = () => one();
    console.log(each(table.one));
    try { fail(); } catch (error: any) { error.message = 'changed'; console.log(error.stack.split('\\n')[0]); }
    process.on('unhandledRejection', (error: any) => console.log(error.message));
    void reject();`,
  );
  const env = { SUPERSCALAR_WORKERS: '0' };
  const { stdout } = await runNode([program.main], { cwd: program.cwd, env });
  const watched = await traced(program, env);
  t.regex(stdout, /^2\nError: \w+\nunhandled\n$/);
  t.is(watched.stdout, stdout);
  const states = madeCalls(watched.run).map((call) => `${titleOf(watched.run, call)} ${call.state}`);
  t.deepEqual(
    states.filter((state) => !state.startsWith('one')),
    ['each(function) returned', 'fail() threw', 'reject() threw'],
  );
});

test('the critical path passes barriers, and the figures are those of the bars', async (t) => {
  const program = build(
    'barriers',
    `/** @task */ function work(round: number, ms: number) { sleep(ms); }
    for (let round = 0; round < 3; round++) {
      for (const ms of [10, 60]) work(round, ms);
      // @barrier
      console.log(round);
    }`,
  );
  const { run } = await traced(program);
  const { criticalPath, criticalPathMs, utilisation, wallMs } = measureRun(run);
  t.deepEqual(
    criticalPath.map((id) => run.calls[id].visit!.args[0]),
    ['0', '1', '2'],
  );
  t.true(criticalPathMs >= 179 && criticalPathMs <= wallMs);
  const graph = new CallGraph(run, criticalPath);
  t.deepEqual(graph.tiesOf(run.calls[criticalPath[1]]), [
    { call: criticalPath[0], kind: 'barrier', name: 'barrier' },
  ]);
  const [, first, second] = busyTimes(run);
  t.is(utilisation, (first + second) / 2 / wallMs);
});

test('the figures count calls that are running, and a main thread that works in the place of a worker', (t) => {
  const call = (id, worker, start, end, more) => ({
    id,
    task: 0,
    ran: { worker, start, end },
    needs: [],
    ...more,
  });
  const made = (order, code?) => ({
    state: 'returned',
    visit: { order, reached: 0, retired: 60, args: '', code },
  });
  const measured = (code) =>
    measureRun({
      header: { workers: 2 },
      calls: [
        call(0, -1, 0, 60, made(0, code)),
        call(1, 0, 0, 50, made(1)),
        call(2, 0, 50, 100, { state: 'running', needs: [{ call: 1 }] }),
      ],
      stretches: [],
      wallMs: 100,
    } as TracedRun);
  t.like(measured('ownShare'), { utilisation: 0.8, criticalPathMs: 100, criticalPath: [1, 2] });
  t.is(measured('input').utilisation, 0.5);
});

test('inner calls know the call that made them, and rounds of a loop their values', async (t) => {
  const program = build(
    'inner',
    `/** @task */ function count(depth: number): number {
      if (depth === 0) { sleep(20); return 1; }
      return count(depth - 1) + count(depth - 1);
    }
    console.log(count(4));
    // @task
    for (const name of ['a', 'b', 'c']) {
      sleep(name.length);
      console.log(name);
    }`,
  );
  const { run, stdout } = await traced(program);
  t.is(stdout, '16\na\nb\nc\n');
  const [root, ...rest] = madeCalls(run);
  const inner = rest.filter(({ task }) => task === root.task);
  t.like(root, { state: 'returned', visit: { args: '4', result: '16', parent: undefined } });
  t.true(inner.length >= 2);
  for (const call of inner) {
    const { visit, ran } = call;
    t.true(placeOfCall(call, run.header.outline).line <= 3);
    const outer = run.calls[visit.parent!].visit!;
    t.is(Number(outer.args), Number(visit.args) + 1);
    t.is(visit.result, String(2 ** Number(visit.args)));
    t.true(ran.end <= outer.until!);
  }
  t.deepEqual(
    rest.filter(({ task }) => task !== root.task).map((call) => [titleOf(run, call), call.visit.parent]),
    ['a', 'b', 'c'].map((name) => [`loop@7(name="${name}")`, undefined]),
  );
});

test('after Ctrl-C the trace has the calls that had finished, and none is running', async (t) => {
  const { cwd, main } = build(
    'stopped',
    `/** @task */ function work(n: number) { sleep(n === 1 ? 1e9 : 10); return n; }
    for (let n = 0; n < 5; n++) console.log(work(n));`,
  );
  for (const [workers, expected] of [
    ['2', ['returned', 'interrupted', 'done', 'done', 'done']],
    ['0', ['returned', 'interrupted']],
  ] as const) {
    const trace = join(cwd, `trace-${workers}.json`);
    const env = { SUPERSCALAR_WORKERS: workers, SUPERSCALAR_INLINE: 'never', SUPERSCALAR_TRACE: trace };
    const program = new Service([process.execPath, main], { cwd, env });
    t.teardown(() => void program.stop());
    const states = () => readTrace(trace).calls.map((call) => `${argumentsOf(call)} ${call.state}`);
    const wanted = expected.map((state, n) => `${n} ${state}`);
    await program.says(/^0\n/);
    while (states().join() !== wanted.join()) await setTimeout(50);
    t.is(await program.stop('SIGINT'), 'SIGINT');
    t.deepEqual(states(), wanted);
    t.notRegex(readFileSync(trace, 'utf8'), /running/);
  }
});
