import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import ava, { type ExecutionContext } from 'ava';
import { Cluster, Service } from '../../scripts/harness/cluster.js';
import { readEvents } from '../../scripts/harness/events.js';
import { ES_PACKAGE, ROOT } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { Lab } from './studies.js';

const { test, path: redis } = needing('redis-server');
const SH = 'sh(script) := { exec = "sh"; args = "-c", $script }\n';
let cluster: Cluster;
let hidden: string;

/** Worker `b` has a tag, and a tool that nobody else has. No worker sees the workspaces. */
ava.before(async () => {
  if (!redis) return;
  cluster = await Cluster.start();
  hidden = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-master-')));
  fs.writeFileSync(`${cluster.folder}/rare`, '#!/bin/sh\necho "rare $1"\nexit ${2:-0}\n', { mode: 0o755 });
  const env = { PATH: `${process.env.PATH}:${cluster.folder}` };
  await Promise.all([
    cluster.addWorker('a', { hidden }),
    cluster.addWorker('b', { hidden, env, flags: ['--tags', 'rare'] }),
  ]);
  process.env.TMPDIR = hidden;
});

ava.after.always(async () => {
  if (!redis) return;
  await cluster.stop();
  fs.rmSync(hidden, { recursive: true, force: true });
});

class RemoteLab extends Lab {
  constructor(t: ExecutionContext, files: Record<string, string>) {
    super(t, files);
    this.env.SUPERSCALAR_QUIET = '1';
    for (const [name, text] of Object.entries(files))
      if (text.startsWith('#!')) fs.chmodSync(this.path(name), 0o755);
  }

  static ofSample(t: ExecutionContext, name: string): RemoteLab {
    const lab = new RemoteLab(t, ES_PACKAGE);
    fs.cpSync(`${ROOT}/samples/workflows/${name}`, lab.root, {
      recursive: true,
      filter: (file) => !file.endsWith('/out'),
    });
    return lab;
  }

  async remotely(workers: number, ...args: string[]) {
    this.env.SUPERSCALAR_CLUSTER = cluster.url;
    const outcome = await this.run(workers, ...args);
    delete this.env.SUPERSCALAR_CLUSTER;
    return outcome;
  }

  /** Why calls of the last run ran on the master. With no local worker, all others were remote. */
  get reasons(): string[] {
    const calls = readEvents(this.path('events')).filter(({ where }) => where === 'main');
    return calls.map(({ task, reason }) => `${task}: ${reason}`);
  }

  contents(folder: string) {
    const describe = (name: string) => [name, fs.statSync(this.path(name)).mode, this.read(name)];
    return this.has(folder) && this.list(folder).map((name) => describe(`${folder}/${name}`));
  }

  /** Runs it here and in the cluster, which must come to the same. */
  async compare(t: ExecutionContext, output: string, ...args: string[]) {
    const ends = [];
    for (const run of [this.run, this.remotely]) {
      fs.rmSync(this.path(output), { recursive: true, force: true });
      const outcome = await run.call(this, 0, '--output', output, ...args);
      ends.push({ ...outcome, results: output === 'out' ? this.contents(output) : this.snapshot() });
    }
    t.deepEqual(ends[1], ends[0]);
    return ends[0];
  }

  /** Starts a remote run, and kills it once `isDue` holds. */
  async kill(isDue: () => boolean, ...args: string[]): Promise<void> {
    const env = { ...this.env, SUPERSCALAR_WORKERS: '0', SUPERSCALAR_CLUSTER: cluster.url };
    const run = new Service([process.execPath, this.main, ...args], { env, cwd: this.root });
    while (!isDue() && run.child.exitCode === null) await sleep(10);
    await run.stop();
  }
}

function isRunning(word: string): boolean {
  return fs.readdirSync('/proc').some((id) => {
    try {
      return fs.readFileSync(`/proc/${id}/cmdline`, 'utf8') === `sleep\0${word}\0`;
    } catch {
      return false;
    }
  });
}

/** A run is killed once it has recorded a call of `job`. */
const samples = {
  sequences: { args: ['parts=2'], job: 'search' },
  swarm: { args: ['particles=2', 'rounds=1'], job: 'evaluate' },
};

for (const [name, { args, job }] of Object.entries(samples)) {
  test(`the sample ${name} runs remotely, and resumes after a kill`, async (t) => {
    const lab = RemoteLab.ofSample(t, name).build('flow.gel');
    const command = ['--input', 'input', '--output', 'out', ...args];
    const whole = await lab.run(0, ...command);
    const results = lab.contents('out');
    fs.rmSync(lab.path('out'), { recursive: true });

    Object.assign(lab.env, { SUPERSCALAR_CHECKPOINT: 'saved', SUPERSCALAR_REPORT: '1' });
    const isRecord = (file: string) =>
      file.startsWith('calls-') && lab.read(`saved/${file}`).includes(`${job}(`);
    await lab.kill(() => lab.has('saved') && fs.readdirSync(lab.path('saved')).some(isRecord), ...command);
    const { status, stdout, stderr } = await lab.remotely(0, ...command);
    t.deepEqual([status, stdout, lab.contents('out'), lab.reasons], [0, whole.stdout, results, []]);
    t.regex(stderr, / [1-9]\d* replayed, [1-9]/);
  });
}

test('the sample binding runs remotely, and resumes after a kill', async (t) => {
  const lab = RemoteLab.ofSample(t, 'binding');
  lab.write({ 'variants.csv': lab.read('variants.csv').split('\n').slice(0, 2).join('\n') });
  lab.build('binding.gricol.yaml');
  const args = ['steps=1500', 'rounds=1', 'start=1', 'substrate=ethanol', 'beads=2', '--output', 's.results'];
  const { results, status } = await lab.compare(t, 's.results', ...args.slice(0, -2));
  t.deepEqual([status, lab.reasons], [0, []]);

  fs.rmSync(lab.path('s.results'), { recursive: true });
  lab.env.SUPERSCALAR_CHECKPOINT = 'saved';
  await lab.kill(() => lab.has('s.results/runs/simulate'), ...args);
  t.regex((await lab.remotely(0, ...args)).stdout, /minimise: 1 already finished\n[^]*report: 1 ran/);
  t.deepEqual([lab.snapshot(), lab.reasons], [results, []]);
});

test('GEL jobs take their programs and data along, and pass files on', async (t) => {
  const lab = new RemoteLab(t, {
    'flow.gel': `${SH}tool(n) := { dir = "bin"; exec = "tool"; args = $n; cmdir = "db"; ipdir = "more" }
      sh("seq 9000 > big; seq 200 > mid; chmod 666 mid; mkdir d; ln -s ../mid d/link");
      pfor i = 1 to 3 do tool($i); sh("cat big out" . $i . " > all" . $i) endpfor;
      sh("cksum all* d/link; echo $GREETING")`,
    'bin/tool': '#!/bin/sh\n. "$(dirname "$0")/../lib/deep/f.sh"\nf > out$1\n',
    'lib/deep/f.sh': 'f() { cat big tables/t extra; }\n',
    'db/tables/t': 't'.repeat(20_000),
    'more/extra': 'e'.repeat(300),
  }).build('flow.gel');
  lab.env.GREETING = 'hello';
  const { stdout, results } = await lab.compare(t, 'out');
  t.regex(stdout, /108086 all3\n.* d\/link\nhello\n$/);
  t.deepEqual(lab.reasons, []);

  // A local worker shares the jobs, and the second run replays what remote ones have made.
  lab.env.SUPERSCALAR_CHECKPOINT = 'saved';
  lab.env.SUPERSCALAR_REPORT = '1';
  for (const report of [/ 0 replayed/, / 9 replayed/]) {
    fs.rmSync(lab.path('out'), { recursive: true });
    const outcome = await lab.remotely(1, '--output', 'out');
    t.regex(outcome.stderr, report);
    t.deepEqual([outcome.stdout, lab.contents('out')], [stdout, results]);
  }
});

test('a job that needs the master runs there, and fails as it does there', async (t) => {
  const lab = new RemoteLab(t, {
    'flow.gel': `${SH}own := { exec = "own" } write := { exec = "./write" } where := { exec = "./where" }
      own; sh("cat \\"$HERE/note\\""); write; where; sh("echo out; echo why >&2; exit 3")`,
    'path/own': '#!/bin/sh\necho own\n',
    write: '#!/bin/sh\necho written > "$(dirname "$0")/log"\n',
    where: '#!/bin/sh\necho "$0"\n',
    note: 'note\n',
  }).build('flow.gel');
  lab.env.PATH = `${lab.path('path')}:${process.env.PATH}`;
  const { status, stdout, stderr } = await lab.compare(t, 'out');
  t.deepEqual([status, stdout], [1, `own\nnote\n${lab.path('where')}\nout\n`]);
  t.regex(stderr, /exit status 3.\n.*\n.*\n {4}why\n$/);
  t.regex(
    lab.reasons.join('\n'),
    /^own: .*fails on a worker\nsh: .*\$HERE.*\nwrite: .*changes .*\nwhere: .*shows where.*\nsh: .*fails/,
  );
});

test('requires places jobs, and a failure kills the remote jobs after it', async (t) => {
  const seconds = `${process.pid}.5`;
  const lab = new RemoteLab(t, {
    'flow.gel': `rare(word, status) := { exec = "rare"; args = $word, $status; requires = "host.tags.includes('rare')" }
      nap := { exec = "sleep"; args = "${seconds}"; requires = "host.name == 'a'" }
      wait := { exec = "sh"; args = "-c", "until grep -qs '${process.pid}[.]5' /proc/[0-9]*/cmdline; do sleep 0.05; done"; requires = "host.name == 'b'" }
      (rare("one", 0); wait; rare("two", 4)) || nap`,
  }).build('flow.gel');
  const { stdout, stderr } = await lab.remotely(0, '--output', 'out');
  t.is(stdout, 'rare one\nrare two\n');
  t.regex(stderr, /Job rare\("two", 4\) failed with exit status 4/);
  while (isRunning(seconds)) await sleep(20);
});

test('a study selects, signals and fails remotely as it does here', async (t) => {
  const lab = new RemoteLab(t, {
    ...ES_PACKAGE,
    's.gricol.yaml': `
blocks:
  make:
    parameters: { n: [1, 2, 3, 4] }
    compute: { command: [./make, '\${n}', '\${study}/data'], inputs: [large], results: [size] }
  enough: { after: make, if: n == 3, signal: { stop: make } }
  fill:
    after: make
    select: { numbers: { from: make, file: numbers }, form: { from: make, file: form } }
    replace: { filled: { select: form } }
    compute: { command: [sh, -c, 'cat filled; cksum numbers; [ \${n} != 2 ]'] }
  sum:
    after: { barrier: fill, group: [] }
    select: { all: { from: make, files: numbers } }
    compute: { function: ./f.ts#sum, results: [count] }`,
    make: `#!/bin/sh\nseq \${1}000 > numbers; cat "$2/a/form" > form; mkdir d; touch d/e; echo "{\\"size\\": $(wc -c < large)}"\n`,
    'data/a/form': 'n is ${n}\n',
    large: 'x'.repeat(1 << 20),
    'f.ts': `import fs from 'node:fs';
      export function sum(_: unknown, folder: string) {
        fs.writeFileSync(folder + '/copy', fs.readFileSync('data/a/form'));
        return { count: fs.readdirSync(folder + '/all').length };
      }`,
  }).build();
  const { stdout } = await lab.compare(t, 's.results', '--keep-going');
  t.is(stdout, 'make: 3 ran\nfill: 2 ran, 1 failed\nsum: 1 ran\n');
  t.deepEqual(lab.summary('sum', 'count'), ['2']);
  t.regex(lab.reasons.join('\n'), /^run_fill: .*fails on a worker$/);
});

test('requires places the runs of a study, and a failed one comes home', async (t) => {
  const lab = new RemoteLab(t, {
    's.gricol.yaml': `
blocks:
  use:
    parameters: { status: [0, 5] }
    compute: { command: [rare, study, '\${status}'], requires: host.tags.includes('rare') }`,
  }).build();
  t.regex((await lab.remotely(0)).stderr, /use status=5 failed. It exited with status 5/);
  const runs = [...lab.runs('use'), ...lab.runs('use', 'failed')];
  t.deepEqual(
    runs.map((run) => lab.fileOf(run)),
    ['rare study\n', 'rare study\n'],
  );
});
