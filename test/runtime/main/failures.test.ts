// Interrupts, closed pipes, dying threads, and the output of a task that is still running.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
const PAUSE =
  'function pause(ms: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); }';

function build(name: string, source: string) {
  const folder = join(workspace, name);
  mkdirSync(join(folder, 'work'), { recursive: true });
  writeFileSync(join(folder, 'main.ts'), `${source}\n${PAUSE}`);
  return { folder, main: buildProgram(join(folder, 'main.ts'), join(folder, 'built')).main };
}

function start({ folder, main }: ReturnType<typeof build>, nodeOptions: string[] = [], workers = 3) {
  const [cwd, eventFile] = [join(folder, 'work'), join(folder, 'events.jsonl')];
  const child = spawn(process.execPath, [...nodeOptions, main], {
    cwd,
    env: {
      ...process.env,
      FORCE_COLOR: undefined,
      SUPERSCALAR_WORKERS: delegatingWorkers(workers),
      SUPERSCALAR_EVENTS: eventFile,
    },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 90_000,
    killSignal: 'SIGKILL',
  });
  let stdout = '';
  child.stdout.on('data', (chunk) => (stdout += chunk));
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => ({
    stdout,
    stderr,
    status: child.exitCode ?? child.signalCode,
  }));
  const printed = (wanted: string) => until(() => stdout.includes(wanted));
  const places = () => readEvents(eventFile).map(({ where }) => where);
  return { child, cwd, ended, printed, places };
}

async function until(condition: () => boolean) {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 3000) throw new Error(`Gave up on ${String(condition)}`);
    await setTimeout(20);
  }
}

test('the oldest task prints while it runs, and later ones wait their turn', async (t) => {
  const run = start(
    build(
      'live',
      `import { readFileSync, writeFileSync } from 'node:fs';
      /** @task @in file */
      function work(n: number, file: string) {
        console.log('start', n, readFileSync(file, 'utf8'));
        for (let i = 0; i < 300; i++) process.stdout.write(i % 10 === 0 ? '.' : '');
        console.log('middle', n);
        while (n === 0);
      }
      writeFileSync('input', 'é');
      for (const n of [0, 1]) work(n, 'input');`,
    ),
  );
  await run.printed('middle 0');
  run.child.kill('SIGINT');
  t.deepEqual(await run.ended, {
    stdout: `start 0 é\n${'.'.repeat(30)}middle 0\n`,
    stderr: '',
    status: 'SIGINT',
  });
});

test('so does one that has read more versions of files than its feed can hold', async (t) => {
  const run = start(
    build(
      'live-versions',
      `import { readFileSync, writeFileSync } from 'node:fs';
      /** @task @out a, b, c */
      function make(a: string, b: string, c: string) {
        writeFileSync(a, 'a'.repeat(50_000));
        for (const file of [b, c]) writeFileSync(file, file.repeat(900_000));
      }
      /** @task @in a, b, c */
      function work(a: string, b: string, c: string) {
        console.log('read', [a, b, c].map((file) => readFileSync(file).length).join());
        while (true);
      }
      make('a', 'b', 'c');
      work('a', 'b', 'c');`,
    ),
  );
  await run.printed('read');
  run.child.kill('SIGINT');
  t.deepEqual(await run.ended, { stdout: 'read 50000,900000,900000\n', stderr: '', status: 'SIGINT' });
});

test('what was printed early is printed once, however the call ends', async (t) => {
  const run = start(
    build(
      'once',
      `import { readFileSync, writeFileSync } from 'node:fs';
      /** @task */
      function work(n: number): unknown {
        console.log('start', n, readFileSync('note', 'utf8'));
        console.error('é', n);
        pause(250);
        console.log('end', n);
        if (n === 1) return () => n;
      }
      writeFileSync('note', 'old');
      for (const n of [0, 1, 2]) {
        work(n);
        if (n === 1) writeFileSync('note', Date.now() > 0 ? 'new' : '');
      }`,
    ),
  );
  t.deepEqual(await run.ended, {
    stdout: 'start 0 old\nend 0\nstart 1 old\nend 1\nstart 2 new\nend 2\n',
    stderr: 'é 0\né 1\né 2\n',
    status: 0,
  });
  t.deepEqual(run.places().slice(0, 2), ['worker', 'main']);
});

test("a second try that prints less does not swallow the program's own lines", async (t) => {
  const run = start(
    build(
      'fewer',
      `import { threadId } from 'node:worker_threads';
      /** @task */
      function work(n: number): unknown {
        if (threadId > 0) for (let i = 0; i < 3; i++) console.log('tick');
        pause(250);
        return () => n;
      }
      for (const n of [0, 1]) console.log('done', typeof work(n));`,
    ),
  );
  t.is((await run.ended).stdout.replaceAll('tick\n', ''), 'done function\ndone function\n');
});

test.serial('a task that prints more than is kept still prints every line once', async (t) => {
  const run = start(
    build(
      'flood',
      `/** @task */
      function work(n: number) {
        for (let i = 0; i < 700 * n; i++) {
          console.log(String(i).padEnd(100_000));
          if (i === 3) pause(250);
        }
      }
      for (const n of [1, 0]) work(n);`,
    ),
  );
  const { status, stdout } = await run.ended;
  const lines = stdout.trimEnd().split('\n');
  t.is(status, 0);
  t.deepEqual(lines.map(Number), [...Array(700).keys()]);
});

function commandOf(pid: string) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  test.serial(`${signal} ends a blocked program and the programs that its tasks started`, async (t) => {
    const seconds = `100.${process.pid}${signal.length}`;
    const run = start(
      build(
        signal,
        `import { execSync } from 'node:child_process';
        /** @task @unordered */ function work(n: number) { execSync('sleep ${seconds}'); }
        for (const n of [0, 1]) work(n);`,
      ),
    );
    const sleepers = () =>
      readdirSync('/proc').filter((pid) => commandOf(pid) === `sleep\0${seconds}\0`).length;
    await until(() => sleepers() === 2);
    run.child.kill(signal);
    t.is((await run.ended).status, signal);
    await until(() => sleepers() === 0);
    t.deepEqual(readdirSync(run.cwd), []);
  });
}

test("the program's own signal handler runs, and decides the exit code", async (t) => {
  const run = start(
    build(
      'handler',
      `import { setTimeout } from 'node:timers/promises';
      process.on('SIGTERM', () => { console.log('tidy'); process.exit(7); });
      /** @task */ function work(n: number) { pause(50); return n; }
      for (let n = 0; ; n++) { console.log(work(n)); await setTimeout(1); }`,
    ),
  );
  await run.printed('1\n');
  run.child.kill('SIGTERM');
  const { status, stdout } = await run.ended;
  t.is(status, 7);
  t.regex(stdout, /^0\n1\n(\d+\n)*tidy\n$/);
});

test('a task meets a closed stdout itself', async (t) => {
  const run = start(
    build(
      'closed',
      `import { writeSync } from 'node:fs';
      /** @task */
      function work(n: number) {
        pause(20);
        try { writeSync(1, 'line\\n'); return 'written'; } catch (error) { return (error as { code: string }).code; }
      }
      let outcome = 'written';
      // @speculate
      for (let n = 0; ; n++) if ((outcome = work(n)) !== 'written') break;
      console.error(outcome);`,
    ),
  );
  await run.printed('line');
  run.child.stdout.destroy();
  t.like(await run.ended, { stderr: 'EPIPE\n', status: 0 });
});

test('a worker that runs out of memory is named with the call, which runs again', async (t) => {
  const program = build(
    'memory',
    `import { threadId } from 'node:worker_threads';
    /** @task */
    function work(n: number) {
      const hoard = [];
      while (n === 1 && threadId > 0) hoard.push(new Array(1000).fill(n));
      return n;
    }
    for (const n of [0, 1, 2]) console.log(work(n));`,
  );
  const { stdout, stderr, status } = await start(program, ['--max-old-space-size=64']).ended;
  t.deepEqual([stdout, status], ['0\n1\n2\n', 0]);
  t.regex(
    stderr,
    /^superscalar: the call of work \(main\.ts:3\) at \S+main\.[jt]s:\d+:\d+ lost its worker \(.*memory.*\)\. It runs again on the main thread\.\n$/,
  );
});

test('a task module that cannot be loaded is named once, and the program runs in order', async (t) => {
  const program = build(
    'unloadable',
    '/** @task */ function work(n: number) { return n; }\nfor (const n of [0, 1, 2]) console.log(work(n));',
  );
  const built = join(program.folder, 'built');
  rmSync(
    join(
      built,
      readdirSync(built, { recursive: true, encoding: 'utf8' }).find((name) => /tasks\.m?js$/.test(name))!,
    ),
  );
  const { stdout, stderr } = await start(program).ended;
  t.is(stdout, '0\n1\n2\n');
  t.regex(
    stderr,
    /^superscalar: the call of work .* \(Cannot find module .*\)\. It and all later calls run on the main thread\.\n$/,
  );
});
