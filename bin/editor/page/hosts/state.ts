// What is known of the hosts, and the commands that are at work on them.
import type { BrokerReport, HostCheck, Status } from '../../../deploy/reports.js';
import type { HostsConfiguration, HostsEvents } from '../../model/hosts-protocol.js';
import { refreshRunState } from '../run/state.js';
import { notifyOfError } from '../state/notices.js';
import { onServerEvent, request } from '../state/server.js';
import { createStore } from '../state/store.js';

export type HostAction = 'check' | 'up' | 'down';

export interface HostsState {
  readonly configuration?: HostsConfiguration;
  readonly status?: Status | undefined;
  readonly isLooking?: boolean;
  readonly broker?: BrokerReport | undefined;
  /** By the name of a host. */
  readonly checks: ReadonlyMap<string, HostCheck>;
  readonly working: ReadonlyMap<string, HostAction>;
  readonly printed: readonly HostsEvents['hosts.printed'][];
}

const MOST_LINES = 500;

export const hostsState = createStore<HostsState>({ checks: new Map(), working: new Map(), printed: [] });

function update(changes: Partial<HostsState>): void {
  hostsState.set({ ...hostsState.get(), ...changes });
}

let statusRequests = 0;

/** This logs in to hosts, and runs commands that files name, so only a click may lead to it. */
export async function refreshStatus(): Promise<void> {
  const own = ++statusRequests;
  update({ isLooking: true });
  const status = await request('hosts.status', {}).catch((error) => (notifyOfError(error), undefined));
  if (own === statusRequests) update({ status, broker: status?.broker, isLooking: false });
}

/** A check says nothing of a host whose settings have changed since. */
export function takeConfiguration(configuration: HostsConfiguration): void {
  const { configuration: old, checks, broker } = hostsState.get();
  const settingsOf = (each: HostsConfiguration | undefined, name: string): string =>
    JSON.stringify([
      each?.cluster,
      each?.defaults,
      each?.hosts.find(({ names }) => names.includes(name))?.fields,
    ]);
  update({
    configuration,
    broker:
      old?.cluster === configuration.cluster && old?.hasPassword === configuration.hasPassword
        ? broker
        : undefined,
    checks: new Map(
      [...checks].filter(([name]) => settingsOf(old, name) === settingsOf(configuration, name)),
    ),
  });
  refreshRunState();
}

export function readConfiguration(): void {
  request('hosts.read', {}).then(takeConfiguration, notifyOfError);
}

async function perform(action: HostAction, names: readonly string[], isForced: boolean): Promise<void> {
  if (action === 'check') {
    const { broker, hosts } = await request('hosts.check', { names });
    return update({
      broker,
      checks: new Map([...hostsState.get().checks, ...hosts.map((each) => [each.name, each] as const)]),
    });
  }
  await request(action === 'up' ? 'hosts.up' : 'hosts.down', { names, isForced });
  await refreshStatus();
}

export function act(action: HostAction, names: readonly string[], isForced = false): void {
  const { working, printed } = hostsState.get();
  update({
    working: new Map([...working, ...names.map((name) => [name, action] as const)]),
    printed: working.size > 0 ? printed : [],
  });
  void perform(action, names, isForced)
    .catch(notifyOfError)
    .then(() =>
      update({ working: new Map([...hostsState.get().working].filter(([name]) => !names.includes(name))) }),
    );
}

export function startListening(): void {
  onServerEvent('hosts.printed', (line) =>
    update({ printed: [...hostsState.get().printed, line].slice(-MOST_LINES) }),
  );
}
