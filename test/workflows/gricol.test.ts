import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { peakOverlap } from '../../scripts/harness/events.js';
import { ES_PACKAGE, ROOT } from '../compiler/workspace.js';
import { Lab } from './studies.js';

/** `await NAME` ends once that file is in the workspace, and fails after a minute without it. */
const AWAIT = '#!/bin/sh\nfor _ in $(seq 1200); do [ -e "$HERE/$1" ] && exit; sleep 0.05; done\nexit 9\n';

test('pipes overlap, barriers wait, and a limit holds', async (t) => {
  const study = `
    blocks:
      first:
        parameters: { i: [1, 2, 3] }
        compute: { command: [sh, -c, '[ \${i} != 3 ] || sh "$HERE/await" second-began'] }
      second:
        after: first
        compute: { command: [sh, -c, 'touch "$HERE/second-began"; sleep 0.\${i}'] }
      third:
        after: { barrier: second }
        compute: { command: [sleep, 0.05], limit: 1 }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, await: AWAIT }).build();
  t.deepEqual(await lab.run(4), {
    status: 0,
    stdout: 'first: 3 ran\nsecond: 3 ran\nthird: 3 ran\n',
    stderr: '',
  });
  const [first, second, third] = ['first', 'second', 'third'].map((block) => lab.calls(block));
  t.true([...first, ...second, ...third].every(({ where }) => where === 'worker'));
  t.true(second.some(({ start }) => start < first[2].end));
  t.true(Math.min(...third.map(({ start }) => start)) >= Math.max(...second.map(({ end }) => end)));
  t.is(peakOverlap(third), 1);
});

test('conditions, signals, forks and merges, with and without --keep-going', async (t) => {
  const study = String.raw`
    constants: { goal: 6 }
    blocks:
      seed:
        parameters: { a: [1, 2, 3] }
        compute: { command: [sh, -c, 'echo @{a} > a'] }
      climb:
        after: seed
        parameters: { n: { from: 1, to: 9 } }
        select: { a: { from: seed, file: a } }
        compute:
          command: [sh, -c, 'echo y = $(($(cat a) * @{n})); [ @{a}@{n} != 12 ] || { echo broken >&2; exit 3; }']
          results: { y: { pattern: 'y = (\d+)' } }
      enough: { after: climb, if: y >= goal, signal: { stop: climb } }
      high: { after: enough, compute: { command: [echo, '{"z": @{y}}'], results: [z] } }
      low: { after: enough.else, compute: { command: [echo, '{"z": @{-y}}'], results: [z] } }
      way: { after: [high, low], merge: any }
      split: { after: way, fork: { every: true, odd: n % 2 == 1 } }
      left: { after: split.every, compute: { command: [echo, '{"v": 1}'], results: [v] } }
      right: { after: split.odd, compute: { command: [echo, '{"v": 2}'], results: [v] } }
      full: { after: left, if: a == 2, signal: { cancel: extra } }
      extra: { after: left, compute: { command: ['true'] } }
      both: { after: [left, right], merge: all }
      each: { after: both, compute: { command: [echo, '{"w": @{left.v + right.v + z}}'], results: [w] } }
      sum:
        after: { barrier: each, group: [] }
        select: { t.csv: { from: each, table: [a, n, way, w], where: a < 3 } }
        compute: { command: [cat], stdin: t.csv }`;
  const lab = new Lab(t, { 's.gricol.yaml': study.replaceAll('@{', '${') }).build();

  const stopped = await lab.run(2);
  t.is(stopped.status, 1);
  t.regex(
    stopped.stderr,
    /^s\.gricol\.yaml:7: error: climb a=1 n=2 failed\. It exited with status 3\.\n {2}\| broken\n {2}command: sh -c /,
  );
  t.deepEqual(lab.summary('climb', 'a', 'n'), ['1 1']);
  t.is(fs.readdirSync(lab.path('s.results/runs/climb')).length, 2);
  t.is(lab.fileOf(lab.runs('climb', 'failed')[0], 'stderr.txt'), 'broken\n');

  const { status, stderr } = await lab.runBoth(t, '--keep-going');
  t.is(status, 1);
  t.regex(stderr, /1 of \d+ runs failed/);
  t.deepEqual(lab.summary('climb', 'a', 'n'), [
    '1 1',
    '1 3',
    '1 4',
    '1 5',
    '1 6',
    '2 1',
    '2 2',
    '2 3',
    '3 1',
    '3 2',
  ]);
  t.deepEqual(lab.summary('high', 'a', 'z'), ['1 6', '2 6', '3 6']);
  t.deepEqual(lab.summary('extra', 'a'), ['1', '1', '1', '1', '1']);
  const [sum] = lab.runs('sum');
  t.is(lab.fileOf(sum), 'a,n,way,w\n1,1,low,2\n1,3,low,0\n1,5,low,-2\n2,1,low,1\n2,3,high,9\n');
  t.deepEqual(
    sum.parents.toSorted(),
    lab
      .runs('each')
      .map(({ id }) => id)
      .sort(),
  );
});

test('a signal stops the runs that were started ahead of it', async (t) => {
  const study = `
    blocks:
      search:
        parameters: { i: [1, 2] }
        compute:
          command: [sh, -c, 'if [ \${i} = 1 ]; then sh "$HERE/await" pid; else echo $$ > "$HERE/new"; mv "$HERE/new" "$HERE/pid"; exec sleep 200; fi']
      found: { after: search, if: i == 1, signal: { stop: search } }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, await: AWAIT }).build();
  t.deepEqual(await lab.run(2), { status: 0, stdout: 'search: 1 ran\n', stderr: '' });
  t.deepEqual(
    fs.readdirSync(lab.path('s.results')).filter((name) => !name.includes('.db')),
    ['.reads', 'running.lock', 'runs'],
  );
  // A process that has ended has an empty command line, if it is listed at all.
  const file = `/proc/${lab.read('pid').trim()}/cmdline`;
  const isAlive = () =>
    fs.promises.readFile(file, 'utf8').then(
      (text) => text.includes('sleep'),
      () => false,
    );
  for (let tries = 0; tries < 600 && (await isAlive()); tries++) await sleep(50);
  t.false(await isAlive());
});

test('cycles carry files and values from round to round, and nest', async (t) => {
  const study = `
    blocks:
      begin:
        parameters: { x0: [40, 9] }
        compute: { function: './f.ts#begin', results: [x] }
      halving:
        after: begin
        cycle:
          rounds: 3
          start: { label: a }
          blocks:
            halve:
              select:
                state: { from: [halve, begin], file: state }
                past.json: { from: halve, table: [round, x] }
              compute: { function: 'f.ts#halve', results: [x, past] }
          until: x < 5
          next: { label: '\${label}\${round}' }
      outer:
        after: { barrier: halving, highest: x }
        cycle:
          counter: i
          rounds: 9
          blocks:
            inner:
              cycle:
                counter: j
                rounds: \${i}
                blocks:
                  leaf: { parameters: { k: [1, 2] }, compute: { command: ['true'] } }
                repeat: { barrier: leaf, group: [] }
            last: { after: inner, if: i == 2, signal: { stop: outer } }
          repeat: inner
      all:
        after: { barrier: outer, group: [] }
        select: { states: { from: halve, files: state } }
        compute: { command: [sh, -c, 'cat states/*/state | sort -n | xargs'] }`;
  const functions = `
    import fs from 'node:fs';
    const seen = new Set<number>();
    export function begin({ x0 }: { x0: number }, folder: string) {
      console.log(seen.add(x0).size);
      fs.writeFileSync(folder + '/state', x0 + '\\n');
      return { x: x0 };
    }
    export function halve(values: { x: number; label: string }, folder: string) {
      const x = Number(fs.readFileSync(folder + '/state', 'utf8')) / 2;
      fs.writeFileSync(folder + '/state', x + '\\n');
      console.log(values.label, values.x);
      return { x, past: fs.readFileSync(folder + '/past.json', 'utf8').trim() };
    }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, 'f.ts': functions, ...ES_PACKAGE }).build();
  const { stdout, stderr } = await lab.runBoth(t);
  t.regex(
    stderr,
    /^superscalar: warning: halving x0=40 round=3 label=a12 ran out of rounds before x < 5 held.*\n$/,
  );
  t.true(stdout.startsWith('1\n2\na 40\na 9\na1 20\na12 10\nbegin: 2 ran\n'), stdout);
  t.deepEqual(lab.summary('halve', 'x0', 'round', 'x', 'past'), [
    '40 1 20 []',
    '9 1 4.5 []',
    '40 2 10 [{"round":1,"x":20}]',
    '40 3 5 [{"round":1,"x":20},{"round":2,"x":10}]',
  ]);
  t.deepEqual(lab.summary('leaf', 'x0', 'i', 'j', 'k'), [
    '40 1 1 1',
    '40 1 1 2',
    '40 2 1 1',
    '40 2 1 2',
    '40 2 2 1',
    '40 2 2 2',
  ]);
  t.is(lab.fileOf(lab.runs('all')[0]), '5 10 20\n');
});

test('running again makes only the runs whose inputs have changed', async (t) => {
  const study = `
    constants: { scale: 1, title: plain }
    blocks:
      make:
        parameters: { name: [a, b] }
        replace: { in.txt: skeleton }
        compute: { command: [./tool, 1.10], stdin: in.txt, inputs: [data] }
      join:
        after: { barrier: make, group: [] }
        select: { parts: { from: make, files: stdout.txt } }
        compute: { command: [sh, -c, 'cat parts/*/* | sort; echo "$TITLE"'], env: { TITLE: '\${title}' } }`;
  const files = {
    skeleton: '${name} ${scale * 2} $${HOME}\r\n',
    tool: '#!/bin/sh\necho $1 $(cat - data/d)\n',
    'data/d': 'd',
  };
  const lab = new Lab(t, { 's.gricol.yaml': study, ...files }).build();
  fs.chmodSync(lab.path('tool'), 0o755);
  const run = async (...args: string[]) => (await lab.run(0, ...args)).stdout;

  t.is(
    await run('--dry-run', 'name=a'),
    'make name=a scale=1: ${study}/tool 1.10\n  because it has not finished before\njoin scale=1 title=plain\nmake: 1 to run\njoin: 1 to run or reuse after those\n',
  );
  t.false(lab.has('s.results'));
  t.is(await run('title=$(id) ${name}'), 'make: 2 ran\njoin: 1 ran\n');
  t.is(lab.fileOf(lab.runs('join')[0]), '1.10 a 2 ${HOME}\r d\n1.10 b 2 ${HOME}\r d\n$(id) ${name}\n');
  t.is(await run('name=c,b,a'), 'make: 1 ran, 2 already finished\njoin: 1 ran\n');
  // The runs are made again, but they give the same files.
  lab.write({ tool: `${files.tool}\n` });
  t.regex(await run('name=a,b,c'), /^make: 3 ran\njoin: 1 already finished\n1 earlier run is superseded/);
  fs.rmSync(path.join(lab.runs('make')[1].folder, 'stdout.txt'));
  t.regex(
    await run('--dry-run'),
    /^make name=b .*\n  because its output stdout.txt .*\n.*\nmake: 1 to run, 1 already finished\n/,
  );
  lab.write({ 'data/d': 'e' });
  t.regex(await run(), /^make: 2 ran\njoin: 1 ran\n1 earlier run is superseded/);
  t.is(lab.runs().length, 3);

  const wrong = await Promise.all(
    ['scale=big', 'scael=2', '--workers'].map((argument) => lab.run(0, argument)),
  );
  t.deepEqual(
    wrong.map(({ status }) => status),
    [2, 2, 2],
  );
  t.regex(
    wrong.map(({ stderr }) => stderr).join(''),
    /scale cannot be "big"[^]*Did you mean scale\?[^]*go before the study's name/,
  );
});

test('each way for a run to fail is reported', async (t) => {
  const study = `
    blocks:
      absent: { compute: { command: [./nothing] } }
      slow: { compute: { command: [sleep, 60], timeout: 0.05 } }
      silent: { compute: { command: ['true'], outputs: [out] } }
      prose: { compute: { command: [echo, done], results: [e] } }
      partial: { compute: { command: [echo, '{"e": null}'], results: [e] } }
      throws: { compute: { function: './f.ts#fail' } }
      flaky:
        compute:
          command: [sh, -c, '[ ! -e mess ] && touch mess && ! mkdir "$HERE/tried" && echo "E 1" > log && echo "E -1.5D+02" >> log']
          retries: 1
          results: { e: { file: log, pattern: '^E (.*)' } }
      wrong: { after: flaky, if: e < 'low' }`;
  const fail = 'export function fail() {\n  throw new RangeError("too hot");\n}';
  const lab = new Lab(t, { 's.gricol.yaml': study, 'f.ts': fail, ...ES_PACKAGE }).build();
  const { status, stderr } = await lab.run(1, '--keep-going');
  t.is(status, 1);
  t.deepEqual(
    lab.runs(undefined, 'failed').map(({ error }) => error),
    [
      'The program ./nothing cannot be started (ENOENT).',
      'It was stopped after 0.05 s.',
      'It left no file out.',
      'What it printed is not JSON, and does not end with a line of JSON.',
      'It gave null for the result e.',
      'It threw RangeError: too hot',
    ],
  );
  t.deepEqual(lab.summary('flaky', 'e'), ['-150']);
  t.regex(stderr, /error: The expression "e < 'low'" has the text "low" where it needs a number/);
  t.regex(
    lab.fileOf(lab.runs('throws', 'failed')[0], 'stderr.txt'),
    /^RangeError: too hot\n +at fail .*f\.ts:2:.*\n$/,
  );
  t.notRegex(stderr, /^\s+at /m);
});

test('a program and a study share the database, in program order', async (t) => {
  const program = `
    import { writeFileSync } from 'node:fs';
    import { openExperiments } from 'superscalar/experiments';
    const database = openExperiments('s.results');
    /** @task */
    function square(n: number) { return n * n; }
    /** @task */
    function count() {
      const own = openExperiments('s.results');
      const found = own.runs({ block: 'shape' }).length;
      own.record({ block: 'count', parameters: { found } });
      own.close();
      return found;
    }
    for (let n = 1; n <= 4; n++) {
      writeFileSync('skeleton', n + ' \${area} \${side}');
      database.record({ block: 'shape', parameters: { side: n }, results: { area: square(n) }, files: ['skeleton'] });
      console.log(count(), database.find('shape', { side: n })?.results.area);
    }
    database.close();`;
  const study = `
    blocks:
      use:
        parameters: { side: [2, 3] }
        select:
          area: { stored: shape, same: [side], value: area }
          form: { stored: shape, where: area == 16, file: skeleton }
        replace: { filled: { select: form } }
        compute: { command: [cat, filled] }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, 'main.ts': program, ...ES_PACKAGE });
  lab.link('superscalar');
  lab.env.SUPERSCALAR_INLINE = 'never';
  t.deepEqual(await lab.build('main.ts').runBoth(t), {
    status: 0,
    stdout: '1 1\n2 4\n3 9\n4 16\n',
    stderr: '',
  });
  t.deepEqual(lab.summary('count', 'found'), ['1', '2', '3', '4']);
  t.is(lab.read('events').match(/"square","where":"worker"/g)?.length, 4);
  await lab.build().run(0);
  t.deepEqual(
    lab.runs('use').map((run) => lab.fileOf(run)),
    ['4 4 2', '4 9 3'],
  );
  t.regex((await lab.run(0, '--output', 'empty')).stderr, /has no finished run of shape/);
});

test('the runs of the first release still count as finished', async (t) => {
  const lab = new Lab(t, {});
  fs.cpSync(path.join(ROOT, 'test/workflows/specimens/study-1'), lab.root, { recursive: true });
  t.is((await lab.build().run(0)).stdout, 'make: 2 already finished\nuse: 1 already finished\n');
});

test('the sample gives the same on no workers, on four, and after a kill', async (t) => {
  const lab = new Lab(t, ES_PACKAGE);
  const filter = (file: string) => path.basename(file) !== 'out';
  fs.cpSync(path.join(ROOT, 'samples/workflows/binding'), lab.root, { recursive: true, filter });
  lab.write({ 'variants.csv': lab.read('variants.csv').split('\n').slice(0, 3).join('\n') });
  // With the folder `hung`, both simulations hang, so the runs before the second have finished and cannot be recorded.
  lab.write({
    'bin/node': `#!/bin/sh\n[ $2 != dynamics ] || [ ! -d "$HERE/hung" ] || { touch "$HERE/hung/$$"; exec sleep 200; }\nexec "$NODE" "$@"\n`,
  });
  fs.chmodSync(lab.path('bin/node'), 0o755);
  Object.assign(lab.env, { NODE: process.execPath, PATH: `${lab.path('bin')}:${process.env.PATH}` });
  lab.build('binding.gricol.yaml').workers = 4;
  const small = [
    'steps=1500',
    'rounds=1',
    'start=1',
    'substrate=ethanol',
    'beads=2',
    '--output',
    's.results',
  ];
  const { stdout } = await lab.runBoth(t, ...small);
  t.regex(
    stdout,
    /^L12F holds ethanol best.*\n.*\nprepare: 2 ran\n.*\n.*\nanalyse: 2 ran\nheat: 3 ran\nreport: 1 ran\n$/,
  );
  t.true(lab.calls('simulate').every(({ where }) => where === 'worker'));
  const whole = lab.snapshot();

  fs.rmSync(lab.path('s.results'), { recursive: true });
  fs.mkdirSync(lab.path('hung'));
  const child = spawn(process.execPath, [lab.main, ...small], {
    cwd: lab.root,
    env: lab.env,
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');
  while ((lab.list('hung').length < 2 || !lab.has('s.results/runs/minimise')) && child.exitCode === null)
    await sleep(20);
  t.regex((await lab.run(0, ...small)).stderr, /Another study is running/);
  child.kill('SIGKILL');
  t.deepEqual(await ended, [null, 'SIGKILL']);
  fs.rmSync(lab.path('hung'), { recursive: true });
  t.regex(
    (await lab.run(4, ...small)).stdout,
    /^prepare: 2 already finished\nminimise: 2 already finished\nsimulate: 2 ran$/m,
  );
  t.deepEqual(lab.snapshot(), whole);
});
