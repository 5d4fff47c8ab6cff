import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { explainRun } from '../../../runtime/plugins/monitor/explain/explain.js';
import { measureRun } from '../../../runtime/plugins/monitor/measure.js';
import { madeCalls, MAIN, type TracedRun } from '../../../runtime/plugins/monitor/run.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build, traced } from './programs.js';

/** Each call with its needs, as `name(arguments) <- order kind name`. */
function graphOf(run: TracedRun): string[] {
  return madeCalls(run).map(({ task, visit, needs }) => {
    const edges = needs.map(({ call, kind, name }) => ` <- ${run.calls[call].visit!.order} ${kind} ${name}`);
    return `${run.header.outline.tasks[task].name}(${visit.args})${edges.sort().join('')}`;
  });
}

const ties = traced(
  build(
    'ties',
    `/** @task */ function make(n: number) { sleep(n === 2 ? 1000 : 30); console.log('made', n); return n; }
    /** @task */ function add(a: number, b: number) { return a + b; }
    /** @task @out path */ function save(path: string, n: number) { fs.writeFileSync(path, String(n)); }
    /** @task @in path */ function load(path: string) { return fs.readFileSync(path, 'utf8'); }
    /** @task @out part */ function fill(part: Float64Array) { part.fill(1); }
    /** @task @in all */ function sum(all: Float64Array) { return all.reduce((a, b) => a + b); }
    /** @task @inout box */ function bump(box: { n: number }) { box.n++; }
    const array = new Float64Array(4);
    const box = { n: 0 };
    const total = add(make(1), make(2) * 10);
    save('n.txt', total);
    load('n.txt');
    save('n.txt', 5);
    load('./n.txt');
    fill(array.subarray(0, 2));
    fill(array.subarray(2));
    sum(array);
    fill(array.subarray(0, 2));
    bump(box);
    bump(box);`,
  ),
);

test('a trace has the true dependencies, and none that renaming removes', async (t) => {
  const { run } = await ties;
  t.deepEqual(graphOf(run), [
    'make(1)',
    'make(2)',
    'add(1, 20) <- 0 result a <- 1 result b',
    'save("n.txt", 21) <- 2 result n',
    'load("n.txt") <- 3 file n.txt',
    'save("n.txt", 5)',
    'load("./n.txt") <- 5 file n.txt',
    'fill(Float64Array(2))',
    'fill(Float64Array(2))',
    'sum(Float64Array(4)) <- 7 memory all <- 8 memory all',
    'fill(Float64Array(2))',
    'bump({ n: 0 })',
    'bump({ n: 1 }) <- 11 memory box',
  ]);
  t.deepEqual(explainRun(run).renamed, [
    ['n.txt', 1],
    ['part', 1],
  ]);
  t.deepEqual(measureRun(run).criticalPath, [1, 2, 3, 4]);
  t.like(run.calls[1].visit, { result: '2', output: 'made 2\n' });
  t.deepEqual(run.ending, { exitCode: 0, unrecorded: 0 });
});

test('it has one complete event for each call, and arrows that begin and end inside them', async (t) => {
  const { run, trace } = await ties;
  const { traceEvents } = JSON.parse(readFileSync(trace, 'utf8')) as {
    traceEvents: { name: string; cat: string; ph: string; tid: number; ts: number; dur: number }[];
  };
  const slices = traceEvents.filter(({ cat, ph }) => cat === 'task' && ph === 'X');
  t.is(
    slices.map(({ name }) => name).join(' '),
    'make make add save load save load fill fill sum fill bump bump',
  );
  const ends = traceEvents.filter(({ ph }) => ph === 's' || ph === 'f');
  t.is(ends.length, 2 * run.calls.flatMap(({ needs }) => needs).length);
  for (const { tid, ts } of ends)
    t.true(slices.some((one) => one.tid === tid && one.ts <= ts && ts <= one.ts + one.dur));
});

test('calls that throw, run in place, run again or are cancelled are told apart', async (t) => {
  const program = build(
    'fates',
    `/** @task */ function inner(n: number) { return n; }
    /** @task */ function local() { process.chdir('.'); sleep(40); return inner(1); }
    /** @task */ function attempt(n: number) { sleep(20); if (n === 1) throw new RangeError('enough'); }
    const spy = { get secret() { console.log('a getter ran'); return 1; }, [Symbol.toStringTag]: 'x' };
    /** @task */ function take(value: object) { return typeof value; }
    take(spy);
    take(new Proxy({}, { ownKeys() { console.log('a trap ran'); return []; } }));
    local();
    inner(2);
    for (let n = 0; n < 6; n++) attempt(n);`,
  );
  const { run, status, stdout, stderr } = await traced(program, { SUPERSCALAR_EXPLAIN: '1' });
  t.deepEqual([status, stdout, run.ending?.exitCode], [1, '', 1]);
  const made = madeCalls(run);
  t.deepEqual(
    made.map(({ task }) => run.header.outline.tasks[task].name),
    ['take', 'take', 'local', 'inner', 'attempt', 'attempt'],
  );
  t.is(made[2].ran.worker, MAIN);
  t.true(made[2].ran.end - made[2].ran.start >= 39);
  t.like(made[5], { state: 'threw', visit: { error: 'RangeError: enough' } });
  t.regex(
    stderr,
    /Ran on the main thread\n  program.ts:8: 1 call of local, .*: it changes the working directory/,
  );
  t.regex(stderr, /Ran again\n  program.ts:8: 1 call of local/);
  t.regex(stderr, /Cancelled\n(  .*\n)*  program.ts:10: \d+ calls of attempt/);
});

test('a body that throws on the main thread is over, as one that returns is', async (t) => {
  const program = build(
    'exits',
    `/** @task */ function leave(n: number) { if (n === 0) throw new Error('no'); if (n === 1) return; if (n === 2) return(() => n); }
    /** @task */ const half = (n: number) => n / 2;
    for (let n = 0; n < 4; n++) try { console.log(leave(n)?.name, half(n)); } catch {}`,
  );
  const { run, stdout } = await traced(program, { SUPERSCALAR_WORKERS: '0' });
  t.is(stdout, 'undefined 0.5\n 1\nundefined 1.5\n');
  t.deepEqual(graphOf(run), [
    'leave(0)',
    'leave(1)',
    'half(1)',
    'leave(2)',
    'half(2)',
    'leave(3)',
    'half(3)',
  ]);
});

test('a run that is killed leaves a trace that opens', async (t) => {
  const program = build(
    'killed',
    `/** @task */ function work(n: number) { return n; }
    for (let n = 0; n < 3; n++) work(n);
    while (!fs.readFileSync('trace.json', 'utf8').includes('"order":2')) sleep(20);
    sleep(50);
    process.kill(process.pid, 'SIGKILL');`,
  );
  const { run, status } = await traced(program);
  t.is(status, 'SIGKILL');
  t.deepEqual(graphOf(run), ['work(0)', 'work(1)', 'work(2)']);
  t.is(run.ending, undefined);

  const { cwd, main } = program;
  for (const name of ['missing/trace.json', 'other.ts']) {
    const refused = await runNode([main], { cwd, env: { SUPERSCALAR_TRACE: name } });
    t.is(refused.status, 2);
    t.regex(refused.stderr, /^superscalar: the trace \S+ cannot be written: .*\n$/);
    t.false(existsSync(join(cwd, name)));
  }
});
