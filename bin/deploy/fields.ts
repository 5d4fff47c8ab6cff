// What the configuration can say of a host. The part "deploy" of superscalar.schema.json is made from this.
import { z } from 'zod';
import { parseAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { SETTINGS } from '../../runtime/options.js';

export const MOST_HOSTS = 1000;
const MOST_EACH = 1024;

function field<Shape extends z.ZodType>(shape: Shape, expected: string, description: string) {
  return shape.optional().meta({ description, expected });
}

function readableBy(parse: (text: string) => unknown): z.ZodString {
  return z
    .string()
    .min(1)
    .refine((text) => {
      try {
        return Boolean(parse(text));
      } catch {
        return false;
      }
    });
}

const text = z.string().regex(/^[^\0]+$/);
const words = z.array(z.string().regex(/^[^\0]*$/));
const command = words.min(1).refine(([program]) => program !== '');
const count = z.int().min(1).max(MOST_EACH);
const address = readableBy((each) => parseAddress(each, 'An address'));
const COUNT = `a whole number from 1 to ${MOST_EACH}`;

export const hostFields = z.strictObject({
  ssh: field(
    z.union([z.string().regex(/^\w[\w.@:/%+[\]-]*$/), z.literal(false)]),
    'a destination such as "me@example.org", or false for this machine. Options go in "sshOptions"',
    "Where ssh connects, or false for this machine. The default is the host's name, or this machine for a batch system.",
  ),
  sshOptions: field(
    words.refine((each) => each.length === 0 || each[0].startsWith('-')),
    'a list of arguments for ssh, such as ["-p", "2222"]',
    'Further arguments for ssh. Paths are relative to this file.',
  ),
  tunnel: field(
    z.boolean(),
    'true or false',
    'Carry the connections to the broker, and from this machine to the workers, through ssh.',
  ),
  broker: field(
    address,
    'an address such as "10.0.0.1" or "head:6379", with no scheme or password',
    'The address at which the host reaches the broker, if not the one in its URL.',
  ),
  node: field(text, 'the path of Node on the host', 'Node on the host. The default is the one on the PATH.'),
  setup: field(
    text,
    'commands for sh, such as ". /etc/profile && module load nodejs"',
    'Commands that sh runs before Node, on the host and in each job.',
  ),
  folder: field(
    text,
    'the path of a folder on the host',
    "Holds the package and the workers' logs. The nodes of a batch system must see it. The default is ~/.superscalar.",
  ),
  workers: field(count, COUNT, 'How many workers to start, or jobs to submit. The default is 1.'),
  slots: field(
    count,
    COUNT,
    'How many calls each worker runs at once. The default is its share of the cores.',
  ),
  tags: field(
    z.array(z.string().regex(/^[^\s,\0]+$/)),
    'a list of words without commas or spaces, such as ["gpu"]',
    'What @requires sees as host.tags.',
  ),
  cacheDir: field(text, 'the path of a folder on the host', "The worker's --cache-dir."),
  cacheLimit: field(
    z.union([z.int(), z.string()]).refine((each) => SETTINGS.checkpointLimit.parse(each) !== undefined),
    'a size, such as "20GB"',
    "The worker's --cache-limit.",
  ),
  shared: field(
    z.array(z.string().regex(/^\/[^=\0]*(=\/[^\0]*)?$/)),
    'a list of absolute paths, such as ["/data", "/home/me/in=/mnt/in"]',
    "The worker's --shared: folders of the master's that the host has too.",
  ),
  listen: field(address, 'an address such as "10.0.0.5" or "0.0.0.0:7000"', "The worker's --listen."),
  advertise: field(
    z.array(address).min(1),
    'a list of addresses, such as ["node1.example.org"]',
    "The worker's --advertise.",
  ),
  encrypt: field(z.boolean(), 'true or false', "The worker's --encrypt."),
  idleExit: field(
    z.number().positive(),
    'a number of seconds, above 0',
    'A worker ends after so many seconds without work.',
  ),
  slurm: field(
    words.refine((each) => each.length === 0 || each[0].startsWith('-')),
    'a list of options for sbatch, such as ["--time=2:00:00"], or []',
    'Submit each worker with sbatch and these options.',
  ),
  submit: field(
    command,
    'a program and its arguments, such as ["qsub", "{script}"]',
    'Submit each worker with this command. It may hold {script}, {name}, {slots} and {log}, and gets the script on stdin too.',
  ),
  cancel: field(
    command,
    'a program and its arguments, such as ["qdel", "{job}"]',
    'Ends a job. It may hold {job} and {name}.',
  ),
  query: field(
    command,
    'a program and its arguments, such as ["qstat", "{job}"]',
    'Succeeds and prints something while a job is queued or running. It may hold {job} and {name}.',
  ),
  jobId: field(
    readableBy((each) => new RegExp(each)),
    'a regular expression, such as "Job <(\\\\d+)>"',
    'Finds the id of the job in what "submit" prints. The default is the first word that starts with a digit.',
  ),
});

export type HostFields = z.infer<typeof hostFields>;

/** What superscalar.schema.json holds as the definition `host`. */
export function hostSchema(): object {
  const { $schema: _, ...schema } = z.toJSONSchema(hostFields, {
    target: 'draft-7',
    override: ({ jsonSchema }) => delete jsonSchema.expected,
  });
  return schema;
}
