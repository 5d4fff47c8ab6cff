import { compileFunction } from 'node:vm';
import type { Requirement, TaskInfo } from '../../../manifest.js';
import { messageOf } from '../problem.js';
import type { HostFacts } from '../roster.js';
import type { Host, LocalHost } from './host.js';
import type { CallSize } from './placement.js';

/** Starts the verdict on a requirement that throws. */
export const UNTESTABLE = 'cannot be tested for';

type HostTest = (host: HostFacts, values: readonly unknown[]) => unknown;

const tests = new WeakMap<Requirement, HostTest>();

function testOf(requirement: Requirement): HostTest {
  if (!tests.has(requirement))
    tests.set(requirement, compileFunction(`return ${requirement.test}`, ['host', '$ss_values']) as HostTest);
  return tests.get(requirement)!;
}

/** What some calls of one task ask of a host. */
export class Demand {
  readonly task: TaskInfo;
  readonly size: CallSize | undefined;
  /** The same, for a call that local workers must not get, and for one that only they can run. */
  readonly ofPeers = { fits: (host: Host): boolean => !host.isLocal && this.fits(host) };
  readonly ofMaster = { fits: (host: Host): boolean => host.isLocal && this.fits(host) };
  readonly #values: readonly unknown[];
  readonly #addOn: string | undefined;
  readonly #master: LocalHost;
  readonly #verdicts = new WeakMap<Host, boolean>();

  constructor(
    task: TaskInfo,
    values: readonly unknown[],
    addOn: string | undefined,
    master: LocalHost,
    size?: CallSize,
  ) {
    this.size = size;
    this.task = task;
    this.#values = values;
    this.#addOn = addOn;
    this.#master = master;
  }

  fits(host: Host): boolean {
    if (!this.#verdicts.has(host)) this.#verdicts.set(host, !this.unmetBy(host) && !this.flawOf(host));
    return this.#verdicts.get(host)!;
  }

  /** The first part of `@requires` that the host fails. */
  unmetBy({ facts }: Host): string | undefined {
    for (const requirement of this.task.requires ?? []) {
      try {
        if (!testOf(requirement)(facts, this.#values)) return `fails ${requirement.text}`;
      } catch (error) {
        return `${UNTESTABLE} ${requirement.text} (${messageOf(error)})`;
      }
    }
    return undefined;
  }

  /** Why the task's code cannot run there. */
  flawOf(host: Host): string | undefined {
    const { cores = 0, memoryGb = 0 } = this.size ?? {};
    if (cores > host.slots) return `has slots for ${host.slots} of the ${cores} cores that it needs`;
    if (memoryGb > host.facts.memoryGb)
      return `has ${host.facts.memoryGb} of the ${memoryGb} GB that it needs`;
    if (host.isLocal) return undefined;
    if (host.stage === 'unusable') return `cannot be used: ${host.flaw}`;
    const { facts, libc } = this.#master;
    const [theirs, ours] = [host.advert, { ...facts, libc }].map(
      (one) => `${one.platform} ${one.arch} ${one.libc}`,
    );
    if (this.#addOn === undefined || theirs === ours) return undefined;
    return `is ${theirs}, and the add-on ${this.#addOn} is for ${ours}`;
  }
}
