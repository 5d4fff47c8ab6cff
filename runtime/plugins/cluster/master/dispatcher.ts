import type { Redis } from 'ioredis';
import { needsWorker } from '../../../manifest.js';
import { LOST_WORKER, now, Word, WorkerWord, type Board } from '../../../shared/board.js';
import { Field, Landing as Stage, Payload, State } from '../../../shared/slots.js';
import { GIVEN_UP } from '../channel.js';
import type { Ticket, ToMaster, ToWorker } from '../messages.js';
import { Clerk } from './clerk.js';
import { Couriers } from './couriers.js';
import { Demand } from './demand.js';
import { Errand, MOST_LOSSES } from './errand.js';
import { Facts } from './facts.js';
import { Follower } from './follower.js';
import { LocalHost, type Host, type Peer } from './host.js';
import { Intake, type IntakeListener } from './intake.js';
import type { Luggage } from './luggage.js';
import { Orders } from './orders.js';
import { Peers, type PeerListener } from './peers.js';
import { CHOICE, Placement } from './placement.js';
import { Returns, type Office } from './returns.js';
import { Shortage } from './shortage.js';
import { Supplies } from './supplies.js';

const TICK_MS = 50;
const YIELD_MS = 500;
const MOSTLY_WAITS = 'mostly waits, while every worker is held by such a call';
const LEAST_BROKER_PATIENCE_MS = 5000;

/** Stands on the board as one worker that takes every call, and sees each through to its end on some host. */
export class Dispatcher implements PeerListener, IntakeListener, Office {
  readonly peers: Peers;
  readonly master: LocalHost;
  readonly #board: Board;
  readonly #luggage: Luggage;
  readonly #placement = new Placement<Host, Errand>();
  readonly #orders: Orders;
  readonly #intake: Intake;
  readonly #couriers: Couriers;
  readonly #shortage: Shortage;
  readonly #follower: Follower;
  readonly #returns: Returns;
  /** All that are not over. */
  readonly #errands = new Map<number, Errand>();
  readonly #tickets = new Map<Ticket, Errand>();
  /** Stands for the run, and needs the code. */
  readonly #run: Errand;
  /** How many calls of each local worker have been heard of. */
  readonly #heard: number[];
  /** By task: until when its calls are left to the main thread, since they mostly wait. */
  readonly #yieldsUntil = new Map<number, number>();
  #lastTicket = 0;
  #awaited = -1;

  constructor(board: Board, redis: Redis, luggage: Luggage) {
    const { slots, arena, setup } = board;
    const isShared = (path: string): boolean => [...this.peers.all].some((peer) => peer.shares(path));
    this.#board = board;
    this.#luggage = luggage;
    this.master = new LocalHost(setup.workers);
    this.peers = new Peers(redis, setup.workers, this);
    const supplies = new Supplies(arena);
    const facts = new Facts(slots, supplies, luggage.umask, isShared);
    const orders = (this.#orders = new Orders(slots, supplies, facts, luggage.variables));
    const clerk = setup.checkpoint && new Clerk(setup);
    this.#intake = new Intake(
      board,
      { orders, clerk, master: this.master, addOns: luggage.run.code.addOns },
      this,
    );
    this.#couriers = new Couriers(this.#placement, (peer) =>
      this.peers.lose(peer, 'the run cannot fetch its results'),
    );
    this.#shortage = new Shortage(setup.cluster!, this.peers, this.master);
    this.#returns = new Returns(board, this, {
      supplies,
      couriers: this.#couriers,
      clerk,
      variables: luggage.variables,
      sources: luggage.sources,
    });
    this.#follower = new Follower(board);
    this.#heard = Array.from({ length: setup.workers }, () => 0);
    this.#run = new Errand(
      -1,
      -1,
      undefined,
      new Demand(setup.manifest.tasks[0], [], undefined, this.master),
    );
    for (const parcel of luggage.parcels) this.#run.need(parcel);
    if (setup.workers > 0) this.#placement.add(this.master);
  }

  /** Until the process ends. */
  async serve(): Promise<void> {
    const board = this.#board;
    void this.peers.follow();
    for (let tickAt = 0, dooms = 0; ;) {
      const rings = board.get(Word.WorkerBell);
      if (board.get(Word.Exiting) === 1) return;
      const isTick = now() >= tickAt;
      if (isTick || dooms !== board.get(Word.Dooms)) {
        dooms = board.get(Word.Dooms);
        this.#dropSquashed();
      }
      this.#pump();
      if (isTick) {
        tickAt = now() + TICK_MS;
        this.#tick();
      }
      board.tellScout();
      await board.sleepAsync(Word.WorkerBell, rings, TICK_MS);
    }
  }

  opening(peer: Peer): ToWorker {
    return {
      kind: 'open',
      run: this.#luggage.run,
      sought: this.#couriers.soughtBy(peer, this.#luggage.parcels),
    };
  }

  changed(peer: Peer): void {
    if (peer.stage === 'ready') this.#placement.add(peer);
    else this.#placement.remove(peer);
    if (peer.stage === 'ready') this.#shortage.relieve();
    if (peer.stage === 'unusable') this.#shortage.mention(peer);
    for (const errand of peer.stage === 'lost' ? this.#tickets.values() : []) {
      if (errand.host !== peer) continue;
      if (peer.flaw === GIVEN_UP || ++errand.losses < MOST_LOSSES) this.#placeAgain(errand);
      else
        this.settled(
          errand,
          `${LOST_WORKER} ${MOST_LOSSES} times (${peer.facts.name}: ${peer.flaw || 'it fell silent'})`,
        );
    }
    const capacity = [...this.#placement.hosts].reduce((sum, { slots }) => sum + slots, 0);
    this.#board.set(Word.Capacity, Math.max(1, capacity));
    this.#board.ring(Word.WorkerBell);
  }

  hear(peer: Peer, message: ToMaster): void {
    if (message.kind === 'fetched') {
      peer.tally.bytes[message.from] += message.bytes;
      return this.#placement.noteTransfer(peer, message.bytes, message.tookMs);
    }
    if (!('ticket' in message)) return;
    const { slots } = this.#board;
    const errand = message.ticket === 0 ? this.#run : this.#tickets.get(message.ticket);
    if (message.kind === 'supply') void this.#couriers.supply(peer, errand, message);
    else if (errand === undefined) {
      // A late word of a try that has been given up.
      if (message.kind === 'report' && message.made.length > 0)
        peer.send({ kind: 'close', ticket: message.ticket });
    } else if (message.kind === 'report') this.#returns.take(errand, peer, message);
    else if (message.kind === 'inquiry') void this.#reply(errand, peer, message);
    else if (message.kind === 'printed') this.#follower.printed(errand, message.entries);
    else if (message.kind === 'returned') this.#placeAgain(Object.assign(errand, { avoids: peer }));
    else if (errand.landing) return;
    else if (message.kind === 'yielded') this.#yield(errand);
    else if (message.kind === 'started') slots.setTimes(errand.call, now(), 0);
    else if (message.kind === 'suspended' && !slots.has(errand.call, Payload.EarlyOutput)) {
      slots.put(errand.call, Payload.EarlyOutput, message.earlyOutput);
      slots.setState(errand.call, State.Suspended);
      errand.isFollowed = true;
      this.#board.tellMain(errand.call);
    }
  }

  /** A call that needs what is being made again would hold the slot that the making needs. */
  prepared(errand: Errand): void {
    const yields = !errand.landing && now() < (this.#yieldsUntil.get(errand.task) ?? 0);
    if (yields) return this.settled(errand, MOSTLY_WAITS);
    const remade = errand.needs.find(({ awaits }) => awaits?.isBeingRemade)?.awaits;
    errand.stage = 'waiting';
    if (remade) void remade.ended.then(() => errand.stage === 'waiting' && this.prepared(errand));
    else this.#placement.submit(errand);
    if (errand.ticket !== 0) this.#board.ring(Word.WorkerBell);
  }

  settled(errand: Errand, reason?: string): void {
    const board = this.#board;
    this.leaveHost(errand, true);
    this.#placement.withdraw(errand);
    if (errand.landing) return this.#returns.endLanding(errand, false);
    this.forget(errand);
    if (reason !== undefined) board.explain(errand.call, reason);
    board.finish(board.setup.workers, errand.call, reason === undefined ? State.Returned : State.Abandoned);
  }

  /** What a remote worker cannot do, a local one may. */
  abandoned(errand: Errand, reason: string): void {
    const mayStay =
      this.master.slots > 0 && !errand.isFollowed && !errand.landing && errand.asks.fits(this.master);
    if (!mayStay || reason.startsWith(LOST_WORKER)) return this.settled(errand, reason);
    errand.staysHere = true;
    this.#placeAgain(errand);
  }

  runsBefore(call: number): boolean {
    return [...this.#errands.values()].some(
      (errand) => errand.call < call && ['waiting', 'placed'].includes(errand.stage),
    );
  }

  #pump(): void {
    const board = this.#board;
    const placement = this.#placement;
    const lastCall = board.isCrowded
      ? Math.max(board.get(Word.MainAwaits), board.get(Word.Retired))
      : Infinity;
    // The scout rings only while this is set, so it is set before the queues are read.
    board.set(Word.IdleWorkers, 1);
    const claimed = this.#intake.claim();
    this.#hearLocalWorkers();
    for (const errand of claimed) {
      // The scout has sent it round again.
      const earlier = this.#errands.get(errand.call);
      if (earlier) this.settled(earlier, 'was stopped');
      board.slots.setLanding(errand.call, Stage.Done);
      this.#orders.forgetTargets(errand);
      this.#errands.set(errand.call, errand);
    }
    // Orders are written only a little ahead, since what they say of files grows stale. An idle host may fit a later one.
    do {
      while (placement.waiting.length < CHOICE && this.#intake.prepareNext());
      for (let pair; (pair = placement.next(now(), lastCall));) this.#send(...pair);
    } while (
      (placement.waiting.length < CHOICE || placement.hasIdleHost || this.#isOverdue()) &&
      this.#intake.prepareNext()
    );
    // The more calls there are to choose from, the less data has to move.
    const isHungry = placement.hasIdleHost || (placement.hasHosts && placement.waiting.length < CHOICE);
    board.set(Word.IdleWorkers, Number(isHungry));
    if (isHungry && board.get(Word.ScoutAwaits) > 0) board.ring(Word.ScoutBell);
  }

  /** Whether a call that had to wait for its inputs is older than those that have their orders. */
  #isOverdue(): boolean {
    return this.#intake.claimed[0]?.call < (this.#placement.waiting.at(-1)?.call ?? 0);
  }

  #tick(): void {
    const board = this.#board;
    const time = now();
    const [awaited, retired] = [board.get(Word.MainAwaits), board.get(Word.Retired)];
    const peers = [...this.peers.all];
    if (this.peers.silentMs > Math.max(board.setup.cluster!.waitMs, LEAST_BROKER_PATIENCE_MS))
      for (const peer of peers) this.peers.lose(peer);
    board.set(
      Word.BusyAbroad,
      peers.reduce((sum, { held, slots }) => sum + Math.min(held, slots), 0),
    );
    for (const errand of this.#placement.surplus(time)) this.#recall(errand);
    // A nap of the main program's, for a later call, is shorter than a tick.
    this.#urge(awaited >= 0 && awaited === this.#awaited ? awaited : retired, retired);
    this.#awaited = awaited;
    this.#judgeShortages(Math.max(awaited, retired), time);
  }

  #urge(call: number, retired: number): void {
    const errand = this.#errands.get(call);
    if (errand === undefined) return;
    if (!errand.isAwaited) this.#board.ring(Word.WorkerBell);
    errand.isAwaited = true;
    const { task } = errand.asks;
    const isFree = task.isAsync && !task.requires && !needsWorker(task) && !this.#board.setup.checkpoint;
    this.#follower.urge(errand, isFree && retired < call && this.#isSuspended(retired));
  }

  /** Every slot of a host is held by an async call that is idle, and the main program would start more of them. */
  #yield({ task }: Errand): void {
    this.#yieldsUntil.set(task, now() + YIELD_MS);
    for (const errand of this.#errands.values()) {
      if (errand.task !== task || errand.landing) continue;
      if (errand.stage === 'placed') this.#recall(errand);
      else if (errand.stage === 'claimed' || errand.stage === 'waiting') this.settled(errand, MOSTLY_WAITS);
    }
  }

  #recall(errand: Errand): void {
    const { host, ticket, isRecalled } = errand;
    if (!isRecalled && !host!.isLocal) host!.send({ kind: 'recall', ticket });
    errand.isRecalled = true;
  }

  /** Once one call has been sent to the main thread for want of a host, its like follow without a wait. */
  #judgeShortages(reached: number, time: number): void {
    const hosts = [...this.#placement.hosts];
    const verdicts = new Map<object, string | undefined>();
    for (const errand of [...this.#placement.waiting, ...this.#intake.claimed]) {
      const { demand, call, stage } = errand;
      if (!verdicts.has(demand)) {
        if (call > reached && !this.#isSuspended(call)) continue;
        const isMet = hosts.some((host) => demand.fits(host));
        verdicts.set(demand, isMet ? undefined : this.#shortage.judge(errand.asks, time));
      }
      const reason = verdicts.get(demand);
      if (reason !== undefined && stage !== 'over') this.settled(errand, reason);
    }
  }

  #isSuspended(call: number): boolean {
    return this.#board.slots.state(call) === State.Suspended;
  }

  #dropSquashed(): void {
    const board = this.#board;
    const isLanded = board.get(Word.Cancelled) >= board.get(Word.Started);
    const first = Math.max(board.get(Word.Retired), board.get(Word.FirstCall));
    for (const errand of this.#errands.values()) {
      const isSquashed = isLanded || errand.call < first || board.slots.get(errand.call, Field.Doomed) === 1;
      // Local workers and the clerk write to the slot themselves.
      const isInOtherHands = errand.stage === 'looking' || errand.isBeingRecorded || errand.isHanded;
      if (isSquashed && !isInOtherHands) this.settled(errand, 'was stopped');
    }
  }

  #hearLocalWorkers(): void {
    const board = this.#board;
    for (let worker = 0; worker < this.#heard.length; worker++) {
      while (this.#heard[worker] !== board.getOf(worker, WorkerWord.FinishedCount)) {
        const errand = this.#errands.get(board.finishedBy(worker, this.#heard[worker]++))!;
        this.master.tally.calls++;
        this.#placement.release(
          errand,
          this.master,
          now(),
          Math.max(0, board.slots.ended(errand.call) - board.slots.started(errand.call)),
        );
        this.forget(errand);
      }
    }
  }

  #send(errand: Errand, host: Host): void {
    Object.assign(errand, { stage: 'placed', host, isRecalled: false, ticket: ++this.#lastTicket });
    if (host.isLocal) {
      return void this.#orders.awaitInputs(errand).then(() => {
        if (errand.stage !== 'placed') return;
        errand.isHanded = true;
        this.#board.hand(errand.call);
      });
    }
    const { ticket, task, body, needs } = errand;
    this.#tickets.set(ticket, errand);
    host.held++;
    host.send({ kind: 'order', ticket, task, body: body!, sought: this.#couriers.soughtBy(host, needs) });
  }

  /** With `closes`, a worker that still has the call is told to drop it. */
  leaveHost(errand: Errand, closes: boolean, tookMs?: number): void {
    const { host, ticket } = errand;
    if (host === undefined) return;
    errand.host = undefined;
    this.#placement.release(errand, host, now(), tookMs);
    this.#board.ring(Word.WorkerBell);
    if (host.isLocal) return;
    this.#tickets.delete(ticket);
    host.held--;
    if (closes) host.send({ kind: 'close', ticket });
  }

  #placeAgain(errand: Errand): void {
    this.leaveHost(errand, true);
    if (!errand.landing) this.#board.slots.setTimes(errand.call, 0, 0);
    this.prepared(errand);
  }

  async #reply(
    errand: Errand,
    peer: Peer,
    { ticket, id, inquiry }: Extract<ToMaster, { kind: 'inquiry' }>,
  ): Promise<void> {
    const { body, supplies } = await this.#orders.reply(errand, inquiry);
    if (errand !== this.#run && this.#tickets.get(ticket) !== errand) return;
    if (supplies.some(({ awaits }) => awaits?.isBeingRemade)) return this.#placeAgain(errand);
    peer.send({ kind: 'reply', ticket, id, body, sought: this.#couriers.soughtBy(peer, supplies) });
  }

  /** What only a lost worker held is made again, by the same call. */
  remake(errand: Errand): void {
    const landing = errand.landing!;
    landing.isBeingRemade = true;
    for (const other of this.#errands.values()) {
      const isStuck = ['waiting', 'placed'].includes(other.stage) && !other.host?.isLocal;
      if (!isStuck || !other.needs.some(({ awaits }) => awaits === landing)) continue;
      this.#placement.withdraw(other);
      this.#placeAgain(other);
    }
    this.prepared(errand);
  }

  forget(errand: Errand): void {
    errand.stage = 'over';
    if (this.#errands.get(errand.call) === errand) this.#errands.delete(errand.call);
  }
}
