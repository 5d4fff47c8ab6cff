import type { Manifest } from '../manifest.js';
import { CallState, Field, WriteBack } from '../shared/slots.js';
import { because, isAboutState } from '../shared/reasons.js';
import { FRAME_PATIENCE_MS, REMOTE_PATIENCE_FACTOR } from '../shared/policy/index.js';
import type { Resumption } from './async-calls.js';
import type { RunEvents } from './events.js';
import { FinishedMembers, Match, opensFrame, UnrunMembers, type Members } from './frame.js';
import type { Predictions } from './predictions.js';
import type { ActualCall, ProgramState } from './program.js';
import type { RunAhead } from './run-ahead.js';
import { inRound } from './rounds.js';
import { awaitOutcome, IdleWatch } from './waiting.js';

export interface FrameOptions {
  readonly keepsOutcomes: boolean;
  readonly inlines: boolean;
  readonly events: RunEvents;
}

/** What a task's first line is told, or undefined if its call is no member of a frame. */
type FirstLineAnswer = boolean | Promise<Resumption> | undefined;

/** Retires the members of frames, one by one as the program makes their calls. */
export class FrameRetirement {
  readonly #manifest: Manifest;
  readonly #program: ProgramState;
  readonly #runAhead: RunAhead;
  readonly #options: FrameOptions;
  readonly #events: RunEvents;
  readonly #idleWatch = new IdleWatch();
  /** Chains of `await`s may take turns in another order than they did on the scout. */
  readonly #mayInterleave: boolean;

  constructor(manifest: Manifest, program: ProgramState, runAhead: RunAhead, options: FrameOptions) {
    this.#manifest = manifest;
    this.#program = program;
    this.#runAhead = runAhead;
    this.#options = options;
    this.#events = options.events;
    this.#mayInterleave = manifest.scoutIsAsync;
  }

  /** Looks among the frames that are open. */
  take(site: ActualCall): FirstLineAnswer {
    const { epoch } = this.#runAhead;
    if (epoch === undefined) return undefined;
    const members = epoch.frame;
    const match = members === undefined ? Match.Other : this.#match(members, site);
    if (match !== Match.Other) return this.#conclude(epoch, members!, site, match);
    return this.#mayInterleave ? this.#takeFromOtherChain(epoch, site) : undefined;
  }

  /** Waits for the frame that the call may be in, and looks there. */
  open(site: ActualCall): FirstLineAnswer {
    const { epoch, pool, throttle } = this.#runAhead;
    if (epoch === undefined) return undefined;
    const { slots } = pool!.board;
    const opens = (call: number): boolean => opensFrame(slots, call, site, this.#program);
    const find = (): number | undefined =>
      this.#mayInterleave && epoch.overtaken === 0 ? epoch.findFrame(opens) : epoch.nextFrame();
    for (let call; (call = find()) !== undefined;) {
      const id = slots.get(call, Field.Task);
      const members = this.#awaitMembers(epoch, call, id);
      if (members === undefined) {
        throttle.policy.noteOverrun(this.#patienceMs);
        this.#runAhead.endEpoch();
        break;
      }
      this.#events.frameOpened?.(members);
      epoch.openFrame(call, members);
      if (epoch.frame === undefined) continue;
      if (this.#manifest.scoutUsesFiles) epoch.letScoutLead();
      if (members instanceof FinishedMembers && id === site.id)
        throttle.judgeSuccess(site, members.callMs, 0, pool!);
      throttle.cutLosses(id, pool!);
      return this.take(site);
    }
    return undefined;
  }

  /** Undefined if the frame takes too long. */
  #awaitMembers(epoch: Predictions, call: number, id: number): Members | undefined {
    const { pool, throttle } = this.#runAhead;
    const { slots } = pool!.board;
    const size = slots.get(call, Field.Members);
    const hasWorker = this.#awaitWorker(epoch, call);
    if (hasWorker && !awaitOutcome(pool!, call, this.#patienceMs, size * throttle.policy.workMs(id)))
      return undefined;
    const made = epoch.overtaken;
    const hasReturned =
      slots.state(call) === CallState.Returned && slots.writeBack(call) !== WriteBack.Failed;
    const members = hasReturned ? new FinishedMembers(pool!.board, call, this.#program, made) : undefined;
    const callMs = members?.callMs ?? 0;
    throttle.policy.recordFrame(id, size, callMs, epoch.takeSleptMs());
    return members ?? new UnrunMembers(call, made, size - made);
  }

  /** Async calls that hold every worker may be waiting for the main thread's event loop. Then the frame is taken back. */
  #awaitWorker(epoch: Predictions, call: number): boolean {
    const pool = this.#runAhead.pool!;
    const { slots } = pool.board;
    if (!this.#mayInterleave || slots.state(call) !== CallState.Ready) return true;
    const mayNeedMain =
      epoch.holdsCalls || this.#manifest.tasks.some(({ isAsync, unordered }) => isAsync && unordered);
    if (!mayNeedMain || this.#idleWatch.awaitStart(pool, call)) return true;
    return !slots.withdraw(call);
  }

  get #patienceMs(): number {
    return FRAME_PATIENCE_MS * (this.#runAhead.pool!.board.setup.hasDispatcher ? REMOTE_PATIENCE_FACTOR : 1);
  }

  #match(members: Members, site: ActualCall): Match {
    // Those that have not run are not compared, and must not take a long call of another chain for one of theirs.
    const mayBeOthers = this.#mayInterleave && members instanceof UnrunMembers;
    return mayBeOthers && !this.#runAhead.throttle.policy.isSmall(site.id) ? Match.Other : members.take(site);
  }

  #takeFromOtherChain(epoch: Predictions, site: ActualCall): FirstLineAnswer {
    const others = epoch.parkFrame();
    for (let i = others.length - 1; i >= 0; i--) {
      const match = this.#match(others[i], site);
      if (match === Match.Other) continue;
      epoch.resumeFrame(others[i]);
      return this.#conclude(epoch, others[i], site, match);
    }
    return undefined;
  }

  #conclude(epoch: Predictions, members: Members, site: ActualCall, match: Match): FirstLineAnswer {
    const runAhead = this.#runAhead;
    // In place the call would not be kept, so it goes to a worker by itself.
    if (match === Match.InPlace && this.#options.keepsOutcomes) {
      runAhead.endEpoch();
      return undefined;
    }
    runAhead.throttle.leaveGap();
    if (members.left === 0) {
      epoch.closeFrame(members);
      runAhead.throttle.policy.spend(members.codecMs);
    }
    this.#events.memberTaken?.(site, members, match === Match.Retired);
    if (members.needsSlot) this.#learnOfState(site, members as FinishedMembers);
    if (match === Match.Retired) return this.#deliver(members as FinishedMembers);
    this.#events.runsInPlace?.(site, members.objection ?? because('frameFailed'));
    if (members.objection && isAboutState(members.objection)) runAhead.endEpoch();
    // The members that are left may be long too, and would run one after another.
    if (epoch.overtakenMs > this.#patienceMs) runAhead.endEpoch();
    return false;
  }

  /** Workers pass over a task whose packages keep differing, or take longer to compare than its calls gain. */
  #learnOfState({ id }: ActualCall, { call, left, callMs, objection }: FinishedMembers): void {
    const { turns } = this.#runAhead.pool!.board;
    if (
      objection
        ? isAboutState(objection) && !this.#program.hasNewSettings
        : left === 0 && this.#losesByCheck(id, callMs)
    )
      turns.noteDifference(id, call);
    else if (left === 0) turns.noteAgreement(id);
  }

  #losesByCheck(id: number, callMs: number): boolean {
    const stakeMs = this.#runAhead.throttle.policy.stakeMs(id, callMs);
    return this.#options.inlines && this.#program.packages.costsMoreThan(id, stakeMs);
  }

  #deliver({ result, rounds }: FinishedMembers): true | Promise<Resumption> {
    const program = this.#program;
    if (rounds > 0) return inRound(rounds, () => ((program.result = result), true));
    program.result = result;
    return true;
  }
}
