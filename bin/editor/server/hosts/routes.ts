import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { Verb } from '../../../deploy.js';
import type { HostsConfiguration, HostsRoutes } from '../../model/hosts-protocol.js';
import { startCommand } from '../command.js';
import type { EditorContext, RouteHandlers } from '../context.js';
import { readConfiguration, removeHost, saveDefaults, saveHost, setCluster } from './configuration.js';

export function hostsRoutes({ folder: { root }, send }: EditorContext): RouteHandlers<HostsRoutes> {
  const deploy = (verb: Verb, flags: readonly string[], names: readonly string[]) =>
    startCommand(['deploy', verb, ...flags, '--', ...names], {
      cwd: root,
      stdio: ['ignore', 'pipe', 'pipe'],
    });

  async function ask<Report>(verb: 'check' | 'status', names: readonly string[]): Promise<Report> {
    const child = deploy(verb, ['--json'], names);
    const [stdout, stderr] = await Promise.all([
      text(child.stdout!),
      text(child.stderr!),
      once(child, 'close'),
    ]);
    if (!stdout) throw new Failure(stderr.replace(/^superscalar: /, '').trim(), '');
    return JSON.parse(stdout) as Report;
  }

  async function act(
    verb: 'up' | 'down',
    flags: readonly string[],
    names: readonly string[],
  ): Promise<boolean> {
    const child = deploy(verb, flags, names);
    for (const stream of [child.stdout!, child.stderr!])
      createInterface(stream).on('line', (line) =>
        send('hosts.printed', { line, isError: stream === child.stderr }),
      );
    await once(child, 'close');
    return child.exitCode === 0;
  }

  function after(change: () => void): HostsConfiguration {
    change();
    return readConfiguration(root);
  }

  return {
    'hosts.read': () => readConfiguration(root),
    'hosts.setCluster': ({ cluster, password }) =>
      after(() => {
        if (cluster !== undefined) setCluster(root, cluster.trim());
        // The commands that the editor starts inherit it.
        if (password !== undefined) process.env.SUPERSCALAR_CLUSTER_PASSWORD = password;
      }),
    'hosts.save': ({ was, name, changes }) => after(() => saveHost(root, was, name.trim(), changes)),
    'hosts.saveDefaults': ({ changes }) => after(() => saveDefaults(root, changes)),
    'hosts.remove': ({ name }) => after(() => removeHost(root, name)),
    'hosts.check': ({ names }) => ask('check', names),
    'hosts.status': () => ask('status', []),
    'hosts.up': ({ names }) => act('up', [], names),
    'hosts.down': ({ names, isForced }) => act('down', isForced ? ['--force'] : [], names),
  };
}
