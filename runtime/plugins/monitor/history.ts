import type { Board } from '../../shared/board.js';
import { CallState, Field, MOST_MEMBERS, WINDOW } from '../../shared/slots.js';
import { MOST_CALLS, type ForeseenNeed, type RunEvent } from './record/events.js';
import { executionOf } from './record/execution.js';
import {
  interrupt,
  MAIN,
  type TracedCall,
  type CallStatus,
  type TracedExecution,
  type Header,
  type Need,
  type RunFacts,
  type TracedRun,
  type Visit,
} from './run.js';
import { ThrowSites } from './thrown.js';

const LIVE_STATES: Partial<Record<CallState, CallStatus>> = {
  [CallState.Ready]: 'ready',
  [CallState.Running]: 'running',
  [CallState.Suspended]: 'running',
  [CallState.Returned]: 'done',
  [CallState.Threw]: 'done',
};

/** Past this many in all, a call keeps only its latest needs. */
const NEED_BUDGET = 1_000_000;
const FEW_NEEDS = 4;

/** Most calls have none, and share this list. Nothing is ever added to it. */
const NO_NEEDS: Need[] = [];

/** A member's equal share of its frame's time. */
function shareOf(
  ran: TracedExecution | undefined,
  index: number,
  count: number,
): TracedExecution | undefined {
  if (ran === undefined || count === 1) return ran;
  const ms = (ran.end - ran.start) / count;
  return { worker: ran.worker, start: ran.start + index * ms, end: ran.start + (index + 1) * ms };
}

/** Folds the event stream into a run. */
export class History {
  readonly run: TracedRun;
  /** For listeners to empty: the calls that have changed, and those of them that will change no more. */
  readonly changed: Set<TracedCall> | undefined;
  readonly settled: TracedCall[] = [];
  readonly #origin: number;
  readonly #byKey = new Map<number, TracedCall>();
  readonly #byOrder: (TracedCall | undefined)[] = [];
  /** By key: the calls that are still in the scout's window, and that the program has not reached. */
  readonly #open = new Map<number, TracedCall>();
  /** By order: the calls whose bodies are running on the main thread, and those of which there is more to come. */
  readonly #inPlace = new Map<number, TracedCall>();
  readonly #amendable = new Map<number, TracedCall>();
  /** The calls that are about to run there. */
  readonly #refused = new Set<TracedCall>();
  /** By the ids that a workflow has given them. */
  readonly #named = new Map<string, TracedCall>();
  readonly #facts: RunFacts = { totals: [], hosts: [] };
  readonly #throwSites: ThrowSites;
  #needs = 0;

  constructor(header: Header, origin: number, isLive: boolean) {
    this.changed = isLive ? new Set() : undefined;
    this.run = { header, calls: [], stretches: [], samples: [], wallMs: 0, facts: this.#facts };
    this.#throwSites = new ThrowSites(header.outline);
    this.#origin = origin;
  }

  /** From the threads' clock to the run's, in whole microseconds. */
  since(time: number): number {
    return Math.max(0, Math.round(1000 * (time - this.#origin)) / 1000);
  }

  take(event: RunEvent): void {
    if (event.type === 'stretch') return void this.run.stretches.push(this.#timed(event.stretch));
    if (event.type === 'expected') return this.#expected(event);
    if (event.type === 'host') return this.#joined(event.host);
    if (event.type === 'began') return this.#began(event);
    if (event.type === 'amended') return this.#amended(event);
    if ('ran' in event && event.ran) this.#count(event.ran);
    if (event.type === 'made') return this.#made(event);
    if (event.type === 'members') return this.#members(event);
    if (event.type === 'issued' || event.type === 'framed') {
      const issued = { time: this.since(event.time), flight: event.epoch };
      if (event.type === 'issued')
        return this.#issued(event.key, event.task, issued, event.needs, event.args);
      return event.tasks.forEach((task, index) =>
        this.#issued(event.key + index, task, issued, event.needs[index]),
      );
    }
    if (event.type === 'released') return this.#released(event);
    const call = this.#open.get(event.key);
    if (call === undefined) return;
    this.changed?.add(call);
    if (event.type === 'needs') {
      this.#foresee(call, event.needs);
      call.args = event.args ?? call.args;
    } else if (event.type === 'repeated') this.#discard(call, event.ran, 'read a file too early');
    else {
      this.#discard(call, event.ran, event.reason);
      this.#open.delete(event.key);
      this.#refused.add(call);
      call.state = 'ready';
    }
  }

  /** Workers write no events, so the calls that are under way are read from their slots. */
  look(pool: { board: Board; firstKey: number } | undefined): void {
    for (const call of this.#inPlace.values()) {
      call.ran = { ...call.ran!, end: Math.max(call.ran!.start, this.run.wallMs) };
      this.changed?.add(call);
    }
    if (pool === undefined) return;
    const { board, firstKey } = pool;
    for (const [key, call] of this.#open) {
      const number = Math.floor((key - firstKey) / MOST_MEMBERS);
      if (number < 0 || board.scout.issued.get() - number >= WINDOW) continue;
      const state = LIVE_STATES[board.slots.state(number)] ?? call.state;
      if (state === call.state && state !== 'running') continue;
      const count = board.slots.get(number, Field.Members) || 1;
      const ran = shareOf(executionOf(board.slots, number), key % MOST_MEMBERS, count);
      if (ran) this.#count(ran);
      call.state = state;
      call.ran = ran && state !== 'ready' ? this.#timed(ran) : undefined;
      this.changed?.add(call);
    }
  }

  /** The calls that have begun, and have not settled. */
  unsettled(): TracedCall[] {
    return [this.#amendable, this.#inPlace, this.#open].flatMap((calls) =>
      [...calls.values()].filter(({ ran }) => ran),
    );
  }

  /** The program will make no more calls. */
  close(): void {
    for (const call of [...this.#amendable.values(), ...this.#inPlace.values()]) {
      interrupt(call);
      this.#settle(call);
    }
    for (const call of this.#refused) this.#settle(Object.assign(call, { state: 'cancelled' }));
    for (const [key, call] of this.#open) this.#cancel(key, call, undefined);
    for (const calls of [this.#amendable, this.#inPlace, this.#refused]) calls.clear();
  }

  #expected({ step, count, isEstimate = false }: RunEvent & { type: 'expected' }): void {
    const total = this.#facts.totals.find((each) => each.step === step);
    if (total)
      Object.assign(total, { count: total.count + count, isEstimate: total.isEstimate || isEstimate });
    else this.#facts.totals.push({ step, count, isEstimate });
  }

  #joined(host: RunFacts['hosts'][number]): void {
    const { hosts } = this.#facts;
    if (!hosts.some(({ name, first }) => name === host.name && first === host.first)) hosts.push(host);
  }

  /** The call that the program has come to. */
  #reach(key: number | undefined, task: number, order: number): TracedCall {
    const foreseen = key === undefined ? undefined : this.#byKey.get(key);
    const isFree = foreseen?.task === task && foreseen.state !== 'cancelled' && foreseen.visit === undefined;
    const call = isFree ? foreseen : this.#add(task, key);
    if (key !== undefined) this.#open.delete(key);
    if (this.#refused.size > 0) this.#refused.delete(call);
    return (this.#byOrder[order] = call);
  }

  #began({ key, task, order, time, args }: RunEvent & { type: 'began' }): void {
    const call = this.#reach(key, task, order);
    const start = this.since(time);
    call.state = 'running';
    call.ran = { worker: MAIN, start, end: start };
    call.args = args;
    this.#inPlace.set(order, call);
    this.changed?.add(call);
  }

  #amended({ order, visit: news = {}, stack, lineage, isLast }: RunEvent & { type: 'amended' }): void {
    const call = this.#amendable.get(order);
    if (call === undefined) return;
    const old = call.visit!;
    call.visit = {
      ...old,
      ...news,
      error: news.error === null ? undefined : news.error || (old.error ?? news.error),
      until: news.until === undefined ? old.until : this.since(news.until),
      thrownAt: stack ? this.#throwSites.find(stack) : undefined,
    };
    call.state = call.visit.error === undefined ? 'returned' : 'threw';
    if (lineage?.id !== undefined) this.#named.set(lineage.id, call);
    if (lineage?.parents) {
      const parents = lineage.parents.flatMap((id) => this.#named.get(id) ?? []);
      const others = call.needs.filter(({ kind }) => kind === 'limit');
      call.needs = [
        ...others,
        ...parents.map(({ id }): Need => ({ call: id, kind: 'result', name: 'result' })),
      ];
    }
    this.changed?.add(call);
    if (isLast && this.#amendable.delete(order)) this.#settle(call);
  }

  #count({ worker }: TracedExecution): void {
    this.run.header.workers = Math.max(this.run.header.workers, worker + 1);
  }

  #timed<T extends { start: number; end: number }>(timed: T): T {
    return { ...timed, start: this.since(timed.start), end: this.since(timed.end) };
  }

  #add(task: number, key: number | undefined): TracedCall {
    const call: TracedCall = {
      id: this.run.calls.length,
      task,
      state: 'waiting',
      needs: NO_NEEDS,
      issued: undefined,
      ran: undefined,
      args: undefined,
      visit: undefined,
    };
    this.run.calls.push(call);
    if (key !== undefined) this.#byKey.set(key, call);
    return call;
  }

  #issued(
    key: number,
    task: number,
    issued: TracedCall['issued'],
    needs?: readonly ForeseenNeed[],
    args?: string,
  ): void {
    // The program can be quicker than the scout's word of a call that is left to it.
    if (this.#byKey.has(key) || this.run.calls.length >= MOST_CALLS) return;
    const call = this.#add(task, key);
    call.issued = issued;
    call.args = args;
    this.#open.set(key, call);
    this.changed?.add(call);
    if (needs) this.#foresee(call, needs);
  }

  #released({ key, count, ran }: RunEvent & { type: 'released' }): void {
    for (let index = 0; index < count; index++) {
      const call = this.#open.get(key + index);
      if (call) this.#cancel(key + index, call, shareOf(ran, index, count));
    }
  }

  #foresee(call: TracedCall, needs: readonly ForeseenNeed[]): void {
    const { inputs } = this.run.header.outline.tasks[call.task];
    if (call.needs === NO_NEEDS) call.needs = [];
    for (const { call: key, kind, name } of needs) {
      const producer = this.#byKey.get(key);
      if (producer)
        call.needs.push({ call: producer.id, kind, name: typeof name === 'string' ? name : inputs[name] });
    }
  }

  #discard(call: TracedCall, ran: TracedExecution | undefined, reason: string): void {
    if (ran) (call.discarded ??= []).push({ ...this.#timed(ran), reason });
    call.ran = undefined;
  }

  #cancel(key: number, call: TracedCall, ran: TracedExecution | undefined): void {
    this.#open.delete(key);
    call.state = 'cancelled';
    if (ran) call.ran = this.#timed(ran);
    this.#settle(call);
  }

  #made({ key, task, ran, visit, needs, isOpen, isSplit }: RunEvent & { type: 'made' }): void {
    const [reached, retired] = [this.since(visit.reached), this.since(visit.retired)];
    const timed = { ...visit, reached, retired, parent: this.#idOf(visit.parent) };
    const call = this.#conclude(key, task, this.#timed(ran), timed, needs);
    if (!isOpen) return this.#settle(call);
    // Until its inner calls are over.
    if (isSplit) call.state = 'running';
    this.#amendable.set(visit.order, call);
    this.changed?.add(call);
  }

  #idOf(order: number | undefined): number | undefined {
    return order === undefined ? undefined : this.#byOrder[order]?.id;
  }

  #members({ key, order, time, size, parent, first, members }: RunEvent & { type: 'members' }): void {
    const { worker, start, end } = first;
    this.#count(first);
    for (let i = 0; i < members.length; i++) {
      const [task, reached, retired, mark, args, result, rest] = members[i];
      const from = start + i * (end - start);
      const ran = { worker, start: this.since(from), end: this.since(from + end - start) };
      const visit: Visit = {
        order: order + i,
        reached: this.since(time + reached / 1000),
        retired: this.since(time + retired / 1000),
        mark: mark ?? undefined,
        fence: rest?.fence,
        args,
        result: result ?? undefined,
        output: rest?.output,
        frame: size,
        parent: this.#idOf(parent),
      };
      this.#settle(this.#conclude(key + i, task, ran, visit, rest?.needs));
    }
  }

  #conclude(
    key: number | undefined,
    task: number,
    ran: TracedExecution,
    visit: Visit,
    needs: readonly Need[] = [],
  ): TracedCall {
    const call = this.#inPlace.get(visit.order) ?? this.#reach(key, task, visit.order);
    this.#inPlace.delete(visit.order);
    call.args = undefined;
    call.state = visit.error === undefined ? 'returned' : 'threw';
    call.ran = ran;
    call.visit = visit;
    if (needs.length > 0) this.#mergeNeeds(call, needs);
    return call;
  }

  /** The program knows the data by its name, so its word replaces the scout's. */
  #mergeNeeds(call: TracedCall, needs: readonly Need[]): void {
    const merged = new Map<number, Need>(call.needs.map((need) => [need.call, need]));
    for (const need of needs) {
      const producer = this.#byOrder[need.call];
      if (producer) merged.set(producer.id, { ...need, call: producer.id });
    }
    call.needs = [...merged.values()];
  }

  #settle(call: TracedCall): void {
    if (this.#needs > NEED_BUDGET) call.needs = call.needs.sort((a, b) => a.call - b.call).slice(-FEW_NEEDS);
    this.#needs += call.needs.length;
    this.changed?.add(call);
    this.settled.push(call);
  }
}
