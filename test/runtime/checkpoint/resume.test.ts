// Each task here returns a random number, so a call was replayed if its number is the one from the run before.
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { canWatchPrograms } from '../files/watching.js';
import type { Manifest } from '../../../runtime/manifest.js';
import { planProgram } from '../../../scripts/harness/compiler.js';
import { runNode } from '../../../scripts/harness/run.js';
import { CLI, Project, workspace } from './project.js';
import { flipByte } from './support.js';

test.serial('after each edit, exactly the calls that it affects run again', async (t) => {
  const source = (top: string, factor: number, pages: string) => `${top}
    import { execFileSync } from 'node:child_process';
    import fs from 'node:fs';
    import { marked } from 'marked';
    function scale(n: number) { return n * ${factor}; }
    /** @task @in file */
    function page(file: string) { return marked.parse(fs.readFileSync(file, 'utf8')).toString().length + Math.random(); }
    /** @task */
    function scaled(n: number) { return scale(n) + Math.random(); }
    /** @task */
    function applied(f: (n: number) => number) { return f(1) + Math.random(); }
    /** @task */
    function draw() { return Math.random(); }
    /** @task */
    function mode() { return process.env.MODE + ' ' + Math.random(); }
    /** @task */
    function word() { return process.argv[2] + ' ' + Math.random(); }
    /** @task @inout data */
    function fill(data: Float64Array, rest: number[]) { data[1] = Math.random() + rest.length + process.cwd().length; }
    /** @task */
    function hidden() { return fs.existsSync('flag') + ' ' + Math.random(); }
    /** @task */
    async function later() { await new Promise((done) => setTimeout(done, 1)); return Math.random(); }
    /** @task */
    function fails() { throw new Error(String(Math.random())); }
    for (const name of ${pages}) console.log(name, page(name));
    console.log('scaled', scaled(1));
    console.log('applied', applied((n) => scale(n)));
    const draws = [draw(), draw(), draw()];
    console.log('draws', new Set(draws).size, draws.join());
    console.log('mode', mode());
    console.log('word', word());
    const data = new Float64Array(5000);
    data[4321] = Number(fs.readFileSync('number', 'utf8'));
    fill(data, Array.from({ length: 100 }, (_, i) => i + 0.5));
    console.log('array', data[1]);
    console.log('hidden', hidden());
    console.log('later', await later());
    try { fails(); } catch (error) { console.log('fails', String(error)); }`;
  const large = 'text '.repeat(4000);
  const project = new Project('edits', {
    'main.ts': source('', 2, "['a', 'b']"),
    a: large,
    b: large,
    number: '1',
  });
  t.regex((await project.run()).stdout, /^draws 3 /m);

  project.write({ a: large, b: `${large.slice(1)}!`, number: '2', flag: '' });
  const edited = await project.run({ NOISE: 'abc', SUPERSCALAR_WORKERS: '1' }, 'other');
  t.deepEqual(edited.fresh, ['b', 'word', 'array', 'hidden', 'fails']);

  const moved = '/** @task */\nfunction first() { return 1; }\nconsole.log("first", first());\n';
  project.write({ 'main.ts': source(moved, 3, "['c', 'b', 'a']"), c: '' });
  const { fresh, stderr } = await project.run({ MODE: 'fast' }, 'other');
  t.deepEqual([fresh, stderr], [['first', 'c', 'scaled', 'applied', 'mode', 'fails'], '']);
});

test.serial('a fingerprint follows what a task reaches, and nothing else', (t) => {
  const source = `
    const RATE = 2;
    enum Level { Low = RATE }
    class Shape {
      side = 1;
      area() { return this.side * 3; }
      label() { return 'shape'; }
    }
    function deep(n: number) { return n + RATE; }
    function helper(n: number) { return deep(n) /* note */ * 5; }
    /** @task */ function viaHelper(n: number) { return helper(n); }
    /** @task */ function viaEnum() { return Level.Low; }
    /** @task */ function viaMethod(shape: Shape) { return shape.area(); }
    /** @task */ function viaNew() { return new Shape().label(); }
    /** @task */ function viaName(shape: any, name: string) { return shape[name](); }
    viaHelper(1); viaEnum(); viaMethod(new Shape()); viaNew(); viaName(new Shape(), 'area');`;
  const { root } = new Project('fingerprints', {});
  const fingerprints = (text: string) => {
    fs.writeFileSync(join(root, 'main.ts'), text);
    const { outputs } = planProgram(join(root, 'main.ts'), join(root, 'built'));
    const json = outputs.map((output) => /\.\.\.(\{"version".*\}) \}/.exec(output.text)?.[1]).find(Boolean);
    return (JSON.parse(json!) as Manifest).tasks;
  };
  const before = fingerprints(source);
  const changedBy = (...edits: [string, string][]) =>
    fingerprints(edits.reduce((text, [from, to]) => text.replace(from, to), source))
      .filter(({ code }, id) => code!.digest !== before[id].code!.digest)
      .map(({ name }) => name);
  t.deepEqual(changedBy(['/* note */ *', '   *'], ['side = 1', 'side = 2']), ['viaNew']);
  t.deepEqual(changedBy(['RATE = 2', 'RATE = 4'], ['* 3', '* 4']), [
    'viaHelper',
    'viaEnum',
    'viaMethod',
    'viaName',
  ]);
});

(canWatchPrograms() ? test.serial : test.serial.skip)(
  'an external program is replayed until its tool changes, and one in place is undone',
  async (t) => {
    const project = new Project('programs', {
      tool: '#!/bin/sh\necho $$ > "$1"',
      log: 'old\n',
      'main.ts': `import { execSync } from 'node:child_process';
      import fs from 'node:fs';
      /** @task @out file */
      function make(file: string) { execSync('tool ' + file); }
      /** @task @inout log */
      function note(log: string, hidden: object) { execSync('echo noted >> ' + log); return hidden; }
      make('made');
      console.log('made', fs.readFileSync('made', 'utf8').trim());
      note('log', new WeakMap());
      if (fs.existsSync('fail')) process.kill(process.pid, 'SIGKILL');`,
    });
    const tool = join(workspace, 'tool');
    fs.renameSync(join(project.root, 'tool'), tool);
    const PATH = `${workspace}:${process.env.PATH}`;
    fs.writeFileSync(join(project.root, 'fail'), '');
    t.is((await project.run({ PATH })).status, 'SIGKILL');
    fs.rmSync(join(project.root, 'fail'));
    t.like(await project.run({ PATH, SSH_TTY: 'another login' }), {
      fresh: { length: 0 },
      status: 0,
    });
    t.is(project.read('log'), 'old\nnoted\n');

    fs.appendFileSync(tool, '\n');
    t.deepEqual((await project.run({ PATH })).fresh, ['made']);
    t.is(project.read('log'), 'old\nnoted\nnoted\n');
  },
);

test.serial('a second run is refused; damage and the limit give warnings; prune makes room', async (t) => {
  const project = new Project('folder', {
    'main.ts': `import fs from 'node:fs';
      /** @task */
      function text(n: number) { return Math.random() + 'x'.repeat(1000 * n); }
      for (const n of process.argv.slice(2)) console.log(n, text(Number(n)));
      while (fs.existsSync('hold')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`,
    hold: '',
  });
  const first = project.run({}, '1', '2');
  const segments = () => fs.readdirSync(project.checkpoint).filter((name) => name.startsWith('calls-'));
  while (!fs.existsSync(project.checkpoint) || segments().length === 0) await setTimeout(20);
  const second = await project.run();
  t.is(second.status, 2);
  t.regex(second.stderr, /^superscalar: the checkpoint .* is in use by process \d+ on .*another folder\.\n$/);
  fs.rmSync(join(project.root, 'hold'));
  await first;
  t.is(fs.statSync(project.checkpoint).mode & 0o777, 0o700);

  flipByte(join(project.checkpoint, segments()[0]), -100);
  const { fresh, stderr, status } = await project.run(
    { SUPERSCALAR_CHECKPOINT_LIMIT: '20kB' },
    '1',
    '2',
    '30',
  );
  t.deepEqual([fresh, status], [['2', '30'], 0]);
  t.regex(stderr, /^superscalar: .* has damaged records.*\nsuperscalar: .* its limit of 20 kB.*\n$/);

  const pruned = await runNode([CLI, 'prune', 'checkpoint'], { cwd: project.root });
  t.regex(pruned.stdout, /^Removed 0 calls \(2\.\d+ kB\), and kept 2 calls \(3\.\d+ kB\)\.\n$/);
});
