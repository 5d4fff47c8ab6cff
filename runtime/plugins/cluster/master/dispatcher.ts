import type { Redis } from 'ioredis';
import { needsWorker } from '../../../manifest.js';
import type { Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { Field, WriteBack, Payload, CallState, type Conditions } from '../../../shared/slots.js';
import { because, type Reason } from '../../../shared/reasons.js';
import { Ring } from '../../monitor/record/ring.js';
import { GIVEN_UP } from '../channel.js';
import type { AttemptId, ToMaster, ToWorker } from '../messages.js';
import { CheckpointThread } from './checkpoint-thread.js';
import { Transfers } from './transfers.js';
import { Demand } from './demand.js';
import { RemoteCall, MOST_LOSSES } from './remote-call.js';
import { Facts } from './facts.js';
import { Follower } from './follower.js';
import { LocalHost, type Host, type Peer } from './host.js';
import { Intake, type IntakeListener } from './intake.js';
import type { ClusterJob } from './job.js';
import { Orders } from './orders.js';
import { Peers, type PeerListener } from './peers.js';
import { CHOICE, Placement } from './placement.js';
import { Returns, type ReturnListener } from './returns.js';
import { Shortage } from './shortage.js';
import { Supplies } from './supplies.js';

const TICK_MS = 50;
const YIELD_MS = 500;
const LEAST_BROKER_PATIENCE_MS = 5000;

/** Stands on the board as one worker that takes every call, and sees each through to its end on some host. */
export class Dispatcher implements PeerListener, IntakeListener, ReturnListener {
  readonly peers: Peers;
  readonly master: LocalHost;
  readonly #board: Board;
  readonly #job: ClusterJob;
  readonly #placement = new Placement<Host, RemoteCall>();
  readonly #orders: Orders;
  readonly #intake: Intake;
  readonly #transfers: Transfers;
  readonly #shortage: Shortage;
  readonly #follower: Follower;
  readonly #returns: Returns;
  /** All that are not over. */
  readonly #remoteCalls = new Map<number, RemoteCall>();
  readonly #attempts = new Map<AttemptId, RemoteCall>();
  /** Stands for the run, and needs the code. */
  readonly #run: RemoteCall;
  /** How many calls of each local worker have been heard of. */
  readonly #heard: number[];
  /** By task: until when its calls are left to the main thread, since they mostly wait. */
  readonly #yieldsUntil = new Map<number, number>();
  #lastAttempt = 0;
  #awaited = -1;

  constructor(board: Board, redis: Redis, job: ClusterJob) {
    const { slots, arena, setup } = board;
    const isShared = (path: string): boolean => [...this.peers.all].some((peer) => peer.shares(path));
    this.#board = board;
    this.#job = job;
    this.master = new LocalHost(setup.workers);
    this.peers = new Peers(redis, setup.workers, this);
    const supplies = new Supplies(arena);
    const facts = new Facts(slots, supplies, job.umask, isShared);
    const orders = (this.#orders = new Orders(slots, supplies, facts, job.variables));
    const checkpoint = setup.checkpoint && new CheckpointThread(setup);
    this.#intake = new Intake(
      board,
      { orders, checkpoint, master: this.master, addOns: job.run.code.addOns },
      this,
    );
    this.#transfers = new Transfers(this.#placement, (peer) =>
      this.peers.lose(peer, 'the run cannot fetch its results'),
    );
    this.#shortage = new Shortage(setup.cluster!, this.peers, this.master);
    this.#returns = new Returns(board, this, {
      supplies,
      transfers: this.#transfers,
      checkpoint,
      variables: job.variables,
      sources: job.sources,
    });
    this.#follower = new Follower(board);
    this.#heard = Array.from({ length: setup.workers }, () => 0);
    this.#run = new RemoteCall(
      -1,
      -1,
      undefined,
      new Demand(setup.manifest.tasks[0], [], undefined, this.master),
    );
    for (const archive of job.archives) this.#run.need(archive);
    if (setup.workers > 0) this.#placement.add(this.master);
  }

  /** Until the process ends. */
  async serve(): Promise<void> {
    const board = this.#board;
    void this.peers.follow();
    for (let tickAt = 0, cancellations = 0; ;) {
      const seen = board.futexes.workers.get();
      if (board.program.exiting.get() === 1) return;
      const isTick = now() >= tickAt;
      if (isTick || cancellations !== board.signals.cancellations.get()) {
        cancellations = board.signals.cancellations.get();
        this.#dropSquashed();
      }
      this.#pump();
      if (isTick) {
        tickAt = now() + TICK_MS;
        this.#tick();
      }
      board.tellScout();
      await board.futexes.workers.sleepAsync(seen, TICK_MS);
    }
  }

  opening(peer: Peer): ToWorker {
    const { tap } = this.#board.setup;
    const host = { name: peer.tally.name, first: peer.tally.lane, workers: peer.slots };
    if (tap) new Ring(tap.ring).write({ type: 'host', host });
    return {
      kind: 'open',
      run: this.#job.run,
      sought: this.#transfers.soughtBy(peer, this.#job.archives),
    };
  }

  changed(peer: Peer): void {
    if (peer.stage === 'ready') this.#placement.add(peer);
    else this.#placement.remove(peer);
    if (peer.stage === 'ready') this.#shortage.relieve();
    if (peer.stage === 'unusable') this.#shortage.mention(peer);
    for (const remoteCall of peer.stage === 'lost' ? this.#attempts.values() : []) {
      if (remoteCall.host !== peer) continue;
      if (!this.#mayRepeat(remoteCall))
        this.settled(
          remoteCall,
          because('lostWorker', ` (${peer.facts.name}: ${peer.flaw || 'it fell silent'})`),
        );
      else if (peer.flaw === GIVEN_UP || ++remoteCall.losses < MOST_LOSSES) this.#placeAgain(remoteCall);
      else
        this.settled(
          remoteCall,
          because(
            'lostWorker',
            ` ${MOST_LOSSES} times (${peer.facts.name}: ${peer.flaw || 'it fell silent'})`,
          ),
        );
    }
    const capacity = [...this.#placement.hosts].reduce((sum, { slots }) => sum + slots, 0);
    this.#board.hosts.capacity.set(Math.max(1, capacity));
    this.#board.futexes.workers.wake();
  }

  hear(peer: Peer, message: ToMaster): void {
    if (message.kind === 'fetched') {
      peer.tally.bytes[message.from] += message.bytes;
      return this.#placement.noteTransfer(peer, message.bytes, message.tookMs);
    }
    if (!('attempt' in message)) return;
    const { slots } = this.#board;
    const remoteCall = message.attempt === 0 ? this.#run : this.#attempts.get(message.attempt);
    if (message.kind === 'supply') void this.#transfers.supply(peer, remoteCall, message);
    else if (remoteCall === undefined) {
      // A late word of a try that has been given up.
      if (message.kind === 'report' && message.made.length > 0)
        peer.send({ kind: 'close', attempt: message.attempt });
    } else if (message.kind === 'report') this.#returns.take(remoteCall, peer, message);
    else if (message.kind === 'inquiry') void this.#reply(remoteCall, peer, message);
    else if (message.kind === 'printed') this.#follower.printed(remoteCall, message.entries);
    else if (message.kind === 'returned') this.#placeAgain(Object.assign(remoteCall, { avoids: peer }));
    else if (remoteCall.writeBack) return;
    else if (message.kind === 'yielded') this.#yield(remoteCall);
    else if (message.kind === 'started') {
      slots.set(remoteCall.call, Field.Worker, peer.laneOf(message.thread));
      slots.setTimes(remoteCall.call, now(), 0);
    } else if (message.kind === 'suspended' && !slots.has(remoteCall.call, Payload.EarlyOutput)) {
      slots.put(remoteCall.call, Payload.EarlyOutput, message.earlyOutput);
      slots.suspend(remoteCall.call);
      remoteCall.isFollowed = true;
      this.#board.tellMain(remoteCall.call);
    }
  }

  /** A call that needs what is being made again would hold the slot that the making needs. */
  prepared(remoteCall: RemoteCall): void {
    const yields = !remoteCall.writeBack && now() < (this.#yieldsUntil.get(remoteCall.task) ?? 0);
    if (yields) return this.settled(remoteCall, because('mostlyWaits'));
    const remade = remoteCall.needs.find(({ awaits }) => awaits?.isBeingRemade)?.awaits;
    remoteCall.stage = 'waiting';
    if (remade) void remade.ended.then(() => remoteCall.stage === 'waiting' && this.prepared(remoteCall));
    else this.#placement.submit(remoteCall);
    if (remoteCall.attempt !== 0) this.#board.futexes.workers.wake();
  }

  settled(remoteCall: RemoteCall, reason?: Reason | string): void {
    const board = this.#board;
    this.leaveHost(remoteCall, true);
    this.#placement.withdraw(remoteCall);
    if (remoteCall.writeBack) return this.#returns.endWriteBack(remoteCall, false);
    this.forget(remoteCall);
    if (reason !== undefined) board.explain(remoteCall.call, reason);
    board.finish(
      board.setup.workers,
      remoteCall.call,
      reason === undefined ? CallState.Returned : CallState.Abandoned,
    );
  }

  /** What a remote worker cannot do, a local one may. */
  abandoned(remoteCall: RemoteCall, reason: Reason): void {
    const mayStay =
      this.master.slots > 0 &&
      !remoteCall.isFollowed &&
      !remoteCall.writeBack &&
      remoteCall.asks.fits(this.master);
    if (!mayStay || reason.code === 'lostWorker') return this.settled(remoteCall, reason);
    remoteCall.staysHere = true;
    this.#placeAgain(remoteCall);
  }

  runsBefore(call: number): boolean {
    return [...this.#remoteCalls.values()].some(
      (remoteCall) => remoteCall.call < call && ['waiting', 'placed'].includes(remoteCall.stage),
    );
  }

  #pump(): void {
    const board = this.#board;
    const placement = this.#placement;
    const lastCall = board.isCrowded
      ? Math.max(board.program.awaits.get(), board.program.retired.get())
      : Infinity;
    // The scout wakes this thread only while this is set, so it is set before the queues are read.
    board.signals.idleWorkers.set(1);
    const claimed = this.#intake.claim();
    this.#hearLocalWorkers();
    for (const remoteCall of claimed) {
      // The scout has sent it round again.
      const earlier = this.#remoteCalls.get(remoteCall.call);
      if (earlier) this.settled(earlier, because('stopped'));
      board.slots.setWriteBack(remoteCall.call, WriteBack.Done);
      this.#orders.forgetTargets(remoteCall);
      this.#remoteCalls.set(remoteCall.call, remoteCall);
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
    board.signals.idleWorkers.set(Number(isHungry));
    if (isHungry && board.scout.awaits.get() > 0) board.futexes.scout.wake();
  }

  /** Whether a call that had to wait for its inputs is older than those that have their orders. */
  #isOverdue(): boolean {
    return this.#intake.claimed[0]?.call < (this.#placement.waiting.at(-1)?.call ?? 0);
  }

  #tick(): void {
    const board = this.#board;
    const time = now();
    const [awaited, retired] = [board.program.awaits.get(), board.program.retired.get()];
    const peers = [...this.peers.all];
    if (this.peers.silentMs > Math.max(board.setup.cluster!.waitMs, LEAST_BROKER_PATIENCE_MS))
      for (const peer of peers) this.peers.lose(peer);
    board.hosts.busy.set(peers.reduce((sum, { held, slots }) => sum + Math.min(held, slots), 0));
    for (const remoteCall of this.#placement.surplus(time)) this.#recall(remoteCall);
    // A nap of the main program's, for a later call, is shorter than a tick.
    this.#urge(awaited >= 0 && awaited === this.#awaited ? awaited : retired, retired);
    this.#awaited = awaited;
    this.#judgeShortages(Math.max(awaited, retired), time);
  }

  #urge(call: number, retired: number): void {
    const remoteCall = this.#remoteCalls.get(call);
    if (remoteCall === undefined) return;
    if (!remoteCall.isAwaited) this.#board.futexes.workers.wake();
    remoteCall.isAwaited = true;
    const { task } = remoteCall.asks;
    const isFree = task.isAsync && !task.requires && !needsWorker(task) && !this.#board.setup.checkpoint;
    this.#follower.urge(remoteCall, isFree && retired < call && this.#isSuspended(retired));
  }

  /** Every slot of a host is held by an async call that is idle, and the main program would start more of them. */
  #yield({ task }: RemoteCall): void {
    this.#yieldsUntil.set(task, now() + YIELD_MS);
    for (const remoteCall of this.#remoteCalls.values()) {
      if (remoteCall.task !== task || remoteCall.writeBack) continue;
      if (remoteCall.stage === 'placed') this.#recall(remoteCall);
      else if (remoteCall.stage === 'claimed' || remoteCall.stage === 'waiting')
        this.settled(remoteCall, because('mostlyWaits'));
    }
  }

  #recall(remoteCall: RemoteCall): void {
    const { host, attempt, isRecalled } = remoteCall;
    if (!isRecalled && !host!.isLocal) host!.send({ kind: 'recall', attempt });
    remoteCall.isRecalled = true;
  }

  /** Once one call has been sent to the main thread for want of a host, its like follow without a wait. */
  #judgeShortages(reached: number, time: number): void {
    const hosts = [...this.#placement.hosts];
    const verdicts = new Map<object, Reason | undefined>();
    for (const remoteCall of [...this.#placement.waiting, ...this.#intake.claimed]) {
      const { demand, call, stage } = remoteCall;
      if (!verdicts.has(demand)) {
        if (call > reached && !this.#isSuspended(call)) continue;
        const isMet = hosts.some((host) => demand.fits(host));
        verdicts.set(demand, isMet ? undefined : this.#shortage.judge(remoteCall.asks, time));
      }
      const reason = verdicts.get(demand);
      if (reason !== undefined && stage !== 'over') this.settled(remoteCall, reason);
    }
  }

  #isSuspended(call: number): boolean {
    return this.#board.slots.state(call) === CallState.Suspended;
  }

  #dropSquashed(): void {
    const board = this.#board;
    const isEpochOver = board.program.cancelled.get() >= board.scout.started.get();
    const first = Math.max(board.program.retired.get(), board.scout.firstCall.get());
    for (const remoteCall of this.#remoteCalls.values()) {
      const isSquashed = isEpochOver || remoteCall.call < first || board.slots.isCancelled(remoteCall.call);
      // Local workers and the checkpoint thread write to the slot themselves.
      const isInOtherHands =
        remoteCall.stage === 'looking' || remoteCall.isBeingRecorded || remoteCall.isHanded;
      const wasInVain = board.program.inVain.get() === remoteCall.call + 1;
      if (isSquashed && !isInOtherHands)
        this.settled(remoteCall, because(wasInVain ? 'unforeseen' : 'stopped'));
    }
  }

  #hearLocalWorkers(): void {
    const board = this.#board;
    for (let worker = 0; worker < this.#heard.length; worker++) {
      while (this.#heard[worker] !== board.workers[worker].finishedCount.get()) {
        const remoteCall = this.#remoteCalls.get(board.finishedBy(worker, this.#heard[worker]++))!;
        this.master.tally.calls++;
        this.#placement.release(
          remoteCall,
          this.master,
          now(),
          Math.max(0, board.slots.ended(remoteCall.call) - board.slots.started(remoteCall.call)),
        );
        this.forget(remoteCall);
      }
    }
  }

  #send(remoteCall: RemoteCall, host: Host): void {
    Object.assign(remoteCall, { stage: 'placed', host, isRecalled: false, attempt: ++this.#lastAttempt });
    if (host.isLocal) {
      return void this.#orders.awaitInputs(remoteCall).then(() => {
        if (remoteCall.stage !== 'placed') return;
        remoteCall.isHanded = true;
        this.#board.hand(remoteCall.call);
      });
    }
    const { attempt, task, body, needs } = remoteCall;
    this.#attempts.set(attempt, remoteCall);
    host.held++;
    const [sought, isWatched] = [this.#transfers.soughtBy(host, needs), this.#board.setup.tap !== undefined];
    host.send({ kind: 'order', attempt, task, body: body!, sought, isWatched });
  }

  /** With `closes`, a worker that still has the call is told to drop it. */
  leaveHost(remoteCall: RemoteCall, closes: boolean, tookMs?: number): void {
    const { host, attempt } = remoteCall;
    if (host === undefined) return;
    remoteCall.host = undefined;
    this.#placement.release(remoteCall, host, now(), tookMs);
    this.#board.futexes.workers.wake();
    if (host.isLocal) return;
    this.#attempts.delete(attempt);
    host.held--;
    if (closes) host.send({ kind: 'close', attempt });
  }

  /** A call that has been given its turn may have had its outside effects, which only a tag lets it repeat. */
  #mayRepeat({ call, asks: { task } }: RemoteCall): boolean {
    if (task.unordered || task.retries) return true;
    return this.#board.slots.readData<Conditions>(call, Payload.Conditions)?.isInTurn !== true;
  }

  #placeAgain(remoteCall: RemoteCall): void {
    this.leaveHost(remoteCall, true);
    if (!remoteCall.writeBack) this.#board.slots.setTimes(remoteCall.call, 0, 0);
    this.prepared(remoteCall);
  }

  async #reply(
    remoteCall: RemoteCall,
    peer: Peer,
    { attempt, id, inquiry }: Extract<ToMaster, { kind: 'inquiry' }>,
  ): Promise<void> {
    const { body, supplies } = await this.#orders.reply(remoteCall, inquiry);
    if (remoteCall !== this.#run && this.#attempts.get(attempt) !== remoteCall) return;
    if (supplies.some(({ awaits }) => awaits?.isBeingRemade)) return this.#placeAgain(remoteCall);
    peer.send({ kind: 'reply', attempt, id, body, sought: this.#transfers.soughtBy(peer, supplies) });
  }

  /** What only a lost worker held is made again, by the same call. */
  remake(remoteCall: RemoteCall): void {
    if (!this.#mayRepeat(remoteCall)) return this.settled(remoteCall, because('lostWorker'));
    const writeBack = remoteCall.writeBack!;
    writeBack.isBeingRemade = true;
    for (const other of this.#remoteCalls.values()) {
      const isStuck = ['waiting', 'placed'].includes(other.stage) && !other.host?.isLocal;
      if (!isStuck || !other.needs.some(({ awaits }) => awaits === writeBack)) continue;
      this.#placement.withdraw(other);
      this.#placeAgain(other);
    }
    this.prepared(remoteCall);
  }

  forget(remoteCall: RemoteCall): void {
    remoteCall.stage = 'over';
    if (this.#remoteCalls.get(remoteCall.call) === remoteCall) this.#remoteCalls.delete(remoteCall.call);
  }
}
