// Which call goes to which host. It does no I/O and reads no clock, so tests can drive it.
import type { Reference } from '../objects/reference.js';

/** What calls ask of a host. Calls that ask the same share one. */
export interface HostFilter<Host> {
  fits(host: Host): boolean;
}

/** What a call with `@resources` takes of its host. */
export interface CallSize {
  readonly cores: number;
  readonly memoryGb: number;
}

export interface Placeable<Host> {
  /** Its place in program order. */
  readonly call: number;
  readonly task: number;
  readonly costMs: number | undefined;
  readonly demand: HostFilter<Host>;
  readonly size?: CallSize | undefined;
  readonly needs: readonly NeededObject[];
  /** A host on which it waited while another was idle. */
  readonly avoids?: Host | undefined;
  /** It goes even to a host that has no room, since others wait for it. */
  readonly isPressing?: boolean;
}

export interface NeededObject extends Reference {
  readonly path?: string | undefined;
}

export interface PlacementHost {
  readonly slots: number;
  /** The slots that other runs hold. */
  readonly taken: number;
  /** Set for the master's own workers, which need no transfer and cannot give a call back. */
  readonly isLocal: boolean;
  readonly cacheLimit: number;
  readonly facts?: { readonly memoryGb: number };
  shares(path: string): boolean;
}

class HostLoad<Host, J> {
  readonly placed = new Map<J, { estimateMs: number; since: number }>();
  /** The sum of their estimates, and the time when one last finished. */
  backlogMs = 0;
  movedAt = 0;
  /** The sums of their sizes. */
  cores = 0;
  memoryGb = 0;
  /** Its times over the estimates. */
  slowness = 1;
  bytesPerMs = FIRST_BYTES_PER_MS;

  constructor(readonly host: Host) {}
}

const FIRST_BYTES_PER_MS = 100_000;
const TRANSFER_SET_UP_MS = 1;
const UNKNOWN_MS = 1000;
/** A host is given this much work ahead, so that it does not idle while messages travel. */
const AHEAD_MS = 20;
const DEEPEST_PER_SLOT = 256;
/** How many calls are weighed against each other, and how often the oldest may lose. */
export const CHOICE = 64;
const HOLDERS_WEIGHED = 8;
/** What several calls have needed will be needed again, so up to this many share the cost of moving it. */
const MOST_SHARERS = 4;
const MOST_OBJECTS = 200_000;
/** A call that has waited this long on a busy host is asked back for an idle one. */
const STEAL_AFTER_MS = 50;
const SMOOTHING = 0.2;

export class Placement<Host extends PlacementHost, J extends Placeable<Host>> {
  /** In program order. */
  readonly waiting: J[] = [];
  readonly #loads = new Map<Host, HostLoad<Host, J>>();
  /** Hosts with a free slot, and those with room only in their backlog. The longest there come first. */
  readonly #idle = new Set<HostLoad<Host, J>>();
  readonly #roomy = new Set<HostLoad<Host, J>>();
  /** By digest, the latest last: who has it, and how many calls have needed it. */
  readonly #objects = new Map<string, { readonly holders: Set<Host>; uses: number }>();
  /** By task: the recent time of a call, and that time over its `@cost`. */
  readonly #learnt = new Map<number, { ms: number; perCost: number }>();
  #oldestLosses = 0;

  get hosts(): Iterable<Host> {
    return this.#loads.keys();
  }

  get hasIdleHost(): boolean {
    return this.#idle.size > 0;
  }

  get hasHosts(): boolean {
    return this.#loads.size > 0;
  }

  /** Also after a change to the slots that others have taken. */
  add(host: Host): void {
    const load = this.#loads.get(host) ?? new HostLoad(host);
    this.#loads.set(host, load);
    this.#sort(load);
  }

  /** It takes no more calls. */
  remove(host: Host): void {
    const load = this.#loads.get(host);
    if (load === undefined) return;
    this.#loads.delete(host);
    this.#idle.delete(load);
    this.#roomy.delete(load);
  }

  submit(job: J): void {
    for (const { digest } of job.needs) this.#objectOf(digest).uses++;
    this.waiting.splice(this.waiting.findLastIndex(({ call }) => call < job.call) + 1, 0, job);
  }

  withdraw(job: J): void {
    const index = this.waiting.indexOf(job);
    if (index >= 0) this.waiting.splice(index, 1);
  }

  /** The job has left its host. `tookMs` is given if it ran to its end. */
  release(job: J, host: Host, time: number, tookMs?: number): void {
    const load = this.#loads.get(host);
    if (tookMs !== undefined) this.#learn(job, load, tookMs);
    const placed = load?.placed.get(job);
    if (!load || !placed) return;
    load.placed.delete(job);
    load.cores -= job.size?.cores ?? 1;
    load.memoryGb = load.placed.size > 0 ? load.memoryGb - (job.size?.memoryGb ?? 0) : 0;
    load.backlogMs = load.placed.size > 0 ? load.backlogMs - placed.estimateMs : 0;
    if (tookMs !== undefined) load.movedAt = time;
    this.#sort(load);
  }

  noteHolder(digest: string, host: Host): void {
    this.#objectOf(digest).holders.add(host);
  }

  /** Those that have the object, or are about to. */
  holdersOf(digest: string): ReadonlySet<Host> {
    return this.#objects.get(digest)?.holders ?? new Set();
  }

  noteTransfer(host: Host, bytes: number, tookMs: number): void {
    const load = this.#loads.get(host);
    // A small transfer says more of latency than of bandwidth.
    const weight = SMOOTHING * Math.min(1, bytes / 1e6);
    if (load) load.bytesPerMs += weight * (bytes / Math.max(tookMs, 0.01) - load.bytesPerMs);
  }

  /** Takes the pair of a waiting call, up to `lastCall`, and a host with room, that loses least time. */
  next(time: number, lastCall = Infinity): [J, Host] | undefined {
    let best: { job: J; load: HostLoad<Host, J>; lossMs: number } | undefined;
    let oldest: J | undefined;
    const firstFits = new Map<HostFilter<Host>, HostLoad<Host, J> | undefined>();
    const reserved = new Set<HostLoad<Host, J>>();
    let weighed = 0;
    for (const job of this.waiting) {
      if (job.call > lastCall || weighed === CHOICE) break;
      if (!firstFits.has(job.demand)) firstFits.set(job.demand, this.#firstFit(job.demand));
      const first = firstFits.get(job.demand);
      if (first === undefined && !job.isPressing) continue;
      for (const load of job.size ? this.#withRoomFor(job, reserved) : this.#candidates(job, first)) {
        const lossMs = this.#lossMs(job, load, time);
        if (best === undefined || lossMs < best.lossMs) best = { job, load, lossMs };
      }
      if (best === undefined) continue;
      oldest ??= job;
      weighed++;
      // Retirement waits for the oldest, so only a saving in transfers is worth passing it over.
      if (job.needs.length === 0 || job.isPressing || this.#oldestLosses >= CHOICE) break;
    }
    if (best === undefined) return undefined;
    this.#oldestLosses = best.job === oldest ? 0 : this.#oldestLosses + 1;
    this.#place(best.job, best.load, time);
    return [best.job, best.load.host];
  }

  /** Calls that stand behind others on a busy host, while a host that could take them is idle. */
  surplus(time: number): J[] {
    const idle = [...this.#idle];
    const jobs: J[] = [];
    for (const load of idle.length > 0 ? this.#loads.values() : []) {
      const free = Math.max(0, load.host.slots - load.host.taken);
      if (load.host.isLocal || load.placed.size <= free) continue;
      const behind = [...load.placed].slice(free);
      for (const [job, { since }] of behind.slice(behind.length >> 1)) {
        const other = idle.find(({ host }) => job.demand.fits(host));
        if (other && time - since > STEAL_AFTER_MS + this.#transferMs(job, other)) jobs.push(job);
      }
    }
    return jobs;
  }

  #objectOf(digest: string): { readonly holders: Set<Host>; uses: number } {
    const object = this.#objects.get(digest) ?? { holders: new Set(), uses: 0 };
    this.#objects.delete(digest);
    if (this.#objects.set(digest, object).size > MOST_OBJECTS)
      this.#objects.delete(this.#objects.keys().next().value!);
    return object;
  }

  #firstFit(demand: HostFilter<Host>): HostLoad<Host, J> | undefined {
    for (const load of this.#idle) if (demand.fits(load.host)) return load;
    for (const load of this.#roomy) if (demand.fits(load.host)) return load;
    return undefined;
  }

  /**
   * A call with a size starts as it arrives, so it is never sent ahead. If no host has room, the emptiest is kept from
   * later calls until it has.
   */
  #withRoomFor({ size, demand }: J, reserved: Set<HostLoad<Host, J>>): HostLoad<Host, J>[] {
    const freeOn = ({ host, cores }: HostLoad<Host, J>): number => host.slots - host.taken - cores;
    const loads = [...this.#loads.values()].filter((load) => !reserved.has(load) && demand.fits(load.host));
    const fitting = loads.filter(
      (load) =>
        load.memoryGb + size!.memoryGb <= (load.host.facts?.memoryGb ?? Infinity) &&
        // A host shares itself out among runs only once each has calls there.
        (freeOn(load) >= size!.cores || (load.cores === 0 && size!.cores === 1)),
    );
    if (fitting.length === 0 && loads.length > 0)
      reserved.add(loads.reduce((best, load) => (freeOn(load) > freeOn(best) ? load : best)));
    return fitting;
  }

  /** Weighing every host would not scale, and most differ only in what they hold. */
  #candidates(job: J, first: HostLoad<Host, J> | undefined): HostLoad<Host, J>[] {
    if (first === undefined)
      return [...this.#loads.values()].filter(({ host }) => !host.isLocal && job.demand.fits(host));
    const loads = new Set([first]);
    const consider = (hosts: Iterable<Host | HostLoad<Host, J>>): void => {
      let left = HOLDERS_WEIGHED;
      for (const found of hosts) {
        if (left-- === 0) return;
        const load = found instanceof HostLoad ? found : this.#loads.get(found);
        if (load && (this.#idle.has(load) || this.#roomy.has(load)) && job.demand.fits(load.host))
          loads.add(load);
      }
    };
    consider(this.#idle.size > 0 ? this.#idle : this.#roomy);
    for (const { digest } of job.needs.slice(0, HOLDERS_WEIGHED)) consider(this.holdersOf(digest));
    return [...loads];
  }

  /** How much later the call would end there than on an idle host of ordinary speed that has all its data. */
  #lossMs(job: J, load: HostLoad<Host, J>, time: number): number {
    const { host, backlogMs, movedAt, slowness } = load;
    // Work that is overdue is taken to need as long again.
    const waitMs = this.#idle.has(load)
      ? 0
      : Math.abs((backlogMs * slowness) / host.slots - (time - movedAt));
    const shunMs = job.avoids === host ? UNKNOWN_MS : 0;
    return waitMs + this.#transferMs(job, load) + (slowness - 1) * this.#estimateMs(job) + shunMs;
  }

  #transferMs({ needs }: J, { host, bytesPerMs }: HostLoad<Host, J>): number {
    let ms = 0;
    for (const { digest, size, path } of host.isLocal ? [] : needs) {
      const object = this.#objects.get(digest);
      if (object?.holders.has(host) || (path !== undefined && host.shares(path))) continue;
      const sharers = Math.min(object?.uses || 1, MOST_SHARERS);
      ms +=
        size > host.cacheLimit ? Number.MAX_SAFE_INTEGER : (TRANSFER_SET_UP_MS + size / bytesPerMs) / sharers;
    }
    return ms;
  }

  #estimateMs({ task, costMs }: J): number {
    const learnt = this.#learnt.get(task);
    return costMs === undefined ? (learnt?.ms ?? UNKNOWN_MS) : costMs * (learnt?.perCost ?? 1);
  }

  #learn(job: J, load: HostLoad<Host, J> | undefined, tookMs: number): void {
    const learnt = this.#learnt.get(job.task);
    const plainMs = tookMs / (load?.slowness ?? 1);
    const perCost = job.costMs ? plainMs / job.costMs : 1;
    if (learnt === undefined) return void this.#learnt.set(job.task, { ms: plainMs, perCost });
    const estimateMs = this.#estimateMs(job);
    if (load && estimateMs > AHEAD_MS) {
      const ratio = Math.min(4, Math.max(0.25, tookMs / estimateMs));
      load.slowness *= (ratio / load.slowness) ** (SMOOTHING / 2);
    }
    learnt.ms += SMOOTHING * (plainMs - learnt.ms);
    learnt.perCost += SMOOTHING * (perCost - learnt.perCost);
  }

  #place(job: J, load: HostLoad<Host, J>, time: number): void {
    const estimateMs = this.#estimateMs(job);
    this.withdraw(job);
    if (load.placed.size === 0) load.movedAt = time;
    load.placed.set(job, { estimateMs, since: time });
    load.backlogMs += estimateMs;
    load.cores += job.size?.cores ?? 1;
    load.memoryGb += job.size?.memoryGb ?? 0;
    this.#idle.delete(load);
    this.#roomy.delete(load);
    this.#sort(load);
  }

  #sort(load: HostLoad<Host, J>): void {
    const { host, placed, backlogMs, cores } = load;
    const isIdle = cores < host.slots - host.taken;
    const isShort = backlogMs < AHEAD_MS * host.slots && placed.size < DEEPEST_PER_SLOT * host.slots;
    const hasRoom = cores === placed.size && (isShort || (!host.isLocal && placed.size < 2 * host.slots));
    if (isIdle) this.#idle.add(load);
    else this.#idle.delete(load);
    if (hasRoom && !isIdle) this.#roomy.add(load);
    else this.#roomy.delete(load);
  }
}
