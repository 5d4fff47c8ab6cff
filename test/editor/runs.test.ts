import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'ava';
import type { LaunchStatus, RunForecast } from '../../bin/editor/model/run-protocol.js';
import { Workspace } from '../compiler/workspace.js';
import { until } from '../deploy/machine.js';
import { serveWorkflow } from './served.js';

const countsOf = ({ steps }: LaunchStatus) =>
  steps.map(
    ({ step, done, total, reused, running, failed }) =>
      `${step} ${done}/${total} reused ${reused} running ${running} failed ${failed}`,
  );
const verdictsOf = (forecast: RunForecast | null) =>
  forecast!.steps.map(({ step, due, possible, current, reasons }) => [
    step,
    due,
    possible,
    current,
    ...reasons.map(({ why }) => why),
  ]);

const FLOW = `
count(f) := { dir = "bin"; exec = "count.sh"; args = $f }
gather := { exec = "sh"; args = "-c", "cat *.n > all; cd \\"$HERE\\"; touch .waits; until [ -e .go ]; do sleep 0.1; done" }
pforeach f of "*.txt" do count($f) endpforeach;
gather
`;
const COUNT =
  '#!/bin/sh\ngrep -q bad "$1" && { echo "$1 is <b>bad</b>" >&2; exit 3; }\nwc -w < "$1" > "$1.n"\n';

test.serial('a workflow is tried, run, stopped and resumed, by editors that come and go', async (t) => {
  const space = new Workspace(t, {
    'flow.gel': FLOW,
    'bin/count.sh': COUNT,
    'input/a.txt': 'a b\n',
    'input/b.txt': 'c\n',
  });
  fs.chmodSync(space.path('bin/count.sh'), 0o755);
  const visible = (): string[] => fs.readdirSync(space.root).filter((name) => !name.startsWith('.'));
  let editor = await serveWorkflow(t, space, 'flow.gel');

  const [overtaken, first] = await Promise.all([
    editor.ask('runs.forecast', {}),
    editor.ask('runs.forecast', {}),
  ]);
  t.deepEqual(overtaken, first);
  t.deepEqual(verdictsOf(first)[0], ['count', 2, 0, 0, 'no earlier run of it has succeeded']);
  t.deepEqual(visible(), ['bin', 'flow.gel', 'input']);

  await editor.ask('runs.try', { step: 'count', label: 'count("b.txt")' });
  const trial = await editor.follow('trial');
  t.like(trial, { state: 'finished', tried: 'count', calls: [{ state: 'done', command: 'count.sh b.txt' }] });
  t.is(await editor.read(`${trial.calls[0].folder}/b.txt.n`), '1\n');

  await editor.ask('runs.start', {});
  await t.throwsAsync(editor.ask('runs.try', { step: 'count' }), { message: /running already/ });
  await until('the last job', () => space.has('.waits'));
  await editor.end();
  editor = await serveWorkflow(t, space, 'flow.gel');
  const live = await editor.follow('run', ({ steps }) => steps[0]?.done === 2 && steps[1]?.running === 1);
  t.deepEqual(countsOf(live), [
    'count 2/2 reused 1 running 0 failed 0',
    'gather 0/1 reused 0 running 1 failed 0',
  ]);
  t.is(
    live.command,
    'superscalar run --checkpoint flow.checkpoint flow.gel --input input --output flow.results',
  );
  t.false(live.log.includes('token'));
  await editor.ask('runs.stop', {});
  t.like(await editor.follow('run'), { state: 'stopped', calls: [] });

  // This one ends while no editor is there.
  fs.rmSync(space.path('.waits'));
  await editor.ask('runs.start', {});
  await editor.end();
  space.write({ '.go': '' });
  await until('the output', () => space.has('flow.results/all'));
  editor = await serveWorkflow(t, space, 'flow.gel');
  const whole = await editor.follow('run');
  t.is(whole.state, 'finished');
  t.deepEqual(countsOf(whole), [
    'count 2/2 reused 2 running 0 failed 0',
    'gather 1/1 reused 0 running 0 failed 0',
  ]);
  t.like(await editor.ask('outputs.list', { folder: 'flow.results', search: 'AL' }), {
    entries: [{ name: 'all', bytes: 4 }],
    count: 1,
  });

  space.write({ 'input/a.txt': 'bad\n' });
  t.deepEqual(verdictsOf(await editor.ask('runs.forecast', {}))[0], ['count', 1, 0, 1, 'a.txt has changed']);
  await editor.ask('runs.start', {});
  const {
    state,
    calls: [failure],
  } = await editor.follow('run');
  t.is(state, 'failed');
  t.like(failure, { step: 'count', state: 'failed', line: 4, command: 'count.sh a.txt' });
  t.regex(failure.output!, /a\.txt is <b>bad<\/b>/);
  t.is(await editor.read(`${failure.folder}/a.txt`), 'bad\n');

  const outside = new Workspace(t, { secret: 'x' });
  fs.symlinkSync(outside.path('secret'), space.path('flow.results/link'));
  for (const name of ['flow.results/link', outside.path('secret')])
    await t.throwsAsync(editor.read(name), { message: /outside the workflow's folder/ });
  await t.throwsAsync(editor.ask('outputs.list', { folder: outside.root }), { message: /outside/ });
});

test.serial('a study that is killed from elsewhere is interrupted, and resumes', async (t) => {
  const study = `blocks:
    wait:
      parameters: { n: [1, 2] }
      compute: { command: [sh, -c, 'cd "$HERE"; until [ \${n} = 1 ] || [ -e .go ]; do sleep 0.1; done'] }`;
  const space = new Workspace(t, { 's.gricol.yaml': study });
  const editor = await serveWorkflow(t, space, 's.gricol.yaml');
  await editor.ask('runs.start', {});
  await until('the first run', async () => (await editor.ask('results.overview', {})).blocks.length > 0);
  const { stdout } = spawnSync('pgrep', ['-P', String(editor.pid)], { encoding: 'utf8' });
  t.regex(stdout, /^[1-9]\d*\n$/);
  process.kill(parseInt(stdout), 'SIGKILL');
  t.is((await editor.follow('run')).state, 'interrupted');
  space.write({ '.go': '' });
  await editor.ask('runs.start', {});
  t.deepEqual(countsOf(await editor.follow('run')), ['wait 2/2 reused 1 running 0 failed 0']);
});

test.serial('a run that cannot begin says why', async (t) => {
  const space = new Workspace(t, { 'flow.gel': 'nothing' });
  const editor = await serveWorkflow(t, space, 'flow.gel');
  await t.throwsAsync(editor.ask('runs.configure', { workers: 1.5 }), { message: /whole number/ });
  await editor.ask('runs.configure', { place: 'cluster' });
  await t.throwsAsync(editor.ask('runs.start', {}), { message: /No cluster is set up/ });
  await editor.ask('runs.configure', { place: 'local' });
  await editor.ask('runs.start', {});
  const { state, log } = await editor.follow('run');
  t.is(state, 'failed');
  t.regex(log, /flow\.gel:1.*error/);
});
