// Hosts that are this machine, which need no root.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { ExecutionContext } from 'ava';
import { connect } from '../../runtime/plugins/cluster/broker.js';
import { listWorkers } from '../../runtime/plugins/cluster/roster.js';
import { Cluster } from '../../scripts/harness/cluster.js';
import { CLI } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { output, until } from './machine.js';
import { exposure, HOSTILE, PASSWORD, PROGRAM, Project } from './project.js';

const { test } = needing('redis-server');

async function setUp(t: ExecutionContext): Promise<Project> {
  const cluster = await Cluster.start(() => ['--requirepass', PASSWORD]);
  t.teardown(() => cluster.stop());
  return new Project(t, cluster.url);
}

function background(project: Project, ...args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: project.root, env: project.env });
  project.t.teardown(() => child.kill('SIGKILL'));
  return child;
}

const processesOf = async ({ root }: Project): Promise<string[]> =>
  (await output(['ps', 'axww'])).split('\n').filter((line) => line.includes(`${root.slice(-7)}/`));

/** A batch system of two states. It takes its script on stdin, as LSF does. */
const QUEUE = `
  import { spawn } from 'node:child_process';
  import fs from 'node:fs';
  const [verb, ...args] = process.argv.slice(2);
  fs.appendFileSync('queue.log', JSON.stringify([verb, ...args, process.env.SUPERSCALAR_CLUSTER_PASSWORD ?? '']) + '\\n');
  if (verb === 'run') {
    const job = spawn('sh', ['-c', fs.readFileSync(0, 'utf8')], { detached: true, stdio: 'ignore', env: { IN_JOB: '1' } });
    job.unref();
    console.log('Job <' + job.pid + '> is submitted.');
  }
  if (verb === 'hold') console.log('1 job: held-7'), fs.writeFileSync('held-7', '');
  if (verb === 'cancel') fs.rmSync(args[0]);
`;

test('templates submit, ask about and cancel jobs, and their words stay text', async (t) => {
  const project = await setUp(t);
  const queue = (...args: string[]) => [process.execPath, 'queue.mjs', ...args];
  project.write({ 'queue.mjs': QUEUE });
  project.configure({
    defaults: { folder: HOSTILE, cancel: queue('cancel', '{job}') },
    hosts: {
      quick: { submit: queue('run', `${HOSTILE} \${HOME} n={slots}`), slots: 2 },
      slow: { submit: queue('hold'), jobId: 'job: (.*)', query: ['ls', '{job}'] },
      mute: { submit: ['echo', 'Accepted.'] },
      lost: { submit: queue('run'), setup: 'test -z "$IN_JOB" || PATH=/nowhere' },
      absent: { submit: ['no-such-qsub'] },
    },
  });

  const { stdout, stderr } = await project.deploy('up', '--wait=0', 'slow', 'mute', 'absent');
  t.regex(stdout, /^slow: 1 job queued: held-7$/m);
  t.regex(stderr, /^mute: error: echo printed no job id. Set "jobId".*\n +Accepted/m);
  t.regex(stderr, /^absent: error: There is no program no-such-qsub/m);
  const started = await project.deploy('up', '--wait=90', 'quick', 'lost');
  t.is(started.stdout, 'quick: 1 worker up, with 2 slots\n');
  t.regex(
    started.stderr,
    /^lost: error: The worker lost did not start \(exit code 127\).*\n.*node.* not found/,
  );
  await project.compare(/^quick$/);
  t.deepEqual(exposure(project.path(`${HOSTILE}/workers`)), { holding: ['launch.json'], readable: [] });

  fs.rmSync(project.path('held-7'));
  const listed = await project.deploy('status', 'quick', 'slow');
  t.is(listed.status, 1);
  t.regex(listed.stdout, /^quick +quick +up +\d\/2 .*\nslow +slow +failed .* held-7 +see \/.*\/log$/m);
  await project.succeed('up', '--wait=0', 'slow');
  await project.succeed('down');
  await until('the job to end', async () => (await processesOf(project)).length === 0);
  t.deepEqual(
    project.read('queue.log').trim().split('\n').sort(),
    [['cancel', 'held-7'], ['hold'], ['hold'], ['run'], ['run', `${HOSTILE} \${HOME} n=2`]].map((words) =>
      JSON.stringify([...words, '']),
    ),
  );
  t.false(project.has('pwned'));
});

test('down keeps a queued job in mind while the batch system is away', async (t) => {
  const project = await setUp(t);
  const unlessAway = (action: string) => [
    'sh',
    '-c',
    `if [ -e away ]; then cat away >&2; exit 1; fi; ${action} "$0"`,
    '{job}',
  ];
  const submit = ['sh', '-c', 'touch 41.server; echo 41.server'];
  project.configure({
    hosts: { pbs: { folder: 'host', submit, query: unlessAway('ls'), cancel: unlessAway('rm') } },
  });
  await project.succeed('up', '--wait=0');
  for (const complaint of ['cannot connect: No such file or directory\n', '']) {
    project.write({ away: complaint });
    const { status, stderr } = await project.deploy('down');
    t.is(status, 1);
    t.regex(stderr, /^pbs: error: sh failed with status 1.*--forget pbs/s);
  }
  fs.rmSync(project.path('away'));
  t.is(await project.succeed('down'), 'pbs: stopped 1 worker\n');
  t.false(project.has('41.server'));
});

test('down waits for calls unless it is forced, and spares workers that up did not start', async (t) => {
  const project = await setUp(t);
  project.configure({
    hosts: { here: { ssh: false, folder: 'host', setup: 'cd ..', slots: 1, tags: ['ours'] } },
  });
  const namesake = background(project, 'worker', '--name=here', '--slots=1');
  await Promise.all([project.succeed('up'), once(namesake.stderr, 'data')]);
  t.true(project.has('host/packages'));
  const run = background(project, 'run', PROGRAM, 'forever');
  const redis = await connect({ url: project.cluster, password: PASSWORD });
  await until('the call', async () => (await listWorkers(redis)).some(({ busy }) => busy === 1)).finally(() =>
    redis.disconnect(),
  );

  const patient = background(project, 'deploy', 'down');
  t.regex(String(await once(patient.stdout, 'data')), /^here: waiting for the calls on here to end/);
  t.like(await project.status(), {
    hosts: [{ workers: [{ state: 'draining', busy: 1 }] }],
    others: [{ name: 'here', pid: namesake.pid, state: 'up' }],
  });
  t.regex((await project.deploy('up')).stderr, /Another deploy is at work/);
  patient.kill('SIGINT');
  await once(patient, 'exit');

  t.is(await project.succeed('down', '--force'), 'here: stopped 1 worker\n');
  run.kill();
  t.like(namesake, { exitCode: null, signalCode: null });
  // Down waits for the worker itself. Its children may still be dying, and its janitor removing the staging folder.
  t.deepEqual(
    (await processesOf(project)).filter((line) => line.includes('/host/launch.js')),
    [],
  );
  await until('its other processes to end', async () => (await processesOf(project)).length === 0);
});

test('records of format 1 open, and a process that now has a recorded number is spared', async (t) => {
  const project = new Project(t, 'redis://127.0.0.1:1');
  const bystander = spawn('sleep', ['300'], { detached: true });
  t.teardown(() => bystander.kill());
  const specimen = path.join(import.meta.dirname, 'specimen');
  const state = fs.readFileSync(path.join(specimen, 'state.json'), 'utf8');
  const record = 'host/workers/0123456789abcdef/box-89abcdef/record.json';
  project.write({
    'superscalar.config.json': '{}',
    '.superscalar-deploy/state.json': state,
    [record]: fs
      .readFileSync(path.join(specimen, 'record.json'), 'utf8')
      .replace('4242', String(bystander.pid)),
  });
  t.like(await project.status(), {
    format: 1,
    hosts: [
      { name: 'box', isConfigured: false, workers: [{ name: 'box', state: 'failed', isCurrent: false }] },
    ],
  });
  t.is(await project.succeed('down', '--force'), 'box: no worker was running\n');
  t.false(project.has(record));
  t.like(bystander, { exitCode: null, signalCode: null });

  project.write({ '.superscalar-deploy/state.json': state.replace('"format": 1', '"format": 2') });
  t.regex((await project.deploy('down')).stderr, /^superscalar: A later version of superscalar wrote/);
});

test('a wrong host or password stops up before it touches any host', async (t) => {
  const project = await setUp(t);
  project.configure({ hosts: { here: { ssh: false, folder: 'host' } } });
  t.regex((await project.deploy('up', 'hree')).stderr, /has no host "hree". Did you mean "here"\?\n$/);
  project.env.SUPERSCALAR_CLUSTER_PASSWORD = 's3cret, but wrong';
  t.like(await project.deploy('up'), { status: 2, stdout: '' });
  t.regex(project.said, /refused the user name or the password/);
  t.notRegex(project.said, /s3cret/);
  t.false(project.has('host'));
});
