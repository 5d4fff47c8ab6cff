// Test hosts, made of namespaces. All that runs in one ends with it.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../../bin/deploy/ports.js';
import { quote } from '../../bin/deploy/shell.js';
import { needing } from '../runtime/monitor/tools.js';

export const MACHINE_TOOLS = ['unshare', 'nsenter', 'ip', 'mount', 'ps'];
export const SSH_TOOLS = ['ssh', 'sshd', 'ssh-keygen'];
export const SLURM_TOOLS = ['munged', 'slurmctld', 'slurmd', 'sbatch'];

export async function output([program, ...args]: readonly string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { maxBuffer: 1e8 })).stdout;
}

export async function until(what: string, holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(100))
    if (await Promise.resolve(holds()).catch(() => false)) return;
  throw new Error(`Gave up waiting for ${what}.`);
}

export class Machine {
  readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), 'machine-'));
  readonly #holder: ChildProcess;
  /** Put before a command, it runs it in the machine. */
  readonly entrance: string[];

  private constructor(isIsolated: boolean, hidden: readonly string[]) {
    const script = [
      // With only the loopback, getaddrinfo fails.
      ...(isIsolated
        ? [
            'link set lo up',
            'link add eth0 type veth peer name eth1',
            'addr add 10.99.0.1/24 dev eth0',
            'link set eth0 up',
          ]
        : []
      ).map((command) => `ip ${command}`),
      ...['/run', ...hidden].map((folder) => `mount -t tmpfs -o mode=755 none ${quote(folder)}`),
      'mkdir /run/sshd',
      'echo ready',
      'cat',
      'exit',
    ];
    const network = isIsolated ? ['--net'] : [];
    this.#holder = spawn(
      'unshare',
      [...network, '--pid', '--fork', '--kill-child', '--mount-proc', 'sh', '-ec', script.join('\n')],
      { cwd: '/', stdio: ['pipe', 'pipe', 'inherit'] },
    );
    const { pid } = this.#holder;
    this.entrance = [
      'nsenter',
      `--target=${pid}`,
      '--mount',
      ...network,
      `--pid=/proc/${pid}/ns/pid_for_children`,
    ];
  }

  /** An isolated one has no network but its own. */
  static async start(isIsolated: boolean, hidden: readonly string[] = []): Promise<Machine> {
    const machine = new Machine(isIsolated, hidden);
    await once(machine.#holder.stdout!, 'data', { signal: AbortSignal.timeout(60_000) });
    return machine;
  }

  path(name: string): string {
    return path.join(this.folder, name);
  }

  write(name: string, lines: readonly string[]): string {
    fs.writeFileSync(this.path(name), `${lines.join('\n')}\n`, { mode: 0o600 });
    return this.path(name);
  }

  run(...command: string[]): Promise<string> {
    return output([...this.entrance, ...command]);
  }

  serve(...command: string[]): void {
    const [program, ...args] = [...this.entrance, ...command];
    spawn(program, args, { stdio: 'ignore' }).unref();
  }

  /** The ids of the processes whose command line holds the text. */
  async processes(text: string): Promise<number[]> {
    const lines = (await this.run('ps', 'axww', '-o', 'pid=,args=')).split('\n');
    return lines.filter((line) => line.includes(text)).map((line) => parseInt(line));
  }

  async stop(): Promise<void> {
    this.#holder.stdin!.end();
    await once(this.#holder, 'exit');
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Gives its port. With a certificate, it speaks only TLS, and asks its clients for the same one. */
export async function startRedis(machine: Machine, password: string, tls?: { cert: string; key: string }) {
  const port = await freePort();
  const config = machine.write('redis.conf', [
    'bind 127.0.0.1',
    'save ""',
    `requirepass "${password}"`,
    `logfile ${machine.path('redis.log')}`,
    ...(tls
      ? [
          'port 0',
          `tls-port ${port}`,
          `tls-cert-file ${tls.cert}`,
          `tls-ca-cert-file ${tls.cert}`,
          `tls-key-file ${tls.key}`,
        ]
      : [`port ${port}`]),
  ]);
  machine.serve('redis-server', config);
  await until('Redis', async () => (await fs.promises.readFile(machine.path('redis.log'))).includes('Ready'));
  return port;
}

/**
 * Gives lines of ssh's configuration that lead to it, and its home folder. Its PATH has only `sh` and `node`.
 * Without a port, each connection starts its own sshd, so that an isolated machine can be reached.
 */
export async function startSshd(machine: Machine, name: string, port?: number, settings: string[] = []) {
  const [hostKey, userKey, home, bin] = ['host', 'user', 'home', 'bin'].map((each) =>
    machine.path(`${name}-${each}`),
  );
  for (const key of [hostKey, userKey])
    await output(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', key]);
  for (const folder of [home, bin]) fs.mkdirSync(folder);
  fs.symlinkSync('/bin/sh', path.join(bin, 'sh'));
  fs.symlinkSync(process.execPath, path.join(bin, 'node'));
  fs.writeFileSync(path.join(home, '.bashrc'), 'printf "Welcome, with no end of line"');
  const config = machine.write(`${name}-sshd_config`, [
    ...settings,
    `ListenAddress 127.0.0.1:${port ?? 22}`,
    `HostKey ${hostKey}`,
    `AuthorizedKeysFile ${userKey}.pub`,
    `SetEnv HOME=${home} PATH=${bin} TMPDIR=${home}`,
    'AcceptEnv SUPERSCALAR_*',
    'PidFile none',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'UsePAM no',
    'StrictModes no',
  ]);
  const sshd = [needing('sshd').path!, '-f', config, '-E', machine.path(`${name}-log`)];
  if (port !== undefined) {
    machine.serve(...sshd, '-D');
    await until('sshd', async () =>
      (await fs.promises.readFile(machine.path(`${name}-log`))).includes('listening'),
    );
  }
  const known = machine.write(`${name}-known`, [`${name} ${fs.readFileSync(`${hostKey}.pub`, 'utf8')}`]);
  const lines = [
    `Host ${name}`,
    'HostName 127.0.0.1',
    port === undefined ? `ProxyCommand ${[...machine.entrance, ...sshd, '-i'].join(' ')}` : `Port ${port}`,
    `HostKeyAlias ${name}`,
    `UserKnownHostsFile ${known}`,
    `IdentityFile ${userKey}`,
    'IdentitiesOnly yes',
    'KexAlgorithms curve25519-sha256',
    'SendEnv SUPERSCALAR_*',
  ];
  return { config: `${lines.join('\n')}\n`, home, hostKey, userKey, known };
}

/** One node of four cores, in an isolated machine. Gives the path of slurm.conf. */
export async function startSlurm(machine: Machine): Promise<string> {
  const node = os.hostname().split('.')[0];
  const [key, socket] = [machine.write('munge.key', ['k'.repeat(64)]), '/run/munge.socket'];
  const files = ['pid', 'log', 'seed'].map((kind) => `--${kind}-file=/run/munge.${kind}`);
  await machine.run('munged', '--force', `--key-file=${key}`, `--socket=${socket}`, ...files);
  machine.write('cgroup.conf', ['CgroupPlugin=cgroup/v1']);
  const config = machine.write('slurm.conf', [
    'ClusterName=test',
    `SlurmctldHost=${node}(127.0.0.1)`,
    'SlurmUser=root',
    `AuthInfo=socket=${socket}`,
    'ProctrackType=proctrack/linuxproc',
    'TaskPlugin=task/none',
    'MpiDefault=none',
    'SelectType=select/cons_tres',
    'SelectTypeParameters=CR_CPU',
    'SchedulerParameters=batch_sched_delay=0,sched_min_interval=0',
    'SlurmdParameters=config_overrides',
    'ReturnToService=2',
    'StateSaveLocation=/run/slurmctld',
    'SlurmdSpoolDir=/run/slurmd',
    'SlurmctldPidFile=/run/slurmctld.pid',
    'SlurmdPidFile=/run/slurmd.pid',
    `NodeName=${node} NodeAddr=127.0.0.1 CPUs=4`,
    'PartitionName=all Nodes=ALL Default=YES State=UP',
  ]);
  const slurm = ['env', `SLURM_CONF=${config}`];
  machine.serve(...slurm, 'slurmctld', '-D');
  await until('slurmctld', () => machine.run('sh', '-c', 'grep -q :1AA1 /proc/net/tcp && echo listens'));
  machine.serve(...slurm, 'slurmd', '-D');
  await until('slurmd', async () => (await machine.run(...slurm, 'sinfo', '-h', '-o', '%t')) === 'idle\n');
  return config;
}
