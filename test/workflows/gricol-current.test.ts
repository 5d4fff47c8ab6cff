import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import Database from 'libsql';
import { openExperiments } from '../../runtime/workflows/experiments/index.js';
import { pruneRuns } from '../../runtime/workflows/experiments/prune.js';
import { formatResults, type ResultsQuery } from '../../runtime/workflows/experiments/results.js';
import { ES_PACKAGE, ROOT } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { Lab } from './studies.js';

function listed(lab: Lab, columns: string, query: ResultsQuery = {}): string[] {
  const text = formatResults(lab.path('s.results'), { format: 'csv', columns: columns.split(','), ...query });
  return text.trim().split('\n').slice(1);
}

needing('strace').test(
  'a run is made again after a change to what it read, and after no other',
  async (t) => {
    const study = `
    blocks:
      called: { compute: { function: ./f.ts#f, results: [y] } }
      script: { compute: { command: [./tool], results: [y] } }`;
    const lab = new Lab(t, {
      ...ES_PACKAGE,
      's.gricol.yaml': study,
      'f.ts': `import { readFileSync } from 'node:fs';
      import { model } from './lib/model.js';
      export const f = () => ({ y: model(Number(readFileSync(['da', 'ta'].join(''), 'utf8'))) });`,
      'lib/model.ts': 'export const model = (x: number) => 10 * x;',
      data: '2',
      tool: '#!/bin/sh\n. "$(dirname "$0")/lib/k.sh"\necho "{\\"y\\": $K}"\n',
      'lib/k.sh': 'K=1',
    }).build();
    fs.chmodSync(lab.path('tool'), 0o755);
    const run = async (...args: string[]) => (await lab.run(0, ...args)).stdout;
    await lab.run(2);
    t.is(lab.calls('called')[0].where, 'worker');

    lab.write({ README: 'notes', 'lib/other.sh': '' });
    lab.env.SLURM_JOB_ID = '7';
    t.is(await run('--force', 'script'), 'called: 1 already finished\nscript: 1 ran\n');
    lab.write({ data: '3', 'lib/k.sh': 'K=5' });
    t.regex(
      await run('--dry-run'),
      /^called: .*\n {2}because data has changed\nscript: .*\n {2}because lib\/k.sh has changed\n/,
    );
    t.regex((await lab.cli('results', 's.gricol.yaml')).stderr, /may be out of date: \S+ has changed/);
    await run();
    t.deepEqual(listed(lab, 'y'), ['30', '5']);
    lab.write({
      'lib/model.ts': 'export const model = (x: number) => x * +(process.env.MODEL_GAIN ?? 100);',
    });
    await lab.build().run(0);
    t.deepEqual(listed(lab, 'y'), ['300', '5']);
    lab.env.MODEL_GAIN = '2';
    t.is(await run(), 'called: 1 ran\nscript: 1 already finished\n');
    t.deepEqual(listed(lab, 'y'), ['6', '5']);
  },
);

for (const [file, text, ...args] of [
  ['s.gricol.yaml', 'blocks: { a: { parameters: { i: [1, 2, 3, 4] }, compute: { command: [tool] } } }'],
  ['s.gel', 'a(i) := { exec = "env"; args = "tool", $i }\npfor i = 1 to 4 do a($i) endpfor', '--output=out'],
])
  needing('strace').test(`warm workers see a tool that has come onto the PATH, for ${file}`, async (t) => {
    const tool = (word: string) => `#!/bin/sh\necho ${word} >> "$HERE/log"; sleep 0.05\n`;
    const lab = new Lab(t, { [`flow/${file}`]: text, 'second/tool': tool('old'), 'first/next': tool('new') });
    for (const name of ['second/tool', 'first/next']) fs.chmodSync(lab.path(name), 0o755);
    lab.env.PATH = `${lab.path('first')}:${lab.path('second')}:${process.env.PATH}`;
    const run = async () => {
      const outcome = await lab.cli(
        'run',
        '--warm=1m',
        '--workers=2',
        '--checkpoint=saved',
        `flow/${file}`,
        ...args,
      );
      t.like(outcome, { status: 0, stderr: '' });
    };
    try {
      await run();
      await run();
      fs.renameSync(lab.path('first/next'), lab.path('first/tool'));
      await run();
    } finally {
      await lab.cli('warm', 'stop');
    }
    t.is(lab.read('log'), `${'old\n'.repeat(4)}${'new\n'.repeat(4)}`);
  });

test('superseded runs are marked, hidden and pruned, and other arguments keep theirs', async (t) => {
  const study = (doses: string, factor: number) => `
    blocks:
      a:
        parameters: { dose: [${doses}] }
        compute: { command: [sh, -c, '[ \${dose} != 0 ] && echo y \${dose * ${factor}}'], results: { y: { pattern: 'y (.*)' } } }
      b: { after: a, compute: { command: [echo, '\${y}'] } }`;
  const lab = new Lab(t, { 's.gricol.yaml': study('1, 20', 2) }).build();
  await lab.run(0);
  await lab.run(0, 'dose=5');
  t.deepEqual(listed(lab, 'y', { block: 'a' }), ['2', '40', '10']);

  lab.write({ 's.gricol.yaml': study('1, 2', 3) });
  await lab.build().run(0, 'dose=0');
  t.deepEqual(listed(lab, 'dose,status'), ['0,failed']);
  t.throws(() => pruneRuns(lab.path('s.results')), { message: /was cut short/ });
  await lab.run(0);
  t.deepEqual(listed(lab, 'block,dose,y', { status: 'finished' }), ['a,1,3', 'b,1,', 'a,2,6', 'b,2,']);
  t.deepEqual(listed(lab, 'block,dose', { status: 'superseded' }), ['a,20', 'b,20', 'a,5', 'b,5']);
  t.is(listed(lab, 'run', { all: true }).length, 9);
  t.deepEqual(lab.summary('a', 'y'), ['3', '6']);

  t.regex((await lab.cli('prune', 's.gricol.yaml')).stdout, /^Removed 4 superseded runs .*, and kept 5\.\n$/);
  t.is(fs.readdirSync(lab.path('s.results/runs/b')).length, 2);
  t.is((await lab.run(0)).stdout, 'a: 2 already finished\nb: 2 already finished\n');
});

test('a database of version 1 is read without a change, and migrated with all its runs', (t) => {
  const lab = new Lab(t, {});
  fs.cpSync(path.join(ROOT, 'test/workflows/specimens/study-1'), lab.root, { recursive: true });
  const file = lab.path('s.results/experiments.db');
  const before = fs.readFileSync(file);
  const runs = formatResults(lab.path('s.results'), { format: 'json' });
  t.is(JSON.parse(runs).length, 3);
  t.deepEqual(fs.readFileSync(file), before);
  openExperiments(lab.path('s.results')).close();
  t.like(new Database(file).prepare('PRAGMA user_version').get(), { user_version: 2 });
  t.is(formatResults(lab.path('s.results'), { format: 'json' }), runs);
});

test('values reach programs and results as written, and nan is a failure', async (t) => {
  const study = `
    blocks:
      inline:
        parameters: { v: [3.1, 3.10], seed: 9007199254740993, code: 007 }
        compute: { command: [echo, '\${v} \${seed} \${code} \${v * 10}'] }
      typed:
        after: { barrier: inline, highest: v }
        parameters: { x: 1e-3 }
        compute: { function: ./f.ts#f, results: [sum] }
      rows:
        table: t.csv
        compute:
          command: [echo, '{"well_id": "\${well}", "e": \${Energy_kJ}}']
          results: [well_id, e]`;
  const lab = new Lab(t, {
    ...ES_PACKAGE,
    's.gricol.yaml': study,
    'f.ts': 'export const f = ({ x }: { x: number }) => ({ sum: x + 1 });',
    't.csv': 'well,Energy (kJ),gap\n1E2,1,\n10E1,2,3\n10E1,2,3\nA1,NaN,1\nA2,low,1\n',
  }).build();
  const { stderr } = await lab.runBoth(t, '--keep-going');
  t.regex(
    stderr,
    /error: rows well=A1 Energy_kJ=NaN .* failed\. It gave NaN for the result e, which is not a finite/,
  );
  t.deepEqual(
    lab.runs('inline').map((run) => lab.fileOf(run)),
    ['3.1 9007199254740993 007 31\n', '3.10 9007199254740993 007 31\n'],
  );
  t.deepEqual(listed(lab, 'well_id,rows.replicate', { block: 'rows', status: 'finished' }), [
    '1E2,1',
    '10E1,1',
    '10E1,2',
  ]);
  t.deepEqual(listed(lab, 'v', { matches: ['v=3.10'] }), ['3.10']);
  t.like(lab.runs('typed')[0], { parameters: { x: 0.001 }, written: { x: '1e-3' }, results: { sum: 1.001 } });
  lab.write({ 's.gricol.yaml': study.replace('${well}', '${gap}') });
  t.throws(() => lab.build(), { message: /t\.csv, line 2, has no value for gap/ });
});
