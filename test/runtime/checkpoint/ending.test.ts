// Which runs are undone. The program copies rows to a history, and ends as the file `end` says, if that is there.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { runNode } from '../../../scripts/harness/run.js';
import { CLI, Project } from './project.js';

const SOURCE = `import { execSync } from 'node:child_process';
  import fs from 'node:fs';
  /** @task */
  function weigh(row: string) { return row + fs.readFileSync('weights', 'utf8'); }
  const source = process.argv[2] === '-' ? 0 : 'today';
  for (const row of fs.readFileSync(source, 'utf8').split(',')) fs.appendFileSync('history', weigh(row) + ' ');
  for (const name of fs.readdirSync('inbox')) fs.renameSync('inbox/' + name, name);
  fs.writeFileSync('total', String(Number(fs.readFileSync('total', 'utf8')) + 1));
  execSync('printf x >> marks');
  if (fs.existsSync('end/exit')) process.exit(1);
  if (fs.existsSync('end/throw')) throw new Error('alarm');
  if (fs.existsSync('end/kill')) process.kill(process.pid, 'SIGKILL');
  if (fs.existsSync('end/signal')) {
    process.on('SIGTERM', () => process.exit(143));
    process.kill(process.pid, 'SIGTERM');
    setTimeout(() => {}, 60_000);
  }`;

const project = new Project('nightly', { 'main.ts': SOURCE });
const at = (name: string) => join(project.root, name);
const state = () => ['history', 'total', 'marks'].map((name) => project.read(name));
const kept = () => fs.readdirSync(project.checkpoint).filter((name) => name.startsWith('kept-'));

async function endBy(way: string, start = () => project.run() as Promise<unknown>): Promise<void> {
  for (const name of ['checkpoint', 'inbox']) fs.rmSync(at(name), { recursive: true, force: true });
  project.write({
    today: 'a,b',
    weights: '1',
    history: 'old ',
    total: '0',
    marks: '',
    'inbox/first': 'mail',
  });
  project.write({ [`end/${way}`]: '' });
  await start();
  fs.rmSync(at('end'), { recursive: true });
}

for (const way of ['exit', 'throw']) {
  test.serial(`a run that ends by ${way} has finished`, async (t) => {
    await endBy(way);
    t.is((await project.run()).stderr, '');
    t.deepEqual(state(), ['old a1 b1 a1 b1 ', '2', 'xx']);
  });
}

for (const way of ['kill', 'signal']) {
  test.serial(`a run that ends by ${way} is resumed, and copies go once their bytes are back`, async (t) => {
    await endBy(way);
    project.write({ today: 'a,b' });
    const { stderr } = await project.run();
    t.regex(stderr, /^superscalar: resuming .* copies are under \S+kept-\S+\.\n$/);
    t.deepEqual([state(), project.read('first'), kept()], [['old a1 b1 ', '1', 'x'], 'mail', []]);
  });
}

test.serial('what a resumed run does not write again stays in a copy', async (t) => {
  project.write({ 'main.ts': SOURCE.replace("weigh(row) + ' '", 'weigh(row) + process.pid') });
  t.teardown(() => project.write({ 'main.ts': SOURCE }));
  await endBy('kill');
  const history = project.read('history');
  const [, folder] = /copies are under (\S+)\.\n$/.exec((await project.run()).stderr)!;
  t.is(fs.readFileSync(folder + at('history'), 'utf8'), history);
});

for (const [what, files, args, added, reason] of [
  ['an input of the main program', { today: 'c,d' }, [], 'c1 d1 ', /its input \S+today has changed/],
  ['an input of a task', { weights: '2' }, [], 'a2 b2 ', /its input \S+weights has changed/],
  ['a folder that was listed', { 'inbox/second': '' }, [], 'a1 b1 ', /second has come or gone/],
  ['a file that was moved away', { 'inbox/first': 'more' }, [], 'a1 b1 ', /first has (changed|come)/],
  ['the arguments', {}, ['other'], 'a1 b1 ', /other arguments/],
  ['the program', { 'main.ts': SOURCE.replace("'alarm'", "'fixed'") }, [], 'a1 b1 ', /program has changed/],
] as const) {
  test.serial(`after a change to ${what}, nothing is undone`, async (t) => {
    await endBy('kill');
    project.write(files);
    const { stderr } = await project.run({}, ...args);
    t.regex(stderr, reason);
    t.deepEqual(state(), [`old a1 b1 ${added}`, '2', 'xx']);
    t.is(fs.readFileSync(/are under (\S+)\.\n$/.exec(stderr)![1] + at('total'), 'utf8'), '0');
  });
}

test.serial('a run is resumed only with the variables that it may have read', async (t) => {
  const daily = new Project('daily', {
    'node_modules/stage/index.js': 'exports.stage = process.env.STAGE;',
    'main.ts': `import { execSync } from 'node:child_process';
      import fs from 'node:fs';
      import { stage } from 'stage';
      /** @task */
      function label(n: number) { return process.argv[2] ? execSync('printenv').length && n : n; }
      fs.appendFileSync('log', [process.env.DAY, stage, label(1)].join('') + ' ');
      process.kill(process.pid, 'SIGKILL');`,
  });
  const first = { DAY: 'mon', STAGE: 'a', OTHER: '1', SLURM_JOB_ID: '1' };
  const logAfter = async (changes: object, ...args: string[]): Promise<string> => {
    fs.rmSync(daily.checkpoint, { recursive: true, force: true });
    daily.write({ log: '' });
    await daily.run(first, ...args);
    await daily.run({ ...first, ...changes }, ...args);
    return daily.read('log');
  };
  t.is(await logAfter({ DAY: 'tue' }), 'mona1 tuea1 ');
  t.is(await logAfter({ STAGE: 'b' }), 'mona1 monb1 ');
  t.is(await logAfter({ OTHER: '2' }), 'mona1 ');
  t.is(await logAfter({ OTHER: '2' }, 'spawn'), 'mona1 mona1 ');
  t.is(await logAfter({ SLURM_JOB_ID: '2' }, 'spawn'), 'mona1 ');
  daily.write({
    'node_modules/stage/index.js': "const { env } = process; exports.stage = env['STA' + 'GE'];",
  });
  t.is(await logAfter({ STAGE: 'b' }), 'mona1 monb1 ');
});

test.serial('a run that has read a pipe is not undone', async (t) => {
  const pipe = (input: string) =>
    spawnSync(process.execPath, ['built/main.js', '-'], {
      cwd: project.root,
      env: { ...process.env, SUPERSCALAR_CHECKPOINT: 'checkpoint' },
      input,
    });
  await endBy('kill', () => Promise.resolve(pipe('tue')));
  t.regex(pipe('wed').stderr.toString(), /it read \/dev\/stdin/);
  t.is(project.read('history'), 'old tue1 wed1 ');
});

test.serial(
  'under `run`, another program leaves the files alone, and an edit ends the resumption',
  async (t) => {
    const run = (entry: string) =>
      runNode([CLI, 'run', '--checkpoint', 'checkpoint', entry], { cwd: project.root, timeoutMs: 120_000 });
    project.write({ 'plot.ts': '', 'end/kill': '' });
    await endBy('kill', async () => [await run('main.ts'), await run('plot.ts'), await run('main.ts')]);
    t.is(project.read('history'), 'old a1 b1 ');
    fs.appendFileSync(at('main.ts'), '\nconsole.log();');
    t.regex((await run('main.ts')).stderr, /program has changed/);
    t.is(project.read('history'), 'old a1 b1 a1 b1 ');
  },
);

test.serial('the changes of a module that loads before any task are undone too', async (t) => {
  const early = new Project('early', {
    'first.ts': "import fs from 'node:fs';\nfs.appendFileSync('log', 'first ');",
    'work.ts': `import fs from 'node:fs';
      /** @task */
      function twice(n: number) { return 2 * n; }
      console.log(twice(1));
      if (fs.existsSync('kill')) process.kill(process.pid, 'SIGKILL');`,
    'main.ts': "import './first.js';\nimport './work.js';",
    kill: '',
  });
  await early.run();
  fs.rmSync(join(early.root, 'kill'));
  await early.run();
  t.is(early.read('log'), 'first ');
});
