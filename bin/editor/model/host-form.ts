// Between the keys of a host and the texts of its form.
import { Failure } from '../../../compiler/diagnostics/failure.js';
import type { HostFields } from '../../deploy/fields.js';
import type { HostChanges } from './hosts-protocol.js';
import { quoteWord, splitCommand } from './tools/shell.js';

export type HostKey = keyof HostFields;
export type HostKind = 'ssh' | 'local' | 'slurm' | 'batch';
/** Only the fields that were touched. */
export type TypedHost = Partial<Record<HostKey, string | boolean>>;

interface HostInput {
  /** `words` are typed as on a command line, and a `list` with commas. */
  readonly type: 'text' | 'number' | 'flag' | 'list' | 'words';
  readonly label: string;
  readonly placeholder?: string;
  readonly hint?: string;
}

export const KIND_NAMES: Record<HostKind, string> = {
  ssh: 'Over ssh',
  local: 'This computer',
  slurm: 'Slurm',
  batch: 'Other batch system',
};

export const HOST_INPUTS: Record<HostKey, HostInput> = {
  ssh: {
    type: 'text',
    label: 'Login',
    hint: 'Such as me@example.org. Your keys and ~/.ssh/config apply, and it must ask for no password.',
  },
  tunnel: {
    type: 'flag',
    label: 'Reach the broker through ssh',
    hint: 'Then neither computer needs an open port.',
  },
  slurm: { type: 'words', label: 'Options for sbatch', hint: 'Such as --partition=batch --time=4:00:00' },
  submit: {
    type: 'words',
    label: 'Command that submits a job',
    hint: 'Such as qsub {script}. It may also hold {name}, {slots} and {log}.',
  },
  cancel: { type: 'words', label: 'Command that cancels a job', hint: 'Such as qdel {job}' },
  query: { type: 'words', label: 'Command that asks about a job', placeholder: 'None' },
  jobId: {
    type: 'text',
    label: "Pattern of a job's id",
    placeholder: 'The first word that starts with a digit',
  },
  workers: { type: 'number', label: 'Workers', placeholder: '1' },
  slots: { type: 'number', label: 'Runs at once on each', placeholder: 'Its share of the cores' },
  tags: {
    type: 'list',
    label: 'Tags',
    hint: 'Such as gpu, blast. A step can ask for a host that has a tag.',
  },
  setup: {
    type: 'text',
    label: 'Commands before Node',
    hint: 'Such as . /etc/profile && module load nodejs',
  },
  node: { type: 'text', label: 'Path of Node', placeholder: 'node' },
  folder: { type: 'text', label: 'Folder for the package and the logs', placeholder: '~/.superscalar' },
  sshOptions: { type: 'words', label: 'Arguments for ssh', hint: 'Such as -p 2222' },
  broker: { type: 'text', label: 'Address of the broker from there', placeholder: 'The same as from here' },
  idleExit: { type: 'number', label: 'Idle seconds until a worker ends', placeholder: 'It never does' },
  cacheDir: { type: 'text', label: 'Folder for the cache', placeholder: 'The temporary folder' },
  cacheLimit: { type: 'text', label: 'Size of the cache', placeholder: '10GB' },
  shared: { type: 'words', label: 'Folders that it shares with this computer', placeholder: 'None' },
  listen: {
    type: 'text',
    label: 'Address at which it serves its data',
    placeholder: 'Its address towards the broker',
  },
  advertise: { type: 'list', label: 'Addresses at which others reach it', placeholder: 'The same' },
  encrypt: { type: 'flag', label: 'Encrypt transfers of data' },
};

const BATCH_KEYS = ['submit', 'cancel', 'query', 'jobId'] as const;
export const KEYS_OF_KIND: Record<HostKind, readonly HostKey[]> = {
  ssh: ['ssh', 'tunnel'],
  local: [],
  slurm: ['ssh', 'slurm'],
  batch: ['ssh', ...BATCH_KEYS],
};
export const KIND_KEYS = [...new Set(Object.values(KEYS_OF_KIND).flat())];

export function kindOf({ ssh, slurm, submit }: HostChanges): HostKind {
  return slurm ? 'slurm' : submit ? 'batch' : ssh === false ? 'local' : 'ssh';
}

export function hostText(key: HostKey, value: unknown): string {
  if (!Array.isArray(value))
    return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  const words = value.map(String);
  if (HOST_INPUTS[key].type !== 'words') return words.join(', ');
  return words.map((word) => (/^[\w{}=:./-]+$/.test(word) ? word : quoteWord(word))).join(' ');
}

/** No shell reads them, so a wildcard or a variable is only text. */
function wordsIn(line: string): string[] {
  return splitCommand(line).map(({ source, text, isOperator }) => {
    if (text === undefined && (isOperator || /['"\\]/.test(source)))
      throw new Failure(
        `No shell reads this command, so ${source} cannot stand in it as it is.`,
        'Put it in single quotes.',
      );
    return text ?? source;
  });
}

/** What is no number stays text, and the configuration's own checks say what is wrong with it. */
function valueOf(key: HostKey, typed: string | boolean): unknown {
  if (typeof typed === 'boolean') return typed;
  const [{ type }, text] = [HOST_INPUTS[key], typed.trim()];
  if (text === '') return null;
  if (type === 'words') return wordsIn(text);
  if (type === 'list') return text.split(/[\s,;]+/).filter(Boolean);
  return type === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** What makes the host as its form shows it, with as few keys touched as can be. */
export function changesOf(
  { name, kind, typed }: { name: string; kind: HostKind; typed: TypedHost },
  fields: HostFields,
  defaults: HostFields,
): HostChanges {
  const changes: Partial<Record<HostKey, unknown>> = {};
  const own = (key: HostKey): unknown => (key in changes ? changes[key] : fields[key]) ?? undefined;
  const effective = (key: HostKey): unknown => own(key) ?? defaults[key];
  const isKindTouched = kind !== kindOf({ ...defaults, ...fields });
  if (isKindTouched)
    for (const key of KIND_KEYS)
      if (!KEYS_OF_KIND[kind].includes(key) || fields[key] === false) changes[key] = null;
  for (const [key, each] of Object.entries(typed) as [HostKey, string | boolean][])
    if (!KIND_KEYS.includes(key) || KEYS_OF_KIND[kind].includes(key)) changes[key] = valueOf(key, each);

  if (kind === 'local' && effective('ssh') !== false) changes.ssh = false;
  if (kind === 'ssh' && effective('ssh') === false) changes.ssh = name;
  if (kind === 'slurm' && !effective('slurm')) changes.slurm = [];
  if (kind !== 'ssh' && effective('tunnel')) changes.tunnel = false;
  if (kind === 'batch' && !effective('submit'))
    throw new Failure('A batch system needs a command that submits a job.', '');
  const made = kindOf(Object.fromEntries(KIND_KEYS.map((key) => [key, effective(key)])));
  if (made !== kind)
    throw new Failure(`The defaults give every host the kind "${KIND_NAMES[made]}".`, 'Change them first.');
  return changes;
}
