// Reads and edits superscalar.config.json. A mistake in it is shown, where a command would end.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { CONFIG_FILE, DEPLOY_KEY, findConfig, NO_CLUSTER, SETTINGS } from '../../../../runtime/options.js';
import { ClusterProblem } from '../../../../runtime/plugins/cluster/problem.js';
import { describeBroker } from '../../../../runtime/plugins/cluster/settings.js';
import { expand, readHosts } from '../../../deploy/config.js';
import type { HostFields } from '../../../deploy/fields.js';
import { hasDeployment } from '../../../deploy/state.js';
import type { HostChanges, HostEntry, HostsConfiguration } from '../../model/hosts-protocol.js';
import { realPathOf, writeAtomically } from '../folder.js';
import { removeMember, renameMember, setMember } from './json-edit.js';

const HOSTS = [DEPLOY_KEY, 'hosts'];
const DEFAULTS = [DEPLOY_KEY, 'defaults'];
/** Each host gets a line, and its keys stay on that. */
const BLOCK_DEPTH = HOSTS.length;

type JsonObject = Record<string, unknown>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const objectIn = (value: unknown): JsonObject => (isObject(value) ? value : {});

class ConfigurationFile {
  readonly file: string;
  /** With its byte order mark, if it has one. */
  readonly text: string = '{}\n';
  readonly values: JsonObject = {};
  /** Why it cannot be edited. */
  readonly damage: string | undefined;

  constructor(folder: string) {
    const found = findConfig(folder);
    this.file = found ?? path.join(folder, CONFIG_FILE);
    if (!found) return;
    try {
      this.text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(found));
      const values: unknown = JSON.parse(this.text.replace(/^\uFEFF/, ''));
      if (isObject(values)) this.values = values;
      else this.damage = `${found} must hold an object.`;
    } catch (error) {
      this.damage = `${found} cannot be read as JSON: ${(error as Error).message}`;
    }
  }

  get deploy(): JsonObject {
    return objectIn(this.values[DEPLOY_KEY]);
  }

  get hosts(): HostEntry[] {
    const { hosts } = this.deploy;
    const entries = Array.isArray(hosts)
      ? hosts.map((name) => [String(name), {}] as const)
      : Object.entries(objectIn(hosts));
    return entries.map(([name, fields]) => ({ name, names: expand(name), fields: objectIn(fields) }));
  }

  /** What `deploy` would say against the file if it held this text. */
  problemIn(text: string): string | undefined {
    const plain = text.replace(/^\uFEFF/, '');
    const values = JSON.parse(plain) as JsonObject;
    try {
      if (DEPLOY_KEY in values) readHosts(this.file, values[DEPLOY_KEY], plain);
      return undefined;
    } catch (error) {
      if (error instanceof ClusterProblem) return error.message;
      throw error;
    }
  }

  /** Refuses an edit that brings a mistake of its own. One that was there may stay, or it could not be mended in steps. */
  change(edit: (text: string) => string): void {
    if (this.damage) throw new Failure(this.damage, 'Correct it in a text editor.');
    const [, mark, plain] = /^(\uFEFF?)(.*)$/s.exec(this.text)!;
    const text = mark + edit(plain);
    const [before, after] = [this.text, text].map((each) =>
      this.problemIn(each)?.replace(/^.*?:\d+:\d+: /s, ''),
    );
    if (after !== undefined && after !== before)
      throw new Failure(after[0].toUpperCase() + after.slice(1), '');
    if (text !== this.text) writeAtomically(realPathOf(this.file), text);
  }

  /** The text with the hosts as an object, which a plain list of names is not. */
  withHostsObject(text: string): string {
    const { hosts } = this.deploy;
    const isNames = Array.isArray(hosts) && hosts.every((name) => typeof name === 'string');
    const wouldBeLost = hosts != null && !isObject(hosts) && !isNames;
    if (wouldBeLost || (DEPLOY_KEY in this.values && !isObject(this.values[DEPLOY_KEY])))
      throw new Failure(this.problemIn(this.text)!, 'Correct it in a text editor.');
    if (isObject(hosts)) return text;
    const empty = setMember(text, HOSTS, {}, BLOCK_DEPTH);
    return this.hosts.reduce((each, { name }) => setMember(each, [...HOSTS, name], {}, BLOCK_DEPTH), empty);
  }
}

/** The setting as a run in this folder would find it. */
export function configuredValue(folder: string, key: 'cluster' | 'checkpoint'): string | undefined {
  const { variable } = SETTINGS[key];
  const { file, values } = new ConfigurationFile(folder);
  const value = SETTINGS[key].parse(process.env[variable] || values[key]);
  if (key === 'cluster') return value === NO_CLUSTER ? undefined : value;
  return value && (process.env[variable] ? value : path.resolve(path.dirname(file), value));
}

export function readConfiguration(folder: string): HostsConfiguration {
  const configuration = new ConfigurationFile(folder);
  const { file, values, deploy, hosts, damage, text } = configuration;
  const shown = (url: unknown): string | undefined =>
    typeof url === 'string' && url ? describeBroker(url) : undefined;
  return {
    file,
    cluster: shown(values.cluster),
    clusterOverride: shown(process.env[SETTINGS.cluster.variable]),
    isDeployed: hasDeployment(path.dirname(file)),
    hasPassword:
      Boolean(process.env.SUPERSCALAR_CLUSTER_PASSWORD) || /@/.test(configuredValue(folder, 'cluster') ?? ''),
    defaults: objectIn(deploy.defaults) as HostFields,
    hosts,
    problem: damage ?? configuration.problemIn(text),
  };
}

export function setCluster(folder: string, url: string): void {
  if (url.includes('@'))
    throw new Failure('A password does not belong in the file.', 'Give it in the field for the password.');
  if (url && SETTINGS.cluster.parse(url) === undefined)
    throw new Failure(`The broker must be ${SETTINGS.cluster.expected}.`, '');
  const configuration = new ConfigurationFile(folder);
  // The page is not shown the login that the file has, so it cannot give it back.
  const login = /^(?:\w+:\/\/)?(.*@)/s.exec(String(configuration.values.cluster))?.[1] ?? '';
  const whole = url.replace('://', () => `://${login}`);
  configuration.change((text) =>
    url ? setMember(text, ['cluster'], whole) : removeMember(text, ['cluster']),
  );
}

function withChanges(text: string, at: readonly string[], changes: HostChanges): string {
  return Object.entries(changes).reduce(
    (each, [key, value]) =>
      value === null
        ? removeMember(each, [...at, key])
        : setMember(each, [...at, key], value, at === DEFAULTS ? 1 : BLOCK_DEPTH),
    text,
  );
}

export function saveHost(folder: string, was: string | undefined, name: string, changes: HostChanges): void {
  const configuration = new ConfigurationFile(folder);
  const has = (wanted: string): boolean => configuration.hosts.some((each) => each.name === wanted);
  if (was !== undefined && !has(was))
    throw new Failure(`The configuration no longer has the host ${was}.`, 'Add it again.');
  if (name !== was && has(name))
    throw new Failure(`There is a host ${name} already.`, 'Choose another name.');
  configuration.change((old) => {
    let text = configuration.withHostsObject(old);
    if (was === undefined) text = setMember(text, [...HOSTS, name], {}, BLOCK_DEPTH);
    else if (was !== name) text = renameMember(text, [...HOSTS, was], name);
    return withChanges(text, [...HOSTS, name], changes);
  });
}

export function saveDefaults(folder: string, changes: HostChanges): void {
  const configuration = new ConfigurationFile(folder);
  const isList = Array.isArray(configuration.deploy.hosts);
  configuration.change((text) =>
    withChanges(isList ? text : configuration.withHostsObject(text), DEFAULTS, changes),
  );
}

export function removeHost(folder: string, name: string): void {
  const configuration = new ConfigurationFile(folder);
  const { hosts } = configuration.deploy;
  configuration.change((text) =>
    removeMember(text, [...HOSTS, Array.isArray(hosts) ? hosts.indexOf(name) : name]),
  );
}
