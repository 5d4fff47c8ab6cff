import path from 'node:path';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import { type BrokerSettings, clusterSettings } from '../../runtime/plugins/cluster/settings.js';
import { DEPLOY_KEY, nearestConfig, readOptions } from '../../runtime/options.js';
import { EXAMPLE, expand, type HostConfig, readHosts, suggest, type Way } from './config.js';
import { type OwnPackage, readOwnPackage } from './own-package.js';
import { HostConnection } from './session.js';
import { DeploymentState, type HostRecord } from './state.js';

export const isSamePlace = (a: Way, b: Way): boolean => a.ssh === b.ssh && a.folder === b.folder;

/** A project's hosts: those in its configuration, and those that `up` has been to. */
export class Deployment {
  readonly project: string;
  readonly hosts: ReadonlyMap<string, HostConfig>;
  readonly state: DeploymentState;
  readonly broker: BrokerSettings | undefined = clusterSettings(readOptions());
  readonly #file: string;
  #package: OwnPackage | undefined;

  constructor() {
    const { file, config } = nearestConfig();
    if (file === undefined)
      throw new ClusterProblem(
        `There is no superscalar.config.json here or above. Write one with { ${EXAMPLE} }.`,
      );
    this.#file = file;
    this.project = path.dirname(file);
    const hosts = DEPLOY_KEY in config ? readHosts(file, config[DEPLOY_KEY]) : [];
    this.hosts = new Map(hosts.map((host) => [host.name, host]));
    this.state = new DeploymentState(this.project);
  }

  get package(): OwnPackage {
    return (this.#package ??= readOwnPackage());
  }

  /** All of them, if no name is given. */
  configured(patterns: readonly string[]): HostConfig[] {
    return this.#select(patterns, [...this.hosts.keys()]).map((name) => this.hosts.get(name)!);
  }

  /** With those that have left the configuration since `up`. */
  known(patterns: readonly string[]): string[] {
    return this.#select(patterns, [...new Set([...this.hosts.keys(), ...this.state.names])]);
  }

  /** By the way that the configuration gives now, if that still leads to where `up` went. */
  async visit<Result>(
    visit: HostRecord,
    work: (session: HostConnection) => Promise<Result>,
  ): Promise<Result> {
    const host = this.hosts.get(visit.name);
    const current = host && isSamePlace(host.way, visit.way) ? host : undefined;
    const session = await HostConnection.open(
      { ...visit, way: current?.way ?? visit.way },
      this.project,
      current?.starter,
    );
    try {
      return await work(session);
    } finally {
      session.close();
    }
  }

  #select(patterns: readonly string[], known: string[]): string[] {
    if (known.length === 0) throw new ClusterProblem(`${this.#file} names no host. Add ${EXAMPLE}.`);
    const names = [...new Set(patterns.flatMap(expand))];
    const unknown = names.find((name) => !known.includes(name)) ?? patterns.find((each) => !expand(each)[0]);
    if (unknown !== undefined)
      throw new ClusterProblem(`${this.#file} has no host "${unknown}". ${suggest(unknown, known, 'hosts')}`);
    return names.length > 0 ? names : known;
  }
}

/** The message of a problem that is one host's, and must not stop the work on the others. */
export function problemOf(error: unknown): string {
  if (error instanceof ClusterProblem) return error.message;
  throw error;
}

/** Tells the user how a host is getting on. */
export type Say = (host: string, text: string) => void;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Works on all at once, and gives whether all went well. */
export async function forEachHost(
  names: readonly string[],
  complain: Say,
  work: (name: string) => Promise<void>,
): Promise<boolean> {
  let isWell = true;
  const fail = (name: string, error: unknown): void => {
    isWell = false;
    complain(name, problemOf(error));
  };
  await Promise.all(names.map((name) => work(name).catch((error: unknown) => fail(name, error))));
  return isWell;
}
