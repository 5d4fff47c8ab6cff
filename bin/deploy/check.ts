// Whether workers could run on a host. It changes nothing there.
import { formatAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { describeBroker } from '../../runtime/plugins/cluster/settings.js';
import { addressOf, Broker, isLocal } from './broker.js';
import type { HostConfig } from './config.js';
import { type Deployment, problemOf } from './deployment.js';
import type { AgentFacts } from './host/protocol.js';
import { slotsOf } from './plan.js';
import type { BrokerReport, DeploymentCheck, HostCheck } from './reports.js';
import { NODE_ADVICE, NoNode, type HostConnection } from './session.js';

/** About three times what the package takes. */
const LEAST_FREE_BYTES = 50e6;

async function findBrokerProblem(
  session: HostConnection,
  host: HostConfig,
  broker: Broker,
): Promise<string | undefined> {
  const { fields, starter, way } = host;
  if (fields.tunnel) {
    if (broker.settings.allowUnauthenticated || !(await broker.admitsStrangers())) return undefined;
    return (
      'The broker asks for no password, and a tunnel would let every user of this host run code on the workers. ' +
      'Give it one (requirepass), or pass --allow-unauthenticated.'
    );
  }
  const address = addressOf(broker.settings, fields.broker);
  const reason = await session.call('probe', address);
  if (reason === undefined) return undefined;
  const fixes = [
    'Set "broker" to its address as seen from there',
    ...(starter.kind === 'process' && way.ssh !== false ? ['or "tunnel" to true'] : []),
  ];
  const remark = isLocal(address) && way.ssh !== false ? ', which is its own loopback' : '';
  return `It cannot reach the broker at ${formatAddress(address)}${remark} (${reason}). ${fixes.join(', ')}.`;
}

export async function examine(
  session: HostConnection,
  host: HostConfig,
  digest: string,
  broker: Broker | undefined,
): Promise<{ facts: AgentFacts; problems: string[] }> {
  const facts = await session.call('inspect', digest, host.fields.cacheDir);
  const problems = [
    parseInt(session.node) !== parseInt(process.versions.node) &&
      `It has Node ${session.node}, and a run on Node ${process.versions.node} would not use its workers. ${NODE_ADVICE}`,
    !facts.hasPackage &&
      facts.freeBytes < LEAST_FREE_BYTES &&
      `The disk of ${facts.folder} is full. Make room, or set "folder".`,
    await session.call('rehearse', host.starter, slotsOf(host, facts)).catch(problemOf),
    broker && (await findBrokerProblem(session, host, broker)),
  ];
  return { facts, problems: problems.filter((each) => typeof each === 'string') };
}

/** For commands that have something to say without the broker too. */
export async function withBrokerIfAny<Result>(
  { broker: settings }: Deployment,
  work: (broker: Broker | undefined) => Promise<Result>,
): Promise<{ broker: BrokerReport } & Result> {
  const opened = await Broker.open(settings).catch(problemOf);
  const [broker, problem] = typeof opened === 'string' ? [undefined, opened] : [opened, undefined];
  try {
    return { broker: { url: settings && describeBroker(settings.url), problem }, ...(await work(broker)) };
  } finally {
    broker?.close();
  }
}

async function checkHost(
  deployment: Deployment,
  host: HostConfig,
  broker: Broker | undefined,
): Promise<HostCheck> {
  const { name, way } = host;
  try {
    return await deployment.visit(deployment.state.visit(name, way), async (session) => {
      const { digest } = deployment.package;
      const { facts, problems } = await examine(session, host, digest, broker);
      const others = (await session.call('list')).filter(
        (each) => each.phase !== 'over' && each.digest !== digest,
      );
      if (others.length > 0)
        problems.push(
          'Its workers have another build of superscalar, so no run would use them. Run "deploy up".',
        );
      return { name, isReachable: true, node: session.node, ...facts, problems };
    });
  } catch (error) {
    const isReachable = error instanceof NoNode;
    return { name, isReachable, node: isReachable ? error.version : undefined, problems: [problemOf(error)] };
  }
}

export function check(deployment: Deployment, patterns: readonly string[]): Promise<DeploymentCheck> {
  const hosts = deployment.configured(patterns);
  return withBrokerIfAny(deployment, async (broker) => ({
    hosts: await Promise.all(hosts.map((host) => checkHost(deployment, host, broker))),
  }));
}
