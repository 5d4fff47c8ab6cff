// The view of hosts: the broker, the hosts of the configuration, and their workers.
import './hosts.css';
import { Play, Plus, RotateCw, Server, SlidersHorizontal, Square, Stethoscope } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Failure } from '../../../../compiler/diagnostics/failure.js';
import { plural } from '../../../../runtime/plugins/monitor/words.js';
import { Button, IconButton } from '../controls/buttons.js';
import { CheckField, Field, TextField } from '../controls/fields.js';
import { Callout, EmptyState } from '../controls/messages.js';
import type { EditorFeature } from '../feature.js';
import { Log } from '../run/parts.js';
import { configureRun, runState } from '../run/state.js';
import { request } from '../state/server.js';
import { useStore } from '../state/store.js';
import { showHostForm } from './form.js';
import { HostRow, isAlive } from './host-row.js';
import {
  act,
  type HostsState,
  hostsState,
  readConfiguration,
  refreshStatus,
  startListening,
  takeConfiguration,
} from './state.js';

/** Each time logs in to every host, so it is done only while a worker is on its way somewhere. */
const POLL_MS = 10_000;

function BrokerCard({ configuration, broker }: HostsState): ReactNode {
  const { cluster = '', clusterOverride, hasPassword } = configuration!;
  const state = useStore(runState);
  const [failure, setFailure] = useState<Failure>();
  const change = (changes: { cluster?: string; password?: string }): void =>
    void request('hosts.setCluster', changes).then(
      (changed) => (setFailure(undefined), takeConfiguration(changed)),
      setFailure,
    );
  const takePassword = (input: HTMLInputElement): void => {
    if (input.value) change({ password: input.value });
    input.value = '';
  };
  return (
    <section className="card" aria-label="Broker">
      <div className="bar">
        <h2>Broker</h2>
        <span className="caption">
          The Redis or Valkey server through which this computer finds the workers.
        </span>
        {broker?.url && (
          <span className={`status ${broker.problem ? 'threw' : 'returned'}`} role="status">
            {broker.problem ? 'no connection' : 'connected'}
          </span>
        )}
      </div>
      <div className="body stack">
        <div className="row">
          <TextField
            label="Address"
            value={cluster}
            placeholder="redis://127.0.0.1:6379"
            isCode
            hint={clusterOverride && `SUPERSCALAR_CLUSTER is set to ${clusterOverride}, and wins.`}
            onCommit={(text) => change({ cluster: text })}
          />
          <Field
            id="broker-password"
            label="Password"
            hint="It is kept only until the editor ends, and never in the file."
          >
            <input
              id="broker-password"
              type="password"
              autoComplete="off"
              placeholder={hasPassword ? 'One is set' : 'None'}
              onBlur={({ target }) => takePassword(target)}
              onKeyDown={({ key, currentTarget }) => key === 'Enter' && takePassword(currentTarget)}
            />
          </Field>
        </div>
        {failure && <Callout message={failure.message} fix={failure.fix} />}
        {broker?.url && broker.problem && <Callout message={broker.problem} />}
        {state?.cluster && (
          <CheckField
            label="Run this workflow on the cluster"
            value={state.settings.place === 'cluster'}
            onCommit={(isOn) => configureRun({ place: isOn ? 'cluster' : 'local' })}
          />
        )}
      </div>
    </section>
  );
}

function HostsView(): ReactNode {
  const state = useStore(hostsState);
  const { configuration, status, isLooking, working, printed } = state;
  const workers = status?.hosts.flatMap((each) => each.workers) ?? [];
  const isChanging = workers.some((each) => ['queued', 'starting', 'draining'].includes(each.state));
  useEffect(readConfiguration, []);
  useEffect(() => {
    const timer = isChanging ? setTimeout(() => void refreshStatus(), POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isChanging, status]);
  if (!configuration) return undefined;
  const { file, hosts, problem } = configuration;
  const names = hosts.flatMap((each) => each.names);
  const gone =
    status?.hosts
      .filter(({ name, isConfigured }) => !isConfigured && !names.includes(name))
      .map(({ name }) => name) ?? [];
  const isIdle = working.size === 0;
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => showHostForm(configuration, 'new')}>
      Add a host
    </Button>
  );
  return (
    <div className="stack hosts">
      {problem && <Callout message={problem} />}
      <BrokerCard {...state} />
      <section className="card" aria-label="Hosts">
        <div className="bar">
          <h2>Hosts</h2>
          <span className="caption">
            {status
              ? status.others.length > 0 &&
                `The broker also knows ${plural(status.others.length, 'worker')} from elsewhere.`
              : configuration.isDeployed && 'Workers that were started earlier may still run.'}
          </span>
          {(hosts.length > 0 || configuration.isDeployed) && (
            <Button
              icon={RotateCw}
              title="Asks the broker, and logs in to the hosts on which workers were started."
              onClick={() => (readConfiguration(), void refreshStatus())}
            >
              {isLooking ? 'Looking…' : 'Look for workers'}
            </Button>
          )}
          {hosts.length > 0 && (
            <>
              <IconButton
                icon={SlidersHorizontal}
                label="Defaults for all hosts"
                onClick={() => showHostForm(configuration, 'defaults')}
              />
              <Button icon={Stethoscope} onClick={() => isIdle && act('check', names)}>
                Check all
              </Button>
              <Button icon={Play} onClick={() => isIdle && act('up', names)}>
                Start all
              </Button>
              <Button
                icon={Square}
                disabled={!workers.some(isAlive)}
                onClick={() => isIdle && act('down', [...names, ...gone])}
              >
                Stop all
              </Button>
              {add}
            </>
          )}
        </div>
        {hosts.length + gone.length === 0 && (
          <EmptyState icon={Server} title="There are no hosts yet">
            <p>
              Without any, everything runs on this computer. A host is another computer that you reach by ssh,
              or a batch system such as Slurm. It needs only Node.
            </p>
            {add}
          </EmptyState>
        )}
        <ul>
          {[...hosts, ...gone.map((name) => ({ name, names: [name] }))].map((host) => (
            <HostRow key={host.name} host={host} state={state} />
          ))}
        </ul>
      </section>
      {printed.length > 0 && (
        <Log label="What deploy has printed">
          {printed.map(({ line, isError }, i) => (
            <div key={i} className={isError ? 'error' : undefined}>
              {line}
            </div>
          ))}
        </Log>
      )}
      <p className="hint">These settings are kept in {file}.</p>
    </div>
  );
}

export const hosts: EditorFeature = {
  start: startListening,
  views: [{ id: 'hosts', title: 'Hosts', icon: Server, Content: HostsView }],
};
