// The settings of one host, or the defaults of all.
import { type ReactNode, useState } from 'react';
import type { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  changesOf,
  HOST_INPUTS,
  type HostKey,
  type HostKind,
  hostText,
  KEYS_OF_KIND,
  KIND_KEYS,
  KIND_NAMES,
  kindOf,
  type TypedHost,
} from '../../model/host-form.js';
import type { HostEntry, HostsConfiguration } from '../../model/hosts-protocol.js';
import { Button, Segments } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { CheckField, Field, Section, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { closeDialog, showDialog } from '../state/layout.js';
import { notify, notifyOfError } from '../state/notices.js';
import { request } from '../state/server.js';
import { takeConfiguration } from './state.js';

const COMMON_KEYS: readonly HostKey[] = ['workers', 'slots', 'tags'];

function removeHost({ name, fields }: HostEntry): void {
  const undo = (): void =>
    void request('hosts.save', { name, changes: fields }).then(takeConfiguration, notifyOfError);
  request('hosts.remove', { name }).then((configuration) => {
    takeConfiguration(configuration);
    closeDialog();
    notify({ message: `${name} was removed.`, action: { label: 'Undo', run: undo } });
  }, notifyOfError);
}

function HostDialog({
  configuration,
  host,
}: {
  configuration: HostsConfiguration;
  host: HostEntry | 'new' | 'defaults';
}): ReactNode {
  const old = typeof host === 'object' ? host : undefined;
  const isDefaults = host === 'defaults';
  const [defaults, fields] = isDefaults
    ? [{}, configuration.defaults]
    : [configuration.defaults, old?.fields ?? {}];
  const [name, setName] = useState(old?.name ?? '');
  const [kind, setKind] = useState(kindOf({ ...defaults, ...fields }));
  const [typed, setTyped] = useState<TypedHost>({});
  const [failure, setFailure] = useState<Failure>();

  async function save(): Promise<void> {
    const changes = changesOf({ name, kind, typed }, fields, defaults);
    takeConfiguration(
      await (isDefaults
        ? request('hosts.saveDefaults', { changes })
        : request('hosts.save', { was: old?.name, name, changes })),
    );
    closeDialog();
  }

  function field(key: HostKey): ReactNode {
    const { type, label: words, placeholder, hint } = HOST_INPUTS[key];
    // Messages and the file name the keys.
    const label = words.toLowerCase() === key ? words : `${words} (${key})`;
    const onCommit = (value: string | boolean): void => setTyped({ ...typed, [key]: value });
    if (type === 'flag')
      return (
        <CheckField
          key={key}
          {...{ label, hint, onCommit }}
          value={Boolean(typed[key] ?? fields[key] ?? defaults[key])}
        />
      );
    const login = key === 'ssh' && (kind === 'ssh' ? name : 'None: jobs are submitted from this computer');
    return (
      <TextField
        key={key}
        {...{ label, hint, onCommit }}
        value={(typed[key] as string | undefined) ?? hostText(key, fields[key])}
        placeholder={hostText(key, defaults[key]) || login || placeholder}
        isCode={type === 'words'}
        isLive
      />
    );
  }

  const more = (Object.keys(HOST_INPUTS) as HostKey[]).filter(
    (key) => ![...KIND_KEYS, ...COMMON_KEYS].includes(key) && !(kind === 'local' && key === 'sshOptions'),
  );
  const submit = (): void => void save().catch(setFailure);
  const actions = (
    <>
      {old && (
        <Button kind="danger" onClick={() => removeHost(old)}>
          Remove
        </Button>
      )}
      <span className="grow">{failure && <Callout message={failure.message} fix={failure.fix} />}</span>
      <Button onClick={closeDialog}>Cancel</Button>
      <Button kind="primary" disabled={!isDefaults && name.trim() === ''} onClick={submit}>
        {host === 'new' ? 'Add' : 'Save'}
      </Button>
    </>
  );
  return (
    <Dialog
      title={isDefaults ? 'Defaults for all hosts' : old ? `Edit ${old.name}` : 'Add a host'}
      actions={actions}
    >
      <div
        className="stack host-form"
        onKeyDown={({ key, target }) => key === 'Enter' && target instanceof HTMLInputElement && submit()}
      >
        {!isDefaults && (
          <TextField
            label="Name"
            value={name}
            placeholder="node1"
            hint="node[1-4] stands for four hosts."
            isLive
            onCommit={setName}
          />
        )}
        <Field label="Kind">
          <Segments
            label="Kind"
            value={kind}
            options={Object.entries(KIND_NAMES).map(([value, label]) => ({
              value: value as HostKind,
              label,
            }))}
            onChange={setKind}
          />
        </Field>
        {KEYS_OF_KIND[kind].filter((key) => !(isDefaults && key === 'ssh' && kind === 'ssh')).map(field)}
        <div className="row">{COMMON_KEYS.slice(0, 2).map(field)}</div>
        {field('tags')}
        <Section title="More settings" isFolded={!more.some((key) => key in fields)}>
          {more.map(field)}
        </Section>
      </div>
    </Dialog>
  );
}

export function showHostForm(configuration: HostsConfiguration, host: HostEntry | 'new' | 'defaults'): void {
  showDialog(<HostDialog configuration={configuration} host={host} />);
}
