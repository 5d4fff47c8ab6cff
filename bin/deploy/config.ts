// Reads the key "deploy" of the configuration.
import fs from 'node:fs';
import { parseAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import { DEPLOY_KEY } from '../../runtime/options.js';
import { closest } from '../../runtime/spelling.js';
import { type HostFields, hostFields, MOST_HOSTS } from './fields.js';
import { PLACEHOLDER } from './host/jobs.js';
import type { Starter } from './host/protocol.js';
import { type ConfigPath, placesIn } from './places.js';

/** How to get to a host's folder. */
export interface Way {
  readonly ssh: string | false;
  readonly sshOptions: readonly string[];
  readonly node: string;
  readonly setup?: string | undefined;
  readonly folder: string;
}

export interface HostConfig {
  readonly name: string;
  readonly way: Way;
  readonly starter: Starter;
  readonly fields: HostFields;
}

export const EXAMPLE = '"deploy": { "hosts": { "node1": {}, "node2": { "slots": 8 } } }';
const NAME = /^\w[\w.@-]{0,99}$/;
const RANGE = /\[(\d{1,9})-(\d{1,9})\]/;
const PLACEHOLDERS = {
  submit: ['script', 'name', 'slots', 'log'],
  cancel: ['job', 'name'],
  query: ['job', 'name'],
} as const;
/** We set these, or they would make other than one worker of a job. */
const OWN_SBATCH_OPTION = /^(-[JoDaW]|--(job-name|output|chdir|array|wait|wrap|test-only)(=|$))/;

class Mistake extends Error {
  constructor(
    readonly path: ConfigPath,
    message: string,
  ) {
    super(message);
  }
}

export function suggest(word: string, known: readonly string[], plural: string): string {
  const guess = closest(word, known);
  const shown = known.length > 30 ? [...known.slice(0, 30), '...'] : known;
  return guess ? `Did you mean "${guess}"?` : `The ${plural} are ${shown.join(', ')}.`;
}

function objectAt(
  path: ConfigPath,
  value: unknown,
  example: string,
  keys?: string[],
): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new Mistake(path, `${JSON.stringify(path.at(-1))} must be an object, as in ${example}.`);
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (unknown === undefined) return value as Record<string, unknown>;
  const advice = /passw/i.test(unknown)
    ? "The broker's password goes in SUPERSCALAR_CLUSTER_PASSWORD, and ssh asks for its own."
    : suggest(unknown, keys!, 'keys');
  throw new Mistake([...path, unknown], `unknown key ${JSON.stringify(unknown)}. ${advice}`);
}

function fieldsAt(path: ConfigPath, value: unknown): HostFields {
  const { data, error } = hostFields.safeParse(
    objectAt(path, value, '{} or { "slots": 8 }', Object.keys(hostFields.shape)),
  );
  if (data) return data;
  const place = error.issues[0].path as ConfigPath;
  const expected = hostFields.shape[place[0] as keyof HostFields].meta()!.expected as string;
  throw new Mistake([...path, ...place], `"${place[0]}" must be ${expected}.`);
}

/** `node[08-10]` is node08, node09 and node10. */
export function expand(pattern: string): string[] {
  const [range, first, last] = RANGE.exec(pattern) ?? [];
  if (range === undefined) return [pattern];
  const length = Math.min(Number(last) - Number(first) + 1, MOST_HOSTS + 1);
  return Array.from({ length }, (_, i) =>
    pattern.replace(range, String(Number(first) + i).padStart(first.length, '0')),
  );
}

function starterOf(fields: HostFields, at: (key: keyof HostFields) => ConfigPath): Starter {
  const { slurm, submit, cancel, query, jobId } = fields;
  if (slurm && submit) throw new Mistake(at('submit'), 'a host has "slurm" or "submit". Remove one.');
  const own = slurm?.findIndex((option) => OWN_SBATCH_OPTION.test(option)) ?? -1;
  if (own >= 0) {
    const advice = 'Remove it: deploy names each job and its log, and submits "workers" of them.';
    throw new Mistake([...at('slurm'), own], `sbatch cannot be given ${slurm![own]}. ${advice}`);
  }
  if (!submit) {
    const stray = (['cancel', 'query', 'jobId'] as const).find((key) => fields[key]);
    if (stray) throw new Mistake(at(stray), `"${stray}" needs "submit", such as ["qsub", "{script}"].`);
    return slurm ? { kind: 'slurm', options: slurm } : { kind: 'process' };
  }
  if (!cancel) throw new Mistake(at('submit'), '"submit" needs "cancel", such as ["qdel", "{job}"].');
  for (const key of ['submit', 'cancel', 'query'] as const) {
    const known: string[] = PLACEHOLDERS[key].map((name) => `{${name}}`);
    const used = (fields[key] ?? []).map((word): string[] => word.match(PLACEHOLDER) ?? []);
    for (const [index, names] of used.entries()) {
      const unknown = names.find((name) => !known.includes(name));
      const advice = unknown && suggest(unknown, known, 'placeholders');
      if (unknown) throw new Mistake([...at(key), index], `"${key}" cannot hold ${unknown}. ${advice}`);
    }
    if (key !== 'submit' && fields[key] && used.flat().length === 0)
      throw new Mistake(at(key), `"${key}" must say which job it is about. Add "{job}".`);
  }
  return { kind: 'template', submit, cancel, query, jobId };
}

function hostOf(name: string, fields: HostFields, at: (key: keyof HostFields) => ConfigPath): HostConfig {
  const starter = starterOf(fields, at);
  const isBatch = starter.kind !== 'process';
  const { ssh = !isBatch && name, sshOptions = [], node = 'node', setup, folder = '~/.superscalar' } = fields;
  if (fields.tunnel && isBatch) {
    const advice =
      'Set "tunnel" to false, and run the broker and the program where the nodes can be reached.';
    throw new Mistake(at('tunnel'), `the jobs of ${name} cannot use a tunnel. ${advice}`);
  }
  if (fields.tunnel && ssh === false)
    throw new Mistake(at('tunnel'), `${name} is this machine, and needs no tunnel. Set "tunnel" to false.`);
  if (fields.tunnel && fields.broker)
    throw new Mistake(at('broker'), `${name} reaches the broker through its tunnel. Remove "broker".`);
  if (
    fields.listen &&
    parseAddress(fields.listen, '"listen"').port !== 0 &&
    (fields.workers ?? 1) > 1 &&
    !isBatch
  )
    throw new Mistake(at('listen'), `the workers of ${name} cannot share a port. Leave the port out.`);
  return { name, way: { ssh, sshOptions, node, setup, folder }, starter, fields };
}

function hostsOf(value: unknown): HostConfig[] {
  const deploy = objectAt([DEPLOY_KEY], value, EXAMPLE, ['defaults', 'hosts']);
  const [defaultsPath, hostsPath] = ['defaults', 'hosts'].map((key) => [DEPLOY_KEY, key]);
  const defaults = fieldsAt(defaultsPath, deploy.defaults ?? {});
  const entries: [string | number, unknown, unknown][] = Array.isArray(deploy.hosts)
    ? deploy.hosts.map((name, index) => [index, name, {}])
    : Object.entries(objectAt(hostsPath, deploy.hosts, EXAMPLE)).map(([key, given]) => [key, key, given]);
  const hosts = new Map<string, HostConfig>();
  for (const [key, pattern, given] of entries) {
    const path = [...hostsPath, key];
    if (typeof pattern !== 'string')
      throw new Mistake(path, `a list of hosts holds only names. For more, write ${EXAMPLE}.`);
    const names = expand(pattern);
    if (names.length === 0 || !NAME.test(names[0])) {
      const advice =
        'Use up to 100 letters, digits and _ . @ -, with at most one rising range such as [01-16].';
      throw new Mistake(path, `${JSON.stringify(pattern)} cannot name a host. ${advice}`);
    }
    const own = fieldsAt(path, given);
    const at = (field: keyof HostFields): ConfigPath => [...(field in own ? path : defaultsPath), field];
    for (const name of names) {
      if (hosts.has(name)) throw new Mistake(path, `the host ${name} is named twice. Remove one.`);
      hosts.set(name, hostOf(name, { ...defaults, ...own }, at));
    }
    if (hosts.size > MOST_HOSTS)
      throw new Mistake(path, `there can be at most ${MOST_HOSTS} hosts. Use a batch system for more.`);
  }
  return [...hosts.values()];
}

/** Throws a `ClusterProblem` that gives the line and column of a mistake. */
export function readHosts(
  file: string,
  value: unknown,
  text = new TextDecoder().decode(fs.readFileSync(file)),
): HostConfig[] {
  const { offsetOf, repeated } = placesIn(text);
  const problem = (offset: number, message: string): ClusterProblem => {
    const lines = text.slice(0, offset).split('\n');
    return new ClusterProblem(`${file}:${lines.length}:${lines.at(-1)!.length + 1}: ${message}`);
  };
  if (repeated !== undefined) throw problem(repeated, 'this key is given twice. Rename one, or remove it.');
  try {
    return hostsOf(value);
  } catch (error) {
    throw error instanceof Mistake ? problem(offsetOf(error.path), error.message) : error;
  }
}
