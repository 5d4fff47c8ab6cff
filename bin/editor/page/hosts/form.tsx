// The settings of one host, or the defaults of all.
import { type ReactNode, useState } from 'react';
import type { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { HostFields } from '../../../deploy/fields.js';
import type { HostChanges, HostEntry, HostsConfiguration } from '../../model/hosts-protocol.js';
import { Button, Segments } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { CheckField, Field, Section, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { closeDialog, showDialog } from '../state/layout.js';
import { notify, notifyOfError } from '../state/notices.js';
import { request } from '../state/server.js';
import { takeConfiguration } from './state.js';

type HostKey = keyof HostFields;
type HostKind = 'ssh' | 'local' | 'slurm' | 'batch';

export const KIND_NAMES: Record<HostKind, string> = {
  ssh: 'Over ssh',
  local: 'This computer',
  slurm: 'Slurm',
  batch: 'Other batch system',
};

/** `lines` is a list with an item on each line, since an argument may hold spaces and commas. */
const FIELDS: Record<
  HostKey,
  readonly [
    type: 'text' | 'number' | 'flag' | 'list' | 'lines',
    label: string,
    example: string,
    hint?: string,
  ]
> = {
  ssh: [
    'text',
    'Login',
    'me@example.org',
    'Where ssh connects. Your keys and ~/.ssh/config apply, and it must ask for no password.',
  ],
  tunnel: ['flag', 'Reach the broker through ssh', '', 'Then neither computer needs an open port.'],
  slurm: ['lines', 'Options for sbatch', '--partition=batch\n--time=4:00:00', 'One on each line.'],
  submit: [
    'lines',
    'Command that submits a job',
    'qsub\n{script}',
    'One argument on each line. It may hold {script}, {name}, {slots} and {log}.',
  ],
  cancel: ['lines', 'Command that cancels a job', 'qdel\n{job}'],
  query: ['lines', 'Command that asks about a job', 'qstat\n{job}'],
  jobId: ['text', "Pattern of a job's id", 'The first word that starts with a digit'],
  workers: ['number', 'Workers', '1'],
  slots: ['number', 'Runs at once on each', 'Its share of the cores'],
  tags: ['list', 'Tags', 'gpu, blast', 'A step can ask for a host that has a tag.'],
  setup: ['text', 'Commands before Node', '. /etc/profile && module load nodejs'],
  node: ['text', 'Path of Node', 'node'],
  folder: ['text', 'Folder for the package and the logs', '~/.superscalar'],
  sshOptions: ['lines', 'Arguments for ssh', '-p\n2222'],
  broker: ['text', 'Address of the broker, as seen from there', 'head:6379'],
  idleExit: ['number', 'Seconds without work after which a worker ends', 'Never'],
  cacheDir: ['text', 'Folder for the cache', 'The temporary folder'],
  cacheLimit: ['text', 'Size of the cache', '10GB'],
  shared: ['lines', 'Folders that it shares with this computer', '/data'],
  listen: ['text', 'Address at which it serves its data', '0.0.0.0'],
  advertise: ['list', 'Addresses at which others reach it', 'node1.example.org'],
  encrypt: ['flag', 'Encrypt transfers of data', ''],
};
const KEYS = Object.keys(FIELDS) as HostKey[];
const BATCH_KEYS = ['submit', 'cancel', 'query', 'jobId'] as const;
const MAIN_KEYS: Record<HostKind, readonly HostKey[]> = {
  ssh: ['ssh', 'tunnel'],
  local: [],
  slurm: ['ssh', 'slurm'],
  batch: ['ssh', ...BATCH_KEYS],
};
const KIND_KEYS: readonly HostKey[] = ['ssh', 'tunnel', 'slurm', ...BATCH_KEYS];

export function kindOf({ ssh, slurm, submit }: HostFields): HostKind {
  return slurm ? 'slurm' : submit ? 'batch' : ssh === false ? 'local' : 'ssh';
}

function textOf(key: HostKey, value: unknown): string {
  if (Array.isArray(value)) return value.join(FIELDS[key][0] === 'lines' ? '\n' : ', ');
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** What is no number goes to the server as it is, whose checks say what is wrong. */
function valueOf(key: HostKey, typed: string | boolean): unknown {
  if (typeof typed === 'boolean') return typed;
  const [[type], text] = [FIELDS[key], typed.trim()];
  if (text === '') return null;
  if (type === 'lines')
    return text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  if (type === 'list') return text.split(/[\s,;]+/).filter(Boolean);
  return type === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** The keys that make a host of this kind, given the defaults and what it has. */
function changesFor(kind: HostKind, own: HostChanges, defaults: HostFields): HostChanges {
  const foreign = KIND_KEYS.filter((key) => !MAIN_KEYS[kind].includes(key)).map((key) => [key, null]);
  return {
    ...Object.fromEntries(foreign),
    ...(kind === 'local' ? { ssh: false } : own.ssh === false && { ssh: null }),
    ...(kind !== 'ssh' && defaults.tunnel && { tunnel: false }),
    ...(kind === 'slurm' && !defaults.slurm && { slurm: own.slurm ?? [] }),
  } as HostChanges;
}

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
  const usualKind = kindOf({ ...defaults, ...fields });
  const [name, setName] = useState(old?.name ?? '');
  const [kind, setKind] = useState(usualKind);
  const [typed, setTyped] = useState<Partial<Record<HostKey, string | boolean>>>({});
  const [failure, setFailure] = useState<Failure>();

  async function save(): Promise<void> {
    const edited: HostChanges = Object.fromEntries(
      Object.entries(typed).map(([key, each]) => [key, valueOf(key as HostKey, each)]),
    );
    const hasKindChanged = kind !== usualKind || KIND_KEYS.some((key) => key in typed);
    const changes = {
      ...edited,
      ...(hasKindChanged && changesFor(kind, { ...fields, ...edited }, defaults)),
    };
    takeConfiguration(
      await (isDefaults
        ? request('hosts.saveDefaults', { changes })
        : request('hosts.save', { was: old?.name, name, changes })),
    );
    closeDialog();
  }

  function field(key: HostKey): ReactNode {
    const [type, label, example, hint] = FIELDS[key];
    const set = (value: string | boolean): void => setTyped({ ...typed, [key]: value });
    if (type === 'flag')
      return (
        <CheckField
          key={key}
          label={label}
          hint={hint}
          value={Boolean(typed[key] ?? fields[key] ?? defaults[key])}
          onCommit={set}
        />
      );
    const usualLogin =
      key === 'ssh' && (kind === 'ssh' ? name : 'None: jobs are submitted from this computer');
    const placeholder = textOf(key, defaults[key]) || usualLogin || example;
    const value = (typed[key] as string | undefined) ?? textOf(key, fields[key]);
    return (
      <TextField
        key={key}
        label={label}
        hint={hint}
        value={value}
        placeholder={placeholder}
        rows={type === 'lines' ? 2 : undefined}
        isCode={type === 'lines'}
        isLive
        onCommit={set}
      />
    );
  }

  const common: readonly HostKey[] = ['workers', 'slots', 'tags'];
  const more = KEYS.filter(
    (key) => ![...KIND_KEYS, ...common].includes(key) && !(kind === 'local' && key === 'sshOptions'),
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
        {MAIN_KEYS[kind].filter((key) => !(isDefaults && key === 'ssh' && kind === 'ssh')).map(field)}
        <div className="row">{common.slice(0, 2).map(field)}</div>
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
