// What a call takes from its surroundings without a file or a variable: the date, fresh secrets, and the machine.

import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { MACHINE_FACTS, type MachineFact } from '../../../machine.js';

/** `moment` is something that is good for one run only, and `date` is not even good for a later day of that run. */
export type AmbientRead = 'date' | 'moment' | MachineFact;

const RANDOM = /^(random|pseudoRandom|generate|create(ECDH|DiffieHellman)|getDiffieHellman)/;
const VOLATILE = ['freemem', 'loadavg', 'uptime'];

/** Here and in UTC. */
export function dayOf(ms: number): string {
  const date = new Date(ms);
  return `${date.toDateString()} ${date.getUTCDate()}`;
}

export function answerOfMachine(name: MachineFact): unknown {
  return name === 'cpus' ? os.cpus().map(({ model }) => model) : os[name]();
}

export class AmbientReads {
  #reads = new Set<AmbientRead>();
  readonly #counts: () => boolean;

  /** `counts` tells the reads of a task from those of the runtime round it. */
  constructor(counts: () => boolean) {
    this.#counts = counts;
    this.#watchClock();
    const { webcrypto } = crypto;
    const random = Object.getOwnPropertyNames(crypto).filter((name) => RANDOM.test(name));
    this.#watch(crypto, random, 'moment');
    this.#watch(Object.getPrototypeOf(webcrypto) as object, ['getRandomValues', 'randomUUID'], 'moment');
    this.#watch(Object.getPrototypeOf(webcrypto.subtle) as object, ['generateKey'], 'moment');
    this.#watch(os, VOLATILE, 'moment');
    for (const name of MACHINE_FACTS) this.#watch(os, [name], name);
    syncBuiltinESMExports();
  }

  /** Those since the last time. */
  take(): AmbientRead[] {
    if (this.#reads.size === 0) return [];
    const reads = [...this.#reads].sort();
    this.#reads = new Set();
    return reads;
  }

  #note(read: AmbientRead): void {
    if (this.#counts()) this.#reads.add(read);
  }

  /** Methods and getters alike. With `unlessGiven`, only a call without an argument is a read. */
  #watch(owner: object, names: readonly string[], read: AmbientRead, unlessGiven = false): void {
    for (const name of names) {
      const property = Reflect.getOwnPropertyDescriptor(owner, name) ?? {};
      const key = property.get ? 'get' : 'value';
      if (typeof property[key] === 'function')
        Reflect.defineProperty(owner, name, { [key]: this.#watched(property[key], read, unlessGiven) });
    }
  }

  #watched(original: Function, read: AmbientRead, unlessGiven: boolean): Function {
    return new Proxy(original, {
      apply: (_, self, args: unknown[]): unknown => {
        if (!unlessGiven || args[0] === undefined) this.#note(read);
        return Reflect.apply(original, self, args);
      },
    });
  }

  /** The monotonic clocks tell only how long something took, which differs between any two runs. */
  #watchClock(): void {
    const RealDate = Date;
    this.#watch(RealDate, ['now'], 'date');
    const watched: DateConstructor = new Proxy(RealDate, {
      apply: () => (this.#note('date'), RealDate()),
      construct: (_, args, target) => {
        if (args.length === 0) this.#note('date');
        return Reflect.construct(RealDate, args, target === watched ? RealDate : target) as Date;
      },
    });
    globalThis.Date = RealDate.prototype.constructor = watched;
    this.#watch(Object.getPrototypeOf(performance) as object, ['timeOrigin'], 'date');

    const { prototype } = Intl.DateTimeFormat;
    this.#watch(prototype, ['formatToParts'], 'date', true);
    const formatOf = Reflect.getOwnPropertyDescriptor(prototype, 'format')!.get as () => Function;
    const watchedFormat = (format: Function): Function => this.#watched(format, 'date', true);
    Reflect.defineProperty(prototype, 'format', {
      get(this: object) {
        return watchedFormat(formatOf.call(this));
      },
    });
    const now = (globalThis as { Temporal?: { Now: object } }).Temporal?.Now;
    if (now) this.#watch(now, Object.getOwnPropertyNames(now), 'date');
  }
}
