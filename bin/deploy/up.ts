import { formatAddress, parseAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import type { Advert } from '../../runtime/plugins/cluster/roster.js';
import { addressOf, Broker } from './broker.js';
import { examine } from './check.js';
import type { HostConfig } from './config.js';
import { counted, type Deployment, forEachHost, isSamePlace, type Say } from './deployment.js';
import { pause, retire } from './down.js';
import type { WorkerPlan, Sighting } from './host/protocol.js';
import { type PlanInputs, forwardTo, listeningAddress, planOf, workerNames } from './plan.js';
import { freePort, probe } from './ports.js';
import type { HostConnection } from './session.js';
import type { HostRecord } from './state.js';
import { advertOf, START_MS, stateOf } from './status.js';
import { Tunnel } from './tunnel.js';

const FORWARD_ADVICE = 'Its sshd must allow that (AllowTcpForwarding).';

interface HostStart {
  readonly deployment: Deployment;
  readonly broker: Broker;
  readonly host: HostConfig;
  readonly session: HostConnection;
  /** For jobs to leave their queue. */
  readonly waitMs: number;
  readonly say: (text: string) => void;
}

/** Uses the same port as before if it can, so that running workers find their way back. */
async function openTunnel(
  { deployment: { state, project }, broker, host, session, say }: HostStart,
  visit: HostRecord,
): Promise<{ tunnel: Tunnel; via: string }> {
  let tunnel = visit.tunnel && new Tunnel(visit.tunnel.socket);
  if (!tunnel || !(await tunnel.isOpen())) {
    await tunnel?.close();
    tunnel = Tunnel.create();
    state.set({ ...visit, tunnel: { ...visit.tunnel, socket: tunnel.socket } });
    await tunnel.open(host.way, project);
    say('opened a tunnel');
  }
  const target = formatAddress(addressOf(broker.settings, broker.settings.via));
  let port = visit.tunnel?.broker?.target === target ? visit.tunnel.broker.port : undefined;
  if (port === undefined || !(await tunnel.forwardBack(port, target))) {
    port = await session.call('freePort');
    if (!(await tunnel.forwardBack(port, target))) {
      await tunnel.close();
      throw new ClusterProblem(`ssh cannot forward a port from the host to the broker. ${FORWARD_ADVICE}`);
    }
    state.set({ ...visit, tunnel: { socket: tunnel.socket, broker: { port, target } } });
  }
  return { tunnel, via: `127.0.0.1:${port}` };
}

async function planBehind(
  tunnel: Tunnel,
  session: HostConnection,
  given: PlanInputs,
  name: string,
): Promise<WorkerPlan> {
  const { host, port } = listeningAddress(given.host);
  const listening = { host, port: port || (await session.call('freePort')) };
  const forward = forwardTo(listening, await freePort());
  if (await tunnel.forward(forward)) return planOf(given, name, { listening, forward });
  throw new ClusterProblem(`ssh cannot forward a port to the host. ${FORWARD_ADVICE}`);
}

/** Ends the workers that the configuration no longer describes, and gives the names of the rest. */
async function retireStale(
  { host, session, broker, say }: HostStart,
  given: PlanInputs,
  tunnel: Tunnel | undefined,
): Promise<Set<string>> {
  const [names, kept, stale] = [workerNames(host), new Set<string>(), [] as Sighting[]];
  const [workers, roster] = [await session.call('list'), await broker.roster()];
  for (const worker of workers) {
    const { name, fingerprint, forward } = worker;
    const isWanted =
      !['draining', 'ended', 'failed'].includes(stateOf(worker, advertOf(worker, roster))) &&
      names.includes(name) &&
      !kept.has(name) &&
      fingerprint === planOf(given, name).fingerprint;
    // A stale one needs its way too, to hand over its data.
    const hasWay = !forward || worker.phase === 'over' || (await tunnel?.forward(forward));
    if (isWanted && hasWay) kept.add(name);
    else stale.push(worker);
  }
  const count = stale.filter(({ phase }) => phase !== 'over').length;
  if (count > 0) say(`stopping ${counted(count, 'outdated worker')}`);
  await retire(session, stale, false, say);
  for (const { forward } of stale) if (forward) await tunnel?.cancel(forward);
  return kept;
}

async function explainFailure(session: HostConnection, worker: Sighting): Promise<string> {
  const { id, name, phase, pulse, job, log } = worker;
  const exit = pulse?.exitCode === undefined ? '' : ` (exit code ${pulse.exitCode})`;
  const what = phase === 'over' ? `did not start${exit}` : `has not joined in ${START_MS / 1000} seconds`;
  const tail = await session.call('tail', id);
  if (tail.length > 0) return [`The worker ${name} ${what}. The end of ${log}:`, ...tail].join('\n');
  const advice = job && !pulse ? ` See what became of job ${job}, and that the nodes can see "folder".` : '';
  return `The worker ${name} ${what}, and its log is empty.${advice}`;
}

/** Until each worker is on the roster, has failed, or has been queued for as long as we wait. */
async function awaitWorkers({
  session,
  broker,
  waitMs,
}: HostStart): Promise<{ joined: Advert[]; absent: Sighting[] }> {
  const since = Date.now();
  const deadlines = new Map<string, number>();
  for (; ; await pause(since)) {
    const [workers, roster] = [await session.call('list'), await broker.roster()];
    const absent = workers.filter((each) => !advertOf(each, roster));
    for (const { id, phase } of absent)
      if (phase === 'running' && !deadlines.has(id)) deadlines.set(id, Date.now() + START_MS);
    if (
      absent.every(({ id, phase }) => phase === 'over' || Date.now() >= (deadlines.get(id) ?? since + waitMs))
    )
      return { joined: workers.flatMap((each) => advertOf(each, roster) ?? []), absent };
  }
}

/** No error, since programs may run on another machine than this. */
async function warnOfUnreachable({ say }: HostStart, joined: readonly Advert[]): Promise<void> {
  const isReachable = async ({ depot }: Advert): Promise<boolean> => {
    for (const address of depot.addresses)
      if ((await probe(parseAddress(address, '"advertise"'))) === undefined) return true;
    return false;
  };
  const unreachable = joined[(await Promise.all(joined.map(isReachable))).indexOf(false)] as
    Advert | undefined;
  if (!unreachable) return;
  say(
    `warning: a program on this machine could not reach the data of ${unreachable.name} at ` +
      `${unreachable.depot.addresses.join(' or ')}. See "listen", "advertise" and "tunnel".`,
  );
}

async function report(start: HostStart, hasStartedAny: boolean): Promise<void> {
  const { session, say } = start;
  const { joined, absent } = await awaitWorkers(start);
  const slots = counted(
    joined.reduce((sum, each) => sum + each.slots, 0),
    'slot',
  );
  if (joined.length > 0)
    say(`${counted(joined.length, 'worker')} ${hasStartedAny ? '' : 'already '}up, with ${slots}`);
  await warnOfUnreachable(start, joined);

  const queued = absent.filter(({ phase }) => phase === 'queued');
  const jobs = queued.map(({ job, remark }) => (remark ? `${job} (${remark})` : job)).join(', ');
  if (queued.length > 0) say(`${counted(queued.length, 'job')} queued: ${jobs}`);
  const idled = absent.filter((each) => stateOf(each, undefined) === 'ended');
  if (idled.length > 0) say(`${counted(idled.length, 'worker')} ended already`);

  const [failed, ...more] = absent.filter((each) => !queued.includes(each) && !idled.includes(each));
  if (!failed) return;
  const others = more.length > 0 ? `\nNor did ${more.map(({ name }) => name).join(', ')} join.` : '';
  throw new ClusterProblem((await explainFailure(session, failed)) + others);
}

async function bringUp(start: HostStart, visit: HostRecord): Promise<void> {
  const { deployment, broker, host, session, say } = start;
  const { digest } = deployment.package;
  const { facts, problems } = await examine(session, host, digest, broker);
  if (problems.length > 0) throw new ClusterProblem(problems.join('\n'));
  await session.call('install', digest, facts.hasPackage ? undefined : deployment.package.archive());
  if (!facts.hasPackage) say(`installed superscalar in ${facts.folder}`);

  // Before anything starts, so that `down` finds it even if we are interrupted.
  deployment.state.set(visit);
  const { tunnel, via } = host.fields.tunnel
    ? await openTunnel(start, visit)
    : {
        tunnel: visit.tunnel && new Tunnel(visit.tunnel.socket),
        via: host.fields.broker && formatAddress(addressOf(broker.settings, host.fields.broker)),
      };
  const given = { host, facts, broker: broker.settings, via, digest };
  const kept = await retireStale(start, given, tunnel);
  if (tunnel && !host.fields.tunnel) {
    await tunnel.close();
    deployment.state.set({ ...visit, tunnel: undefined });
  }

  const missing = workerNames(host).filter((name) => !kept.has(name));
  for (const name of missing) {
    const plan = host.fields.tunnel ? await planBehind(tunnel!, session, given, name) : planOf(given, name);
    await session.call('start', plan);
  }
  await report(start, missing.length > 0);
}

/** Makes each host's workers be what the configuration says. Gives whether all went well. */
export async function up(
  deployment: Deployment,
  patterns: readonly string[],
  waitMs: number,
  [say, complain]: readonly [Say, Say],
): Promise<boolean> {
  const { state, hosts } = deployment;
  const names = deployment.configured(patterns).map(({ name }) => name);
  const broker = await Broker.open(deployment.broker);

  async function visitHost(name: string): Promise<void> {
    const [host, earlier] = [hosts.get(name)!, state.get(name)];
    if (earlier && !isSamePlace(earlier.way, host.way))
      throw new ClusterProblem(
        `It was deployed with another "ssh" or "folder". Run "deploy down ${name}" first.`,
      );
    const visit = state.visit(name, host.way);
    await deployment.visit(visit, (session) =>
      bringUp({ deployment, broker, host, session, waitMs, say: (text) => say(name, text) }, visit),
    );
  }

  for (const name of state.names.filter((each) => !hosts.has(each)))
    say(name, `is no longer in the configuration, but stays up until "deploy down ${name}"`);
  try {
    return await state.change(() => forEachHost(names, complain, visitHost));
  } finally {
    broker.close();
  }
}
