import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import type { ExecutionContext } from 'ava';
import type { DeploymentCheck } from '../../bin/deploy/reports.js';
import { freePort } from '../../bin/deploy/ports.js';
import { quote } from '../../bin/deploy/shell.js';
import { CLI, ROOT } from '../compiler/workspace.js';
import { needingRootAnd } from '../runtime/monitor/tools.js';
import { Machine, MACHINE_TOOLS, output, SSH_TOOLS, startRedis, startSshd, until } from './machine.js';
import { exposure, HOSTILE, PASSWORD, Project } from './project.js';

const { test } = needingRootAnd('redis-server', 'openssl', 'script', ...MACHINE_TOOLS, ...SSH_TOOLS);

/** It cannot see our package. */
async function startMachine(t: ExecutionContext, isIsolated: boolean): Promise<Machine> {
  const machine = await Machine.start(isIsolated, [ROOT]);
  t.teardown(() => machine.stop());
  return machine;
}

async function setUp(t: ExecutionContext, password = PASSWORD) {
  const machine = await startMachine(t, false);
  const port = await startRedis(machine, password);
  const sshd = await startSshd(machine, 'near', await freePort());
  const project = new Project(t, `redis://127.0.0.1:${port}`);
  project.write({ ssh_config: sshd.config });
  return { machine, sshd, project };
}

const defaults = { sshOptions: ['-F', 'ssh_config'], slots: 1 };

test('workers come up on a host with only Node, run a program, follow the configuration and go', async (t) => {
  const { machine, sshd, project } = await setUp(t);
  const near = { workers: 2, folder: `~/${HOSTILE}`, tags: ['$(echo>pwned)', '-x'] };
  const folder = `${sshd.home}/${HOSTILE}`;
  project.configure({ defaults, hosts: { near } });

  const { hosts } = JSON.parse(await project.succeed('check', '--json')) as DeploymentCheck;
  t.like(hosts[0], {
    isReachable: true,
    node: process.versions.node,
    folder,
    hasPackage: false,
    problems: [],
  });
  t.true(hosts[0].cores! >= 1 && hosts[0].freeBytes! > 1e6);
  t.false(fs.existsSync(folder));

  t.is(
    await project.succeed('up'),
    `near: installed superscalar in ${folder}\nnear: 2 workers up, with 2 slots\n`,
  );
  t.is(await project.succeed('up'), 'near: 2 workers already up, with 2 slots\n');
  await project.compare(/^near-/);

  const before = (await project.status()).hosts[0].workers;
  t.like(
    before,
    [1, 2].map((number) => ({ name: `near-${number}`, state: 'up', slots: 1, isCurrent: true })),
  );
  for (const { pid } of before)
    t.notRegex(await machine.run('cat', `/proc/${pid}/cmdline`, `/proc/${pid}/environ`), /s3cret/);
  t.deepEqual(exposure(`${folder}/workers`), { holding: ['launch.json'], readable: [] });
  t.deepEqual(exposure(project.path('.superscalar-deploy')).holding, []);

  await machine.run('kill', '-KILL', String(before[0].pid));
  await until(
    'the worker to die',
    async () => !(await machine.processes('launch.js')).includes(before[0].pid!),
  );
  t.is(await project.succeed('up'), 'near: 2 workers up, with 2 slots\n');
  t.true((await machine.processes('launch.js')).includes(before[1].pid!));

  project.configure({ defaults, hosts: { near: { ...near, workers: 1, slots: 2 } } });
  t.regex(
    await project.succeed('up'),
    /^near: stopping 2 outdated workers\n(.*\n)?near: 1 worker up, with 2 slots\n$/,
  );

  project.configure({ hosts: {} });
  t.regex(await project.succeed('down'), /^near: stopped 1 worker$/m);
  t.deepEqual(await machine.processes('launch.js'), []);
  t.deepEqual(fs.readdirSync(`${folder}/workers`), []);
  t.false(fs.existsSync(`${sshd.home}/pwned`) || project.has('pwned'));
  t.notRegex(project.said, /s3cret/);
});

test('a tunnel carries TLS to the broker and data from the workers, and is opened again', async (t) => {
  const [here, far] = [await startMachine(t, false), await startMachine(t, true)];
  const [cert, key] = [here.path('cert.pem'), here.path('key.pem')];
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=broker -addext subjectAltName=DNS:localhost';
  await output(['openssl', ...request.split(' '), '-keyout', key, '-out', cert]);
  const port = await startRedis(here, PASSWORD, { cert, key });
  const sshd = await startSshd(far, 'far');
  const project = new Project(t, `rediss://localhost:${port}`);
  const tls = { clusterCa: cert, clusterCert: cert, clusterKey: key };
  project.write({ ssh_config: sshd.config });

  project.configure({ defaults, hosts: ['far'] }, tls);
  t.regex((await project.deploy('up')).stderr, /cannot reach the broker at localhost:.* or "tunnel" to true/);

  project.configure({ defaults, hosts: { far: { tunnel: true } } }, tls);
  t.regex(await project.succeed('up'), /far: opened a tunnel\nfar: 1 worker up/);
  const pids = await far.processes('launch.js');
  t.deepEqual(exposure(`${sshd.home}/.superscalar/workers`), {
    holding: ['key.pem', 'launch.json'],
    readable: [],
  });

  const socket = (): string => /"socket": "(.*)"/.exec(project.read('.superscalar-deploy/state.json'))![1];
  await output(['ssh', '-F', 'none', '-S', socket(), '-O', 'exit', 'far']);
  await until('the tunnel to close', async () => (await far.processes('sshd: ')).length === 0);
  t.like((await project.status()).hosts[0], { tunnel: 'closed', workers: [{ state: 'disconnected' }] });
  t.is(await project.succeed('up'), 'far: opened a tunnel\nfar: 1 worker already up, with 1 slot\n');
  t.deepEqual(await far.processes('launch.js'), pids);
  await project.compare(/^far$/);

  const last = socket();
  t.regex(await project.succeed('down'), /far: stopped 1 worker/);
  await until('the tunnel to end', async () => !(await output(['ps', 'axww'])).includes(last));
  t.false(fs.existsSync(last));
  t.deepEqual(await far.processes('launch.js'), []);
});

test('each host that cannot be used says why, and the others come up', async (t) => {
  const { machine, sshd, project } = await setUp(t);
  const closed = await startSshd(machine, 'closed', undefined, ['AllowTcpForwarding no']);
  const lying = (version: string): string => {
    project.write({
      [`${version}.cjs`]: `Object.defineProperty(process.versions, 'node', { value: '${version}' });`,
    });
    return `export NODE_OPTIONS='-r "${project.path(`${version}.cjs`)}"'`;
  };
  const stranger = sshd.config.replace('Host near', 'Host stranger').replace(sshd.userKey, closed.userKey);
  project.write({ ssh_config: sshd.config + closed.config + stranger });
  const over = (...options: string[]) => ({ ssh: 'near', sshOptions: [...defaults.sshOptions, ...options] });
  const cases = {
    stranger: [{}, /stranger refused the login.*\n.*Permission denied \(publickey\)/],
    unknown: [over('-o', 'HostKeyAlias=other'), /does not know the key of near/],
    off: [over('-p', String(await freePort())), /cannot reach near.*\n.*Connection refused/],
    bare: [{ ssh: 'near', node: HOSTILE }, /Cannot run it's .* Install Node \d+ there/],
    unset: [{ ssh: 'near', setup: 'echo no module; false' }, /Check "node" and "setup".\n +no module/],
    old: [{ ssh: 'near', setup: lying('18.19.0') }, /Node 18.19.0 is too old/],
    other: [{ ssh: 'near', setup: lying('99.0.0') }, /It has Node 99.0.0, and a run on Node/],
    open: [{ ssh: 'near', folder: '/run/sshd/../../tmp' }, /Other users can write to \/tmp/],
    closed: [{ tunnel: true, folder: `${sshd.home}/.superscalar` }, /must allow that \(AllowTcpForwarding\)/],
    crash: [
      { ssh: 'near', cacheDir: '/dev/null/cache' },
      /crash did not start \(exit code \d\). The end of .*\n[^]*\/dev\/null/,
    ],
  } as const;
  const hosts = Object.fromEntries(Object.entries(cases).map(([name, [fields]]) => [name, fields]));
  project.configure({ defaults, hosts: { ...hosts, near: {} } });
  const known = fs.readFileSync(sshd.known, 'utf8');

  const checked = await project.deploy('check', 'stranger', 'old');
  t.is(checked.status, 1);
  t.regex(checked.stdout, /^stranger +unreachable .*\nold +not ready +18\.19\.0 /m);

  const { status, stdout, stderr } = await project.deploy('up');
  t.is(status, 1);
  t.regex(stdout, /^near: 1 worker up, with 1 slot$/m);
  const errors = stderr.split(/^(?=\S)/m);
  t.is(errors.length, Object.keys(cases).length, stderr);
  for (const [name, [, message]] of Object.entries(cases))
    t.regex(errors.find((each) => each.startsWith(`${name}: error: `)) ?? stderr, message);
  t.is(fs.readFileSync(sshd.known, 'utf8'), known);
  t.false(fs.existsSync(`${sshd.home}/pwned`));

  fs.writeFileSync(`${closed.userKey}.pub`, '');
  const refused = await project.deploy('down');
  t.regex(refused.stderr, /^closed: error: closed refused the login[^]*deploy down --forget closed/);
  t.regex(await project.succeed('down', '--forget', 'closed'), /^closed: forgotten/);
  t.deepEqual(await machine.processes('launch.js'), []);
});

test('a broker without a password is not offered to the users of another host', async (t) => {
  const { project } = await setUp(t, '');
  project.env.SUPERSCALAR_CLUSTER_PASSWORD = undefined;
  project.configure({ defaults, hosts: { near: { tunnel: true } } });
  t.regex((await project.deploy('up')).stderr, /^near: error: The broker asks for no password/);
});

test('at a terminal ssh asks about an unknown key, and a shared connection is no obstacle', async (t) => {
  const { machine, sshd, project } = await setUp(t);
  const shared = `ControlMaster auto\nControlPath ${machine.path('shared')}\nControlPersist 60\n`;
  project.write({ ssh_config: sshd.config + shared });
  project.configure({ defaults, hosts: ['near'] });
  fs.writeFileSync(sshd.known, '');
  const command = [process.execPath, CLI, 'deploy', 'check'].map(quote).join(' ');
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { cwd: project.root, env: project.env });
  let screen = '';
  terminal.stdout.on('data', (text) => (screen += text));
  await until('the question', () => screen.includes('continue connecting'));
  terminal.stdin.write('yes\n');
  t.deepEqual(await once(terminal, 'close'), [0, null]);
  t.regex(screen, /^near +ready /m);
});
