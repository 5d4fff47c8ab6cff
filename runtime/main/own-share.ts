import { now } from '../shared/clock.js';
import { CALLS_PER_ROUND, type Policy, SHORT_CALL_MS } from '../shared/policy/index.js';
import {
  paysToRead,
  soloPauseMs,
  smoothRoundMs,
  followerMs,
  hasIdled,
  MOST_SHORT_ROUNDS,
  SHORTEST_SENT_MS,
} from '../shared/policy/joining.js';
import { because } from '../shared/reasons.js';
import { Phase } from '../shared/sharing.js';
import { CallState, Field } from '../shared/slots.js';
import type { RunEvents } from './events.js';
import { UnrunMembers } from './frame.js';
import type { Pool } from './pool.js';
import type { Predictions } from './predictions.js';
import type { ActualCall, ProgramState } from './program.js';

const TOO_SHORT = because('tooShort');
const OWN_SHARE = because('ownShare');

/** The calls that the main thread runs itself, by `shared/sharing.ts`. They need no comparing, since no outcome is used. */
export class OwnShare {
  readonly #pool: Pool;
  readonly #program: ProgramState;
  readonly #policy: Policy;
  readonly #events: RunEvents;
  #isSolo = true;
  #soloCalls = 0;
  /** The number that the scout gives the next call, if it has foreseen them all. */
  #reached = 0;
  /** When it last asked for an epoch, and when it may again at a resume point that has had one. */
  #askedAt: number | undefined;
  #nextEpochAt = 0;
  readonly #hasHadEpoch: boolean[] = [];
  /** The latest epoch of which the scout has missed results. */
  #sharedEpoch = 0;
  /** The latest call was one of these. */
  #wasOwn = false;
  /** When that began, and how long the calls of its round have taken. */
  #since = 0;
  #spentMs = 0;
  /** That round's first call was one of these. */
  #hasLed = false;
  #shortRounds = 0;
  #sleptAtLeadMs = 0;
  /** Its task, if it needed a result that was made here. */
  #followerTask: number | undefined;
  /** By task: how long such calls take. */
  readonly #followerMs: number[] = [];

  constructor(pool: Pool, program: ProgramState, policy: Policy, events: RunEvents) {
    this.#policy = policy;
    this.#pool = pool;
    this.#program = program;
    this.#events = events;
  }

  /** Whether no worker has joined in. Once one has, this passes over the calls that have been made. */
  isSolo(epoch: Predictions | undefined): boolean {
    if (!this.#isSolo) return false;
    const { board } = this.#pool;
    if (board.sharing.phase.load() === Phase.Solo) return true;
    this.#isSolo = false;
    this.#since = Infinity;
    this.#sleptAtLeadMs = this.#pool.sleptMs;
    this.#sharedEpoch = epoch?.id ?? 0;
    this.#stopCounting();
    epoch?.skipTo(this.#reached);
    return false;
  }

  /** While it is alone, an epoch only counts calls. So a resume point does not get one after another. */
  wantsEpoch(point: number, epoch: Predictions | undefined): boolean {
    const { scout, sharing } = this.#pool.board;
    sharing.isAmongCalls.store(1);
    if (epoch && (scout.started.load() < epoch.id || this.#reached < scout.issued.load())) return false;
    if (epoch && scout.ended.load() < epoch.id && scout.awaits.load() === 0 && !this.#needsResults)
      return false;
    if (this.#hasHadEpoch[point] && now() < this.#nextEpochAt) return false;
    this.#hasHadEpoch[point] = true;
    this.#askedAt = now();
    this.#pause(0);
    this.#stopCounting();
    return true;
  }

  noteEpoch(firstCall: number): void {
    this.#wasOwn = false;
    if (!this.#isSolo) return;
    this.#pool.board.sharing.reached.set((this.#reached = firstCall));
    if (this.#askedAt !== undefined) this.#pause(now() - this.#askedAt);
  }

  /** Whether the next call waits for a result that has been made here, and so will be made here too. */
  hasFollower(epoch: Predictions): boolean {
    return this.#followerIn(epoch) !== undefined;
  }

  /** Whether the call runs in place. It may open a frame instead, whose members then do. */
  takes(site: ActualCall, epoch: Predictions | undefined): boolean {
    const { sharing } = this.#pool.board;
    if (this.isSolo(epoch)) {
      if (epoch) this.#events.presumed?.(site, this.#reached);
      sharing.soloCalls.store(++this.#soloCalls);
      sharing.reached.store(++this.#reached);
      this.#wasOwn = true;
      const { mainOnly } = site.task;
      this.#events.runsInPlace?.(site, mainOnly === undefined ? TOO_SHORT : because('needsMain', mainOnly));
      return true;
    }
    if (epoch === undefined || epoch.frame !== undefined) return false;
    const follower = this.#followerIn(epoch);
    if (this.#wasOwn) this.#noteEnd();
    if (follower === undefined && sharing.phase.load() === Phase.Delegated) return (this.#wasOwn = false);
    this.#followerTask = follower === undefined ? undefined : site.id;
    const call = follower ?? epoch.peek();
    this.#wasOwn = call !== undefined && this.#takeBack(call, site, epoch, follower !== undefined);
    if (!this.#wasOwn) return false;
    this.#since = now();
    this.#sharedEpoch = epoch.id;
    this.#policy.spend(epoch.takeSleptMs());
    return this.#begin(call!, site, epoch);
  }

  /** The program is about to wait for the call. The last worker is needed if none has it, or if the program mostly waits. */
  noteWait(call: number): void {
    const { board, sleptMs } = this.#pool;
    const isIdle = hasIdled(sleptMs - this.#sleptAtLeadMs, board.sharing.roundMs);
    if (isIdle || board.slots.state(call) === CallState.Ready) this.#delegate();
  }

  /**
   * Workers drop the calls below the count from their queues. It may have run past the scout, and the program will wait
   * for the calls that get those numbers later.
   */
  #stopCounting(): void {
    const { sharing, scout } = this.#pool.board;
    sharing.reached.set(Math.min(this.#reached, scout.issued.get()));
  }

  #pause(startingMs: number): void {
    this.#nextEpochAt = now() + soloPauseMs(now() - this.#pool.board.setup.sharesSince!, startingMs);
  }

  get #needsResults(): boolean {
    return this.#pool.board.sharing.needsResults.load() === 1;
  }

  #followerIn(epoch: Predictions): number | undefined {
    const { board } = this.#pool;
    const { slots, scout } = board;
    if (this.#wasOwn && this.#isShared && epoch.unready !== undefined) return epoch.unready;
    if (this.#sharedEpoch === 0) return undefined;
    const next = epoch.peek();
    if (next !== undefined)
      return slots.state(next) === CallState.Abandoned && board.reasonOf(next).code === 'ownShare'
        ? next
        : undefined;
    // A chain that began here stays here while the workers have the calls between its links.
    const call = epoch.id === this.#sharedEpoch ? epoch.unready : undefined;
    if (call === undefined) return undefined;
    const end = Math.min(scout.issued.get(), call + CALLS_PER_ROUND);
    for (let later = call + 1; later < end; later++) if (slots.state(later) !== CallState.Void) return call;
    return undefined;
  }

  get #isShared(): boolean {
    return !this.#needsResults && this.#pool.board.sharing.phase.load() === Phase.Shared;
  }

  #takeBack(call: number, { id, task }: ActualCall, epoch: Predictions, isFollower: boolean): boolean {
    const { slots, sharing, scout, setup, workers } = this.#pool.board;
    if (slots.get(call, Field.Task) !== id || epoch.isAfterGap || epoch.hasStragglers) return false;
    if (isFollower) return true;
    if (sharing.endsInPlace[id] === 1 && slots.get(call, Field.Members) === 0) {
      this.#followerTask = id;
      return true;
    }
    this.#endRound();
    if (this.#needsResults || this.#shortRounds > MOST_SHORT_ROUNDS) return this.#delegate();
    this.#hasLed = slots.withdraw(call);
    if (this.#hasLed) this.#sleptAtLeadMs = this.#pool.sleptMs;
    if (this.#hasLed) return true;
    if (task.packages === undefined || this.#program.packages.isPrepared(task)) return false;
    const leftMs = (scout.issued.get() - call) * sharing.roundMs;
    return !paysToRead(leftMs, now() - setup.sharesSince!, workers[0].loadMs.get());
  }

  #begin(call: number, site: ActualCall, epoch: Predictions): boolean {
    const { slots } = this.#pool.board;
    const size = slots.get(call, Field.Members);
    if (size > 0) {
      const members = new UnrunMembers(call, epoch.overtaken, size - epoch.overtaken, OWN_SHARE);
      this.#events.frameOpened?.(members);
      epoch.openFrame(call, members);
      return false;
    }
    // It may fill a table that the workers' calls never ask for.
    if (this.#hasLed && site.task.packages && this.#followerTask === undefined)
      this.#program.packages.fillers.note(site, slots, call);
    epoch.take(call);
    this.#events.matched?.(call, undefined);
    this.#events.refused?.(call, OWN_SHARE);
    this.#events.runsInPlace?.(site, OWN_SHARE);
    epoch.release(call, this.#since, false);
    return true;
  }

  #noteEnd(): void {
    const tookMs = Math.max(0, now() - this.#since);
    const { endsInPlace } = this.#pool.board.sharing;
    const task = this.#followerTask;
    this.#spentMs += tookMs;
    if (task === undefined) return;
    this.#followerMs[task] = followerMs(this.#followerMs[task] ?? 0, tookMs);
    if (this.#followerMs[task] >= SHORTEST_SENT_MS) {
      endsInPlace[task] = 0;
      // Whoever takes the start of a round gets its long rest too, so the shares would be uneven.
      this.#delegate();
    } else if (tookMs < SHORT_CALL_MS) {
      // The mean starts low and rises slowly. Were that enough, the scout would leave long calls to this thread meanwhile.
      endsInPlace[task] = 1;
    }
  }

  #endRound(): void {
    const { sharing } = this.#pool.board;
    if (this.#hasLed) sharing.noteRound(smoothRoundMs(sharing.roundMs, this.#spentMs));
    if (this.#hasLed) this.#shortRounds = this.#spentMs < SHORTEST_SENT_MS ? this.#shortRounds + 1 : 0;
    this.#spentMs = 0;
    this.#hasLed = false;
  }

  #delegate(): false {
    const { sharing, futexes } = this.#pool.board;
    if (sharing.phase.exchange(Phase.Shared, Phase.Delegated) === Phase.Shared) futexes.coordinator.wake();
    return false;
  }
}
