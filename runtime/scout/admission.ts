// Which of the ready calls that have `@resources` may start. It does no I/O, so tests can drive it.
import type { Resources } from '../shared/resources.js';

export interface MachineSize {
  readonly cores: number;
  readonly memoryGb: number;
}

interface ResourceClaim {
  readonly name: string;
  readonly amount: number;
  readonly total: number;
}

export class Admission<Call> {
  readonly #machine: MachineSize | undefined;
  /** The longest first, and otherwise as they came. */
  #waiting: { call: Call; seconds: number; claims: ResourceClaim[] }[] = [];
  readonly #running = new Map<Call, ResourceClaim[]>();

  /** Without a machine, only licences are counted: on a cluster the dispatcher knows the hosts. */
  constructor(machine: MachineSize | undefined) {
    this.#machine = machine;
  }

  get waiting(): Call[] {
    return this.#waiting.map(({ call }) => call);
  }

  add(call: Call, { cores = 1, memoryGb, seconds = 0, licences = {} }: Resources): void {
    const machine = this.#machine;
    const claims = Object.entries(licences).map(([name, { count, of }]) => ({
      name: `licence ${name}`,
      amount: count,
      total: of,
    }));
    if (machine) claims.push({ name: 'cores', amount: cores, total: machine.cores });
    if (machine && memoryGb) claims.push({ name: 'memory', amount: memoryGb, total: machine.memoryGb });
    const place = this.#waiting.findLastIndex((other) => other.seconds >= seconds) + 1;
    this.#waiting.splice(place, 0, { call, seconds, claims });
  }

  remove(call: Call): void {
    if (!this.#running.delete(call)) this.#waiting = this.#waiting.filter((each) => each.call !== call);
  }

  /** Gives the calls that start now. One that needs more than there is runs once it has all of it. */
  admit(): Call[] {
    const used = new Map<string, number>();
    const take = (claims: readonly ResourceClaim[]): void => {
      for (const { name, amount } of claims) used.set(name, (used.get(name) ?? 0) + amount);
    };
    for (const claims of this.#running.values()) take(claims);
    const admitted: Call[] = [];
    for (const { call, claims } of this.#waiting) {
      if (used.get('cores') === Infinity) break;
      const short = claims.filter(
        ({ name, amount, total }) => used.has(name) && used.get(name)! + amount > total,
      );
      // What a call lacks is kept for it, or smaller ones would pass it for ever. It keeps no cores while it lacks more.
      const others = short.filter(({ name }) => name !== 'cores');
      for (const { name } of others.length > 0 ? others : short) used.set(name, Infinity);
      if (short.length > 0) continue;
      take(claims);
      this.#running.set(call, claims);
      admitted.push(call);
    }
    if (admitted.length > 0) this.#waiting = this.#waiting.filter(({ call }) => !this.#running.has(call));
    return admitted;
  }
}
