// --try and --dry-run --json, in both languages.
import test from 'ava';
import { contents, prepare, run } from './gel-lab.js';
import { Lab } from './studies.js';

const verdictsIn = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const FLOW = `
make(n) := { exec = "sh"; args = "-c", "echo $0 > made.$0; echo make $0 >> $HERE/log", $n }
use(n) := { exec = "sh"; args = "-c", "mkdir -p d/e; cat a made.$0 > d/e/used.$0; echo use $0 >> $HERE/log", $n }
pfor n = 1 to 3 do make($n); use($n) endpfor;
pforeach f of "made.*" do sh("test " . $f . " != made.1") endpforeach`;

test('a trial of a job runs only what leads to it, and a later run reuses that', async (t) => {
  const space = prepare(t, FLOW);
  space.env.SUPERSCALAR_CHECKPOINT = 'kept';
  const tried = await run(space, 2, '--try', 'use(2)');
  t.is(tried.stderr, 'superscalar: The files that use(2) has made are in out2.trial/use-2.\n');
  t.deepEqual(contents(space, 'out2.trial/use-2'), { 'd/e/used.2': 'a\n2\n' });
  t.is(space.read('log'), 'make 2\nuse 2\n');
  t.false(space.has('out2'));

  const verdicts = verdictsIn((await run(space, 2, '--dry-run', '--json')).stdout);
  t.deepEqual(
    verdicts.filter(({ state }) => state !== 'due').map(({ state, label, line }) => [state, label, line]),
    [
      ['current', 'make(2)', 5],
      ['current', 'use(2)', 5],
      ['unknown', undefined, 6],
    ],
  );
  t.like(verdicts[0], { step: 'make', label: 'make(1)', why: 'no earlier run of it has succeeded' });

  const failed = await run(space, 2, '--try', 'sh');
  t.is(failed.status, 1);
  t.regex(failed.stderr, /folder: out2\.trial\/1-sh-test-made\.1-made\.1\n/);
  t.false(space.has('out2.trial/use-2'));
  t.regex((await run(space, 2, '--try', 'usee')).stderr, /no job usee\. Did you mean use\?/);
});

const STUDY = `
blocks:
  aside:
    compute: { command: ['false'] }
  make:
    table: rows.csv
    parameters: { size: [1, 2, 3] }
    compute: { command: [echo, '{"x": \${size * dose}}'], results: [x] }
  large: { after: make, if: x > 10 }
  refine:
    after: { barrier: large, highest: x }
    cycle:
      rounds: 5
      blocks:
        probe:
          parameters: { step: [1, 2] }
          compute: { command: [echo, '{"y": \${x + step}}'], results: [y] }
      repeat: { barrier: probe, lowest: y }
  last:
    after: refine
    compute: { command: [echo, '\${y}'] }
`;

test('a trial of a study takes one point to a block, apart from the results', async (t) => {
  const lab = new Lab(t, { 's.gricol.yaml': STUDY, 'rows.csv': 'name,dose\nx,1\n"a, b",2.50\n' }).build();
  const tried = await lab.run(2, '--try', 'last', 'name=a, b', 'size=8');
  t.deepEqual([tried.status, tried.stderr], [0, '']);
  const runs = lab.runs(undefined, 'finished', 's.results/trial');
  t.deepEqual(
    runs.map(({ block, results }) => [block, results]),
    [
      ['make', { x: 20 }],
      ['probe', { y: 21 }],
      ['last', {}],
    ],
  );
  t.regex(
    tried.stdout,
    /^make name="a, b" dose=2\.50 size=8\n {2}x: 20\n {2}folder: s\.results\/trial\/runs\/make/,
  );
  t.false(lab.has('s.results/experiments.db'));
  t.regex((await lab.run(2, '--try', 'probe')).stderr, /The point did not come to probe/);
  t.regex((await lab.run(2, '--try', 'make', 'dose=7')).stderr, /In the block make: No run has dose=7\./);

  const verdicts = verdictsIn((await lab.run(0, '--dry-run', '--json')).stdout);
  t.deepEqual(verdicts.at(4), {
    state: 'due',
    line: 5,
    step: 'make',
    label: 'make name="a, b" dose=2.50 size=1',
    why: 'it has not finished before',
    command: 'echo "{\\"x\\": 2.5}"',
    parameters: { name: 'a, b', dose: '2.50', size: '1' },
  });
});
