import test from 'ava';
import { checkProgram, formatFindings } from '../../scripts/harness/compiler.js';
import { peakOverlap, readEvents } from '../../scripts/harness/events.js';
import { ES_PACKAGE } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { Lab } from './studies.js';

const AWAIT = 'for _ in $(seq 1200); do [ -e "$HERE/$1" ] && exit; sleep 0.05; done\nexit 9\n';

test('modules share a folder, a component is one, and messages cross branches', async (t) => {
  const study = `
    blocks:
      measure:
        receive:
          offset: { from: calibrate, value: gain, lowest: error }
          none: { from: never, value: gain, default: 0.50 }
        parameters: { n: ['\${offset}', 3] }
        compute:
          - { component: tools/count.component.yaml, with: { last: '\${n}', to: numbers } }
          - { function: ./f.ts#sum, results: [sum] }
          - { command: [echo, '\${sum + lines} \${none}'] }
      calibrate:
        parameters: { gain: [1, 4, 9] }
        compute: { command: [echo, '{"error": \${abs(gain - 5)}}'], results: [error] }
      never: { after: calibrate, if: error < 0 }`;
  const component = `
    description: Counts.
    parameters: { last: { type: integer, max: 9 }, to: { type: output } }
    command: [sh, '\${component}/count.sh', '\${last}', '\${to}']
    cores: 2
    results: { lines: { pattern: '(\\d+) lines' } }`;
  const lab = new Lab(t, {
    ...ES_PACKAGE,
    's.gricol.yaml': study,
    'tools/count.component.yaml': component,
    'tools/count.sh': 'seq $1 > $2; echo $1 lines on $OMP_NUM_THREADS $NODE_OPTIONS',
    'f.ts': `import { readFileSync } from 'node:fs';
      export const sum = (_: unknown, folder: string) =>
        ({ sum: readFileSync(folder + '/numbers', 'utf8').split('\\n').reduce((all, line) => all + Number(line), 0) });`,
  }).build();
  lab.env.NODE_OPTIONS = '--no-deprecation';
  t.deepEqual(await lab.runBoth(t), { status: 0, stdout: 'calibrate: 3 ran\nmeasure: 2 ran\n', stderr: '' });
  const runs = lab.runs('measure');
  t.deepEqual(
    runs.map((run) => lab.fileOf(run)),
    ['14 0.50\n', '9 0.50\n'],
  );
  t.is(lab.fileOf(runs[0], 'stdout.1.txt'), '4 lines on 2 --no-deprecation\n');
  t.deepEqual(runs[0].parents, [lab.runs('calibrate')[1].id]);
  t.regex(
    (await lab.run(0, 'n=4,12')).stderr,
    /measure n=12 failed\. The parameter last of count cannot be "12"/,
  );
});

test('a cycle refines a parameter under its own name, or takes its points from a run', async (t) => {
  const study = `
    blocks:
      scan:
        parameters: { x: [0, 4, 8] }
        compute: &fit { command: [echo, '{"error": \${abs(x - 5.5)}}'], results: [error] }
      refine:
        after: { barrier: scan, lowest: error }
        cycle:
          rounds: 5
          start: { width: 1 }
          blocks:
            probe: { parameters: { x: ['\${x - width}', '\${x + width}'] }, compute: *fit }
          repeat: { barrier: probe, lowest: error }
          until: error == 0
          next: { width: '\${width / 2}' }
      steer:
        after: refine
        cycle:
          counter: step
          rounds: 2
          blocks:
            propose:
              select: { past.csv: { from: try, table: [y] } }
              compute: { command: [sh, -c, 'n=$(wc -l < past.csv); printf "y\\n$n.0\\n$n.5\\n"'], stdout: next.csv }
            try:
              after: propose
              table: { from: propose, file: next.csv, columns: { y: number } }
              compute: { command: [echo, '\${y}'] }
          repeat: { barrier: try, group: [] }
          until: step > 9
      report:
        after: steer
        compute: { command: [echo, '\${x} \${refine.converged} \${steer.converged}'] }`;
  const lab = new Lab(t, { 's.gricol.yaml': study }).build();
  const { stderr } = await lab.runBoth(t);
  t.regex(stderr, /^superscalar: warning: steer .* ran out of rounds before step > 9 held.*\n$/);
  t.deepEqual(lab.summary('probe', 'round', 'x'), ['1 3', '1 5', '2 4.5', '2 5.5']);
  t.is(
    lab
      .runs('try')
      .map((run) => lab.fileOf(run))
      .join(''),
    '1.0\n1.5\n3.0\n3.5\n',
  );
  t.is(lab.fileOf(lab.runs('report')[0]), '5.5 true false\n');
});

test('a barrier does not wait for another branch', async (t) => {
  const study = `
    blocks:
      slow: { compute: { command: [sh, '\${study}/await', done] } }
      afterSlow: { after: { barrier: slow }, compute: { command: ['true'] } }
      quick:
        parameters: { a: [1, 2], b: [1, 2] }
        compute: { command: [echo, '{"e": \${a * 10 - b}}'], results: [e] }
      best: { after: { barrier: quick, group: [a], lowest: e }, compute: { command: ['true'] } }
      all:
        after: { barrier: best, group: [] }
        select: { t.csv: { from: best, table: [a, b, e] } }
        compute: { command: [sh, -c, 'cat t.csv; touch "$HERE/done"'] }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, await: AWAIT }).build();
  t.like(await lab.run(2), { status: 0, stderr: '' });
  t.is(lab.fileOf(lab.runs('all')[0]), 'a,b,e\n1,2,8\n2,2,18\n');
  t.is(lab.runs('afterSlow').length, 1);
});

test('nor does a cycle, a message, a merge or a table from a run', async (t) => {
  const gives = `compute: { command: [echo, '{"e": \${(x - 2.25) ^ 2}}'], results: [e] }`;
  const study = `
    blocks:
      slow: { compute: { command: [sh, '\${study}/await', done] } }
      scan: { parameters: { x: [1, 2, 3] }, ${gives} }
      good: { after: { barrier: scan, lowest: e }, if: e < 1 }
      refine:
        after: good
        cycle:
          rounds: 9
          start: { w: 1 }
          blocks:
            propose: { compute: { command: [printf, 'x\\n\${x - w}\\n\${x + w}\\n\${x}\\n'] } }
            probe:
              after: propose
              table: { from: propose, file: stdout.txt, columns: { x: number } }
              ${gives}
          repeat: { barrier: probe, lowest: e }
          until: e == 0
          next: { w: '\${w / 2}' }
      other: { parameters: { y: [1, 2] }, compute: { command: [echo, '{"f": \${y}}'], results: [f] } }
      both: { after: [refine, { barrier: other, highest: f, keep: 2 }], merge: all }
      last:
        after: { barrier: both, highest: f }
        receive: { least: { from: other, value: f, lowest: f } }
        parameters: { z: '\${x + least}' }
        compute: { command: [sh, -c, 'touch "$HERE/done"'] }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, await: AWAIT }).build();
  t.like(await lab.run(2), { status: 0, stderr: '' });
  t.deepEqual(lab.summary('last', 'round', 'x', 'y', 'z'), ['3 2.25 2 4.25']);
});

test('nor does a barrier in a study that stops a sweep or has a program', async (t) => {
  const study = `
    blocks:
      climb: { parameters: { n: [1, 2, 3] }, compute: { command: ['true'] } }
      enough: { after: climb, if: n == 2, signal: { stop: climb } }
      slow: { compute: { command: [sh, '\${study}/await', done] } }
      scan: { parameters: { x: [3, 1, 2] }, compute: { command: [echo, '{"e": \${x}}'], results: [e] } }
      best: { after: { barrier: scan, lowest: e, keep: 2 }, compute: { command: [sh, -c, 'touch "$HERE/done"'] } }
      twice: { after: best, compute: { program: ./p.ts#main, results: [y] } }
      last: { after: { barrier: twice, highest: y }, parameters: { z: '\${y + 1}' }, compute: { command: ['true'] } }`;
  const program = 'export const main = ({ x }: { x: number }) => ({ y: 2 * x });';
  const lab = new Lab(t, { 's.gricol.yaml': study, 'p.ts': program, await: AWAIT, ...ES_PACKAGE }).build();
  lab.env.SUPERSCALAR_INLINE = 'never';
  t.like(await lab.run(2), { status: 0, stderr: '' });
  t.deepEqual([lab.summary('climb', 'n'), lab.summary('last', 'x', 'z')], [['1', '2'], ['2 5']]);
});

test('two cycles go through their rounds side by side', async (t) => {
  const cycle = (own: string, other: string, rounds: number) => `
      ${own}:
        cycle:
          rounds: ${rounds}
          blocks:
            in_${own}:
              compute:
                command: [sh, -c, 'touch "$HERE/${own}\${round}"; sh "$0" ${other}\${min(round, 2)}', '\${study}/await']`;
  const study = `
    blocks:${cycle('a', 'b', 2)}${cycle('b', 'a', 3)}`;
  const lab = new Lab(t, { 's.gricol.yaml': study, await: AWAIT }).build();
  t.like(await lab.run(2), { status: 0, stdout: 'in_a: 2 ran\nin_b: 3 ran\n' });
});

test("the tasks of a program go to the study's workers", async (t) => {
  const study = `
    blocks:
      sum: { parameters: { n: [3, 4] }, compute: { program: ./p.ts#main, results: [total] } }`;
  const program = `
    /** @task @cost 1 */
    function square(i: number) { return i * i; }
    export function main({ n }: { n: number }) {
      let total = 0;
      for (let i = 1; i <= n; i++) total += square(i);
      return { total };
    }`;
  const lab = new Lab(t, { 's.gricol.yaml': study, 'p.ts': program, ...ES_PACKAGE }).build();
  lab.env.SUPERSCALAR_INLINE = 'never';
  await lab.runBoth(t);
  t.deepEqual(lab.summary('sum', 'total'), ['14', '30']);
  t.is(readEvents(lab.path('events')).filter(({ where }) => where === 'worker').length, 7);
});

needing('mpirun').test('runs get their cores and licences, and an MPI program its ranks', async (t) => {
  const study = `
    licences: { solver: 1 }
    blocks:
      mpi:
        parameters: { ranks: [3, 2] }
        compute:
          command: [mpirun, -n, '\${cores}', sh, -c, 'echo $OMPI_COMM_WORLD_RANK of $OMPI_COMM_WORLD_SIZE']
          env: { OMPI_ALLOW_RUN_AS_ROOT: 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1 }
          resources: { cores: '\${ranks}', memory: 100MB, time: 1min }
      licensed:
        parameters: { i: [1, 2, 3] }
        compute: { command: [sleep, 0.05], resources: { licences: [solver], memory: 200MB } }`;
  const lab = new Lab(t, { 's.gricol.yaml': study }).build();
  t.deepEqual(await lab.run(4), { status: 0, stdout: 'mpi: 2 ran\nlicensed: 3 ran\n', stderr: '' });
  t.deepEqual(
    lab.runs('mpi').map((run) => lab.fileOf(run).trim().split('\n').sort()),
    [
      ['0 of 3', '1 of 3', '2 of 3'],
      ['0 of 2', '1 of 2'],
    ],
  );
  for (const calls of [lab.calls('mpi'), lab.calls('licensed')]) {
    t.true(calls.every(({ where }) => where === 'worker'));
    t.is(peakOverlap(calls), 1);
  }
  lab.write({ 's.gricol.yaml': study.replace('200MB', '1GB') });
  t.regex(
    (await lab.build().run(0, '--dry-run')).stdout,
    /^mpi: 2 already finished\nlicensed: 3 already finished/,
  );
});

test('check, --report and --explain speak of blocks, and not of the code that is made from them', async (t) => {
  const study = `
    blocks:
      slow: { compute: { command: [sleep, '0.3'] } }
      scan: { parameters: { x: [1, 2] }, compute: { function: ./f.ts#count, results: [e] } }
      best: { after: { barrier: scan, lowest: e, keep: 2 }, compute: { command: ['true'] } }`;
  const model = 'export const count = () => ({ e: (process.title = "study").length });';
  const lab = new Lab(t, { 's.gricol.yaml': study, 'f.ts': model, ...ES_PACKAGE }).build();
  const checked = formatFindings(checkProgram(lab.path('s.gricol.yaml')).findings);
  t.regex(checked, /s.gricol.yaml:3:7: loop over slow: parallel/);
  Object.assign(lab.env, { SUPERSCALAR_EXPLAIN: '1', SUPERSCALAR_REPORT: '1' });
  const { stderr } = await lab.run(2);
  t.regex(stderr, /s.gricol.yaml:4: 2 calls of scan ran on the main thread/);
  t.notRegex(checked + stderr, /run_|gathering|between blocks|\.mts|one loop/);
});
