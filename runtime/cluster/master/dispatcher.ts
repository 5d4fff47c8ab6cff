import type { Redis } from 'ioredis';
import { LOST_WORKER, now, Word, WorkerWord, type Board } from '../../threads/board.js';
import { Field, Landing as Stage, Payload, State } from '../../threads/slots.js';
import type { Report, Results, Ticket, ToMaster, ToWorker } from '../messages.js';
import { messageOf } from '../problem.js';
import { Clerk } from './clerk.js';
import { Couriers } from './couriers.js';
import { Demand } from './demand.js';
import { Errand } from './errand.js';
import { Facts } from './facts.js';
import { Follower } from './follower.js';
import { LocalHost, type Host, type Peer } from './host.js';
import { Intake, type IntakeListener } from './intake.js';
import { Landing } from './landing.js';
import type { Luggage } from './luggage.js';
import { Orders } from './orders.js';
import { Peers, type PeerListener } from './peers.js';
import { CHOICE, Placement } from './placement.js';
import { Shortage } from './shortage.js';
import { Supplies } from './supplies.js';

const TICK_MS = 50;
/** A call that has lost this many workers may be what kills them. */
const MOST_LOSSES = 3;
/** Traces have no more lanes than this. */
const LANES = 1024;
const LEAST_BROKER_PATIENCE_MS = 5000;

/** Stands on the board as one worker that takes every call, and sees each through to its end on some host. */
export class Dispatcher implements PeerListener, IntakeListener {
  readonly peers: Peers;
  readonly master: LocalHost;
  readonly #board: Board;
  readonly #luggage: Luggage;
  readonly #placement = new Placement<Host, Errand>();
  readonly #supplies: Supplies;
  readonly #orders: Orders;
  readonly #intake: Intake;
  readonly #couriers: Couriers;
  readonly #shortage: Shortage;
  readonly #follower: Follower;
  readonly #clerk: Clerk | undefined;
  /** All that are not over. */
  readonly #errands = new Map<number, Errand>();
  readonly #tickets = new Map<Ticket, Errand>();
  /** Stands for the run, and needs the code. */
  readonly #run: Errand;
  /** How many calls of each local worker have been heard of. */
  readonly #heard: number[];
  #lastTicket = 0;

  constructor(board: Board, redis: Redis, luggage: Luggage) {
    const { slots, arena, setup } = board;
    const isShared = (path: string): boolean => [...this.peers.all].some((peer) => peer.shares(path));
    this.#board = board;
    this.#luggage = luggage;
    this.master = new LocalHost(setup.workers);
    this.peers = new Peers(redis, setup.workers, this);
    this.#supplies = new Supplies(arena);
    const facts = new Facts(slots, this.#supplies, luggage.run.umask, isShared);
    const orders = (this.#orders = new Orders(slots, this.#supplies, facts, luggage.variables));
    const clerk = (this.#clerk = setup.checkpoint && new Clerk(setup));
    this.#intake = new Intake(
      board,
      { orders, clerk, master: this.master, addOns: luggage.run.code.addOns },
      this,
    );
    this.#couriers = new Couriers(this.#placement, (peer) =>
      this.peers.lose(peer, 'the run cannot fetch its results'),
    );
    this.#shortage = new Shortage(setup.cluster!, this.peers, this.master);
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
      if (++errand.losses < MOST_LOSSES) this.#placeAgain(errand);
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
    } else if (message.kind === 'report') this.#takeReport(errand, peer, message);
    else if (message.kind === 'inquiry') void this.#reply(errand, peer, message);
    else if (message.kind === 'printed') this.#follower.printed(errand, message.entries);
    else if (message.kind === 'returned') this.#placeAgain(Object.assign(errand, { avoids: peer }));
    else if (errand.landing) return;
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
    const remade = errand.needs.find(({ awaits }) => awaits?.isBeingRemade)?.awaits;
    errand.stage = 'waiting';
    if (remade) void remade.ended.then(() => errand.stage === 'waiting' && this.prepared(errand));
    else this.#placement.submit(errand);
    if (errand.ticket !== 0) this.#board.ring(Word.WorkerBell);
  }

  settled(errand: Errand, reason?: string): void {
    const board = this.#board;
    this.#leaveHost(errand, true);
    this.#placement.withdraw(errand);
    if (errand.landing) return this.#endLanding(errand, false);
    this.#forget(errand);
    if (reason !== undefined) board.explain(errand.call, reason);
    board.finish(board.setup.workers, errand.call, reason === undefined ? State.Returned : State.Abandoned);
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
    const isHungry = placement.hasRoom && (placement.waiting.length === 0 || placement.hasIdleHost);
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
    for (const errand of this.#placement.surplus(time)) {
      if (!errand.isRecalled) (errand.host as Peer).send({ kind: 'recall', ticket: errand.ticket });
      errand.isRecalled = true;
    }
    if (awaited === retired && this.#errands.has(awaited)) this.#follower.follow(this.#errands.get(awaited)!);
    this.#judgeShortages(Math.max(awaited, retired), time);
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
        this.#forget(errand);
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
  #leaveHost(errand: Errand, closes: boolean, tookMs?: number): void {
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
    this.#leaveHost(errand, true);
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

  #takeReport(errand: Errand, peer: Peer, report: Report): void {
    const { ticket, made, started, ended, state } = report;
    if (ended > 0) peer.clockOffset = Math.min(peer.clockOffset, now() - ended);
    for (const { digest } of made) this.#placement.noteHolder(digest, peer);
    const take = (results: Results | undefined): void => {
      if (results === undefined || this.#tickets.get(ticket) !== errand) return;
      if (state === State.Abandoned) return this.settled(errand, Buffer.from(results.outcome).toString());
      peer.tally.calls++;
      this.#leaveHost(errand, false, ended - started);
      const close = (): void => void (made.length > 0 && peer.send({ kind: 'close', ticket }));
      if (errand.landing || this.#publish(errand, peer, report, results))
        void this.#land(errand, peer, report).finally(close);
      else close();
    };
    const results = this.#couriers.resultsOf(peer, report);
    if (results instanceof Promise) void results.then(take);
    else take(results);
  }

  /** Lets the calls that follow start. Gives true if the main program must still wait. */
  #publish(errand: Errand, peer: Peer, { state, thread, started, ended }: Report, results: Results): boolean {
    const board = this.#board;
    const { slots } = board;
    const { call, needs } = errand;
    const landing = new Landing(this.#supplies);
    try {
      landing.fill(board, call, results);
    } catch (error) {
      if (landing.missing.size > 0) landing.end();
      this.settled(
        errand,
        `made results that this machine cannot take (${messageOf(error) || 'too little shared memory'})`,
      );
      return false;
    }
    const isRecorded = this.#clerk !== undefined && state === State.Returned;
    const isPending = landing.missing.size > 0 || isRecorded || needs.some(({ awaits }) => awaits);
    if (isPending) Object.assign(errand, { landing, stage: 'landing' });
    else this.#forget(errand);
    slots.setLanding(call, isPending ? Stage.Pending : Stage.Done);
    slots.set(call, Field.Worker, (peer.tally.lane + thread) % LANES);
    slots.setTimes(call, started + peer.clockOffset, ended + peer.clockOffset);
    board.finish(board.setup.workers, call, state, true);
    return isPending;
  }

  async #land(errand: Errand, maker: Peer, { made, state }: Report): Promise<void> {
    const landing = errand.landing!;
    errand.stage = 'landing';
    landing.isBeingRemade = false;
    // A task that draws random numbers does not make the same again.
    const isThere = [...landing.missing].every(({ digest }) =>
      made.some((object) => object.digest === digest),
    );
    const canLand = isThere && (await this.#couriers.bringHome(landing, maker));
    if (landing.isOver) return;
    if (canLand && landing.missing.size > 0 && ++errand.losses < MOST_LOSSES) return this.#remake(errand);
    // Retirement compares the program's arrays with the blocks here, so those must hold what the call was given.
    for (const { awaits } of canLand ? errand.needs : []) await awaits?.ended;
    if (landing.isOver) return;
    const isWhole = landing.missing.size === 0 && errand.needs.every(({ awaits }) => !awaits);
    if (isWhole && state === State.Returned) await this.#record(errand);
    if (!landing.isOver) this.#endLanding(errand, isWhole);
  }

  /** The lock keeps the scout from emptying the slot, to send the call round again. */
  async #record(errand: Errand): Promise<void> {
    const { slots } = this.#board;
    const { call } = errand;
    if (this.#clerk === undefined || !slots.lock(call)) return;
    errand.isBeingRecorded = true;
    if (slots.state(call) === State.Returned)
      await this.#clerk.ask({ kind: 'record', call, reads: this.#luggage.variables.reads });
    slots.unlock(call);
  }

  /** What only a lost worker held is made again, by the same call. */
  #remake(errand: Errand): void {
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

  #endLanding(errand: Errand, isWhole: boolean): void {
    const board = this.#board;
    errand.landing!.end();
    this.#forget(errand);
    board.slots.setLanding(errand.call, isWhole ? Stage.Done : Stage.Failed);
    board.tellMain(errand.call);
    board.ring(Word.AsyncBell);
    board.ring(Word.ScoutBell);
  }

  #forget(errand: Errand): void {
    errand.stage = 'over';
    if (this.#errands.get(errand.call) === errand) this.#errands.delete(errand.call);
  }
}
