import fs from 'node:fs';
import { needingRootAnd } from '../runtime/monitor/tools.js';
import {
  Machine,
  MACHINE_TOOLS,
  SLURM_TOOLS,
  SSH_TOOLS,
  startRedis,
  startSlurm,
  startSshd,
} from './machine.js';
import { exposure, HOSTILE, PASSWORD, Project } from './project.js';

const { test } = needingRootAnd('redis-server', ...MACHINE_TOOLS, ...SLURM_TOOLS, ...SSH_TOOLS);

test('Slurm jobs run a program, are reported while queued or when they fail, and end', async (t) => {
  const machine = await Machine.start(true);
  t.teardown(() => machine.stop());
  const [config, port, sshd] = await Promise.all([
    startSlurm(machine),
    startRedis(machine, PASSWORD),
    startSshd(machine, 'login', 2222),
  ]);
  const slurm = (...command: string[]) => machine.run('env', `SLURM_CONF=${config}`, ...command);
  const project = new Project(t, `redis://127.0.0.1:${port}`, machine.entrance);
  Object.assign(project.env, { SLURM_CONF: config, OTHER_TOKEN: 's3cret too' });
  project.write({ ssh_config: sshd.config });
  const folder = machine.path(HOSTILE);
  const login = { ssh: 'login', sshOptions: ['-F', 'ssh_config'], node: process.execPath };
  const setup = `PATH=/usr/bin:/bin; export SLURM_CONF=${config}`;
  project.configure({
    defaults: { folder },
    hosts: {
      local: { slurm: [`--comment=${HOSTILE}`], slots: 1 },
      remote: { ...login, setup, slurm: ['--cpus-per-task=2'] },
      held: { slurm: ['--hold'], workers: 2 },
      wrong: { slurm: ['--partition=nowhere'] },
      broken: { slurm: [], setup: 'test -z "$SLURM_JOB_ID" || no-such-module' },
    },
  });
  const bystander = (
    await slurm('sbatch', '--parsable', '--hold', '-J', 'superscalar-held', '--wrap=true')
  ).trim();

  const { status, stdout, stderr } = await project.deploy(
    'up',
    '--wait=90',
    'local',
    'remote',
    'wrong',
    'broken',
  );
  t.is(status, 1);
  t.regex(stdout, /^local: 1 worker up, with 1 slot$/m, stderr);
  t.regex(stdout, /^remote: 1 worker up, with 2 slots$/m, stderr);
  t.regex(stderr, /^wrong: error: sbatch failed[^]*nvalid partition/m);
  t.regex(
    stderr,
    /^broken: error: The worker broken did not start \(exit code 1\). The end of .*\n.*no-such-module/m,
  );
  const queued = await project.succeed('up', '--wait=0', 'held');
  t.regex(queued, /^held: 2 jobs queued: \d+ \(JobHeld\w+\), \d+ /);
  t.is(await project.succeed('up', '--wait=0', 'held'), queued);
  await project.compare(/^(local|remote)$/);

  const workers = (await project.status()).hosts.flatMap((host) => host.workers);
  t.deepEqual(
    workers.map(({ name, state }) => `${name} ${state}`),
    ['local up', 'remote up', 'held-1 queued', 'held-2 queued', 'broken failed'],
  );
  const jobs = await slurm('scontrol', '--details', 'show', 'job');
  t.true(jobs.includes(`Comment=${HOSTILE}`));
  t.notRegex(jobs + (await machine.run('ps', 'axww')) + project.said, /s3cret/);
  for (const { pid } of workers.slice(0, 2))
    t.notRegex(await machine.run('cat', `/proc/${pid}/environ`), /s3cret/);
  t.is(await machine.run('sh', '-c', 'grep -rl s3cret /run/slurmctld /run/slurmd; true'), '');
  t.deepEqual(exposure(`${folder}/workers`), { holding: ['launch.json'], readable: [] });

  t.regex(await project.succeed('down'), /^held: stopped 2 workers$/m);
  t.is(await slurm('squeue', '--noheader', '--format=%i'), `${bystander}\n`);
  t.deepEqual(await machine.processes('launch.js'), []);
  t.deepEqual(fs.readdirSync(`${folder}/workers`), []);
  t.false(project.has('pwned') || fs.existsSync(`${sshd.home}/pwned`));
});
