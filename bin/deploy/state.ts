// Where `up` has been, kept beside the configuration. What runs there is recorded on each host.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describeRival, takeLock } from '../../runtime/plugins/checkpoint/store/lock.js';
import { ClusterProblem, messageOf } from '../../runtime/plugins/cluster/problem.js';
import type { Way } from './config.js';

export const STATE_FOLDER = '.superscalar-deploy';
const FORMAT = 1;

export interface TunnelRecord {
  /** Through which ssh is told what to forward, and to end. */
  readonly socket: string;
  /** The port on the host that leads to the broker, and the broker's address from here. */
  readonly broker?: { readonly port: number; readonly target: string };
}

export interface HostRecord {
  readonly name: string;
  readonly way: Way;
  /** Names its workers among those of other projects in the host's folder. */
  readonly share: string;
  readonly tunnel?: TunnelRecord | undefined;
}

/** Whether workers may be running. A record that cannot be read counts. */
export function hasDeployment(project: string): boolean {
  try {
    return new DeploymentState(project).names.length > 0;
  } catch {
    return true;
  }
}

export class DeploymentState {
  readonly #folder: string;
  readonly #file: string;
  #visits: Map<string, HostRecord>;

  constructor(project: string) {
    this.#folder = path.join(project, STATE_FOLDER);
    this.#file = path.join(this.#folder, 'state.json');
    this.#visits = this.#read();
  }

  get names(): string[] {
    return [...this.#visits.keys()];
  }

  get(name: string): HostRecord | undefined {
    return this.#visits.get(name);
  }

  /** Its record, or one that `set` could keep. */
  visit(name: string, way: Way): HostRecord {
    return { share: randomBytes(8).toString('hex'), ...this.get(name), name, way };
  }

  set(visit: HostRecord): void {
    this.#visits.set(visit.name, visit);
    this.#write();
  }

  forget(name: string): void {
    this.#visits.delete(name);
    this.#write();
  }

  /** Keeps out any other `up` or `down` of this project meanwhile. */
  async change<Result>(work: () => Promise<Result>): Promise<Result> {
    const lock = this.#writing(() => {
      fs.mkdirSync(this.#folder, { recursive: true });
      fs.writeFileSync(path.join(this.#folder, '.gitignore'), '*\n');
      return takeLock(this.#folder);
    });
    if (typeof lock !== 'function')
      throw new ClusterProblem(
        `Another deploy is at work, as ${describeRival(lock)}. Wait for it, or stop it.`,
      );
    try {
      this.#visits = this.#read();
      return await work();
    } finally {
      lock();
    }
  }

  #read(): Map<string, HostRecord> {
    if (!fs.existsSync(this.#file)) return new Map();
    try {
      const { format, hosts } = JSON.parse(fs.readFileSync(this.#file, 'utf8')) as {
        format: number;
        hosts: HostRecord[];
      };
      if (format > FORMAT)
        throw new ClusterProblem(`A later version of superscalar wrote ${this.#file}. Use that one.`);
      return new Map(hosts.map((visit) => [visit.name, visit]));
    } catch (error) {
      if (error instanceof ClusterProblem) throw error;
      throw new ClusterProblem(
        `Cannot read ${this.#file} (${messageOf(error)}). Restore it, or remove it and stop its workers by hand.`,
      );
    }
  }

  #write(): void {
    const text = JSON.stringify({ format: FORMAT, hosts: [...this.#visits.values()] }, undefined, 2);
    this.#writing(() => {
      fs.writeFileSync(`${this.#file}.new`, `${text}\n`, { mode: 0o600 });
      fs.renameSync(`${this.#file}.new`, this.#file);
    });
  }

  #writing<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw new ClusterProblem(`Cannot write to ${this.#folder} (${messageOf(error)}). It must be writable.`);
    }
  }
}
