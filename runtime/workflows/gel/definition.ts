// From a job as the workflow defines it to the part of a call that does not depend on where it stands.
import path from 'node:path';
import { type Component, invoke } from '../component.js';
import type { ComponentSettings } from '../component-parts.js';
import type { Call } from './call.js';
import { problem } from './errors.js';
import { readSetting, type SettingName } from './settings.js';
import { isOnPath, type Sources } from './sources.js';

/** A job's definition, with its parameters filled in. */
export interface Job extends ComponentSettings {
  readonly name: string;
  readonly given: readonly string[];
  readonly exec: string;
  readonly args?: readonly string[];
  readonly dir?: string;
  readonly ipdir?: string;
  readonly cmdir?: string;
  readonly requires?: string | undefined;
  readonly env?: readonly string[];
  readonly licences?: readonly string[] | undefined;
  readonly needs?: readonly string[];
  readonly makes?: readonly string[];
}

export interface ComponentCall {
  readonly name: string;
  readonly component: Component;
  readonly values: Readonly<Record<string, string>>;
}

type Placing = 'key' | 'isTest' | 'guards' | 'depth' | 'store' | 'inherits' | 'keepsGoing' | 'isForced';

function show(value: string): string {
  return /^-?\d+$/.test(value) ? value : JSON.stringify(value);
}

export function labelOf(job: Job | ComponentCall): string {
  const items =
    'component' in job
      ? Object.entries(job.values).map(([name, value]) => `${name} = ${show(value)}`)
      : job.given.map(show);
  return items.length > 0 ? `${job.name}(${items.join(', ')})` : job.name;
}

function jobOf({ name, component, values }: ComponentCall, home: string): Job {
  const {
    words: [exec = '', ...args],
    env,
    ...settings
  } = invoke(component, values, home);
  const given = Object.entries(component.parameters).map(([key, each]) => values[key] ?? each.default ?? '');
  const { licences, requires } = component;
  return {
    ...settings,
    name,
    given,
    exec,
    args,
    licences,
    requires,
    env: Object.entries(env).map((pair) => pair.join('=')),
  };
}

/** `folder` is that of the file which defines the job, from that of the workflow. */
export function define(
  definition: Job | ComponentCall,
  folder: string,
  sources: Sources,
  hasCluster: boolean,
): Omit<Call, Placing> {
  const { home, ours } = sources;
  const job = 'component' in definition ? jobOf(definition, home) : definition;
  const { given, exec, args = [], dir, ipdir, cmdir, needs = [], makes = [] } = job;
  const fromHome = (name: string): string => (path.isAbsolute(name) ? name : path.join(folder, name));
  const optional = <Name extends SettingName & keyof ComponentSettings>(name: Name) =>
    job[name] === undefined ? undefined : readSetting(name, job[name]);
  if ([exec, ...args, ...(job.env ?? [])].some((word) => word.includes('\0')))
    throw problem('Its command would hold the character NUL.', 'Pass that value in a file.');

  // Our workers are started without it, and a job must have it wherever it runs.
  const { NODE_OPTIONS } = process.env;
  const settings = (job.env ?? []).map((text) => readSetting('env', text));
  const env: Record<string, string> = {
    ...(NODE_OPTIONS && { NODE_OPTIONS }),
    ...Object.fromEntries(settings),
  };
  const environment = sources.environment(job, folder);
  const isChoosy = job.requires !== undefined;
  const isBare = isOnPath(exec, dir);
  // An environment has its own programs.
  const isOwn =
    environment !== undefined && (isBare || (environment.kind !== 'conda' && exec.startsWith('/')));
  const shared = cmdir === undefined ? undefined : sources.shared(fromHome(cmdir));
  return {
    label: labelOf(definition),
    given,
    exec,
    program: isOwn
      ? exec
      : sources.program(exec, isBare ? undefined : fromHome(dir ?? '.'), isChoosy && hasCluster, env.PATH),
    args,
    isOnPath: isBare,
    isChoosy,
    env,
    environment,
    home,
    ours,
    stdin: optional('stdin'),
    stdout: optional('stdout'),
    stderr: optional('stderr'),
    added: ipdir === undefined ? undefined : sources.added(fromHome(ipdir)),
    shared: shared?.layer,
    sharedFolder: shared?.folder,
    needs,
    makes,
    resources: {
      cores: optional('cores'),
      memoryGb: optional('memory'),
      seconds: optional('time'),
      licences: Object.fromEntries((job.licences ?? []).map((text) => readSetting('licences', text))),
    },
    timeoutSeconds: optional('timeout'),
    retries: optional('retries') ?? 0,
  };
}
