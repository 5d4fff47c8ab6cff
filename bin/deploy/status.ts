// Joins what the hosts have recorded with the broker's roster.
import type { Advert } from '../../runtime/plugins/cluster/roster.js';
import { withBrokerIfAny } from './check.js';
import { type Deployment, problemOf } from './deployment.js';
import type { Sighting } from './host/protocol.js';
import type { HostStatus, Status, WorkerState, WorkerStatus } from './reports.js';
import { Tunnel } from './tunnel.js';

/** By then, a worker that runs should be on the roster. */
export const START_MS = 60_000;

export function advertOf({ name, phase, pulse }: Sighting, roster: readonly Advert[]): Advert | undefined {
  return phase === 'over' ? undefined : roster.find((each) => each.name === name && each.pid === pulse?.pid);
}

export function stateOf({ phase, pulse, isLeaving }: Sighting, advert: Advert | undefined): WorkerState {
  if (phase === 'over') return pulse?.exitCode === 0 || isLeaving ? 'ended' : 'failed';
  if (phase === 'queued') return 'queued';
  if (isLeaving || advert?.isDraining) return 'draining';
  if (advert) return 'up';
  return pulse && pulse.at - pulse.since >= START_MS ? 'disconnected' : 'starting';
}

function describeAdvert({ name, isDraining, pid, slots, busy, version }: Advert): WorkerStatus {
  return { name, state: isDraining ? 'draining' : 'up', pid, slots, busy, version };
}

export function status(deployment: Deployment, patterns: readonly string[]): Promise<Status> {
  const names = deployment.known(patterns);
  const claimed = new Set<string>();

  function describe(worker: Sighting, roster: readonly Advert[], isCutOff: boolean): WorkerStatus {
    const { name, job, pulse, remark, log, digest } = worker;
    const advert = advertOf(worker, roster);
    if (advert) claimed.add(advert.id);
    const state = stateOf(worker, advert);
    return {
      ...(advert && describeAdvert(advert)),
      name,
      state: isCutOff && (state === 'starting' || state === 'up') ? 'disconnected' : state,
      machine: pulse?.machine,
      pid: pulse?.pid,
      job,
      isCurrent: digest === deployment.package.digest,
      exitCode: pulse?.exitCode,
      remark,
      log,
    };
  }

  async function describeHost(name: string, roster: readonly Advert[] | undefined): Promise<HostStatus> {
    const visit = deployment.state.get(name);
    const host = { name, isConfigured: deployment.hosts.has(name) };
    if (!visit) return { ...host, workers: [] };
    const tunnel = visit.tunnel && ((await new Tunnel(visit.tunnel.socket).isOpen()) ? 'open' : 'closed');
    const workers = await deployment.visit(visit, (session) => session.call('list')).catch(problemOf);
    if (typeof workers === 'string') return { ...host, tunnel, problem: workers, workers: [] };
    const problem = tunnel === 'closed' ? 'Its tunnel has closed. "deploy up" opens it again.' : undefined;
    const isCutOff = !roster || tunnel === 'closed';
    return {
      ...host,
      tunnel,
      problem,
      workers: workers.map((each) => describe(each, roster ?? [], isCutOff)),
    };
  }

  return withBrokerIfAny(deployment, async (broker) => {
    const roster = await broker?.roster();
    const hosts = await Promise.all(names.map((name) => describeHost(name, roster)));
    const others = patterns.length > 0 ? [] : (roster ?? []).filter(({ id }) => !claimed.has(id));
    return { hosts, others: others.map(describeAdvert) };
  });
}
