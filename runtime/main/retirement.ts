import { needsWorker, type Manifest, type TaskInfo } from '../manifest.js';
import type { Apart } from '../values/codec/index.js';
import { mayBeHeavy } from '../values/blocks/graphs.js';
import { now } from '../shared/clock.js';
import { Payload, CallState, type Conditions } from '../shared/slots.js';
import { because, isAboutState, isMisprediction, isReason, type Reason } from '../shared/reasons.js';
import { MISPREDICTION_MS } from '../shared/policy/index.js';
import { AsyncCalls, type Resumption } from './async-calls.js';
import { commit, spansMatch, type Completion } from './commit.js';
import type { Diagnosis } from './diagnosis.js';
import type { RunEvents } from './events.js';
import { FrameRetirement } from './frame-retirement.js';
import { LiveOutput } from './live.js';
import type { NestedCalls } from './nested.js';
import type { RunAhead } from './run-ahead.js';
import type { Predictions } from './predictions.js';
import { Reruns } from './reruns.js';
import { pathsOf } from '../paths.js';
import type { CallInput, ProgramState, ActualCall } from './program.js';
import { completeStack } from './stack.js';
import { admitRepeat, awaitsTurn, conditionsOf, grantTurn, hasActed, withdrawIfHeld } from './turn.js';
import { awaitOutcome } from './waiting.js';

export interface RetirementOptions {
  readonly choosesHosts: boolean;
  readonly inlines: boolean;
  readonly keepsOutcomes: boolean;
  readonly events: RunEvents;
  readonly diagnosis: Diagnosis;
  readonly nested: NestedCalls;
  /** What a task's first line calls. The user's frames end there on the stack. */
  readonly entry: Function;
  /** Hears that `filtersOutput` may have become true. */
  readonly onFilter: () => void;
}

const SPLIT = because('split');
/** A worker has most likely done such a call's work in vain, and would do so with the next. */
const WASTED = new Set(['needsMain', 'result', 'changesState', 'otherState', 'otherLocal', 'otherCodeRuns']);

function whyPassedOver(site: ActualCall): Reason {
  const updatesFile = pathsOf(site).some(({ direction }) => direction === 'inout');
  return because('passedOver', updatesFile ? 'updates a file after the main program, or ' : '');
}

/** Matches each call of the main program with what the scout predicted, and retires it or lets it run in place. */
export class Retirement {
  readonly #manifest: Manifest;
  readonly #program: ProgramState;
  readonly #runAhead: RunAhead;
  readonly #options: RetirementOptions;
  readonly #events: RunEvents;
  /** By task: whether its calls must not run in place while a worker can be had. */
  readonly #insists: readonly boolean[];
  readonly #reruns = new Reruns(() => this.#events.interrupted?.());
  readonly #asyncCalls: AsyncCalls;
  readonly #frames: FrameRetirement;
  /** Of the call that has just been released, to run in place, if it has had an outside effect. */
  #repeat: Conditions | undefined;

  constructor(manifest: Manifest, program: ProgramState, runAhead: RunAhead, options: RetirementOptions) {
    this.#manifest = manifest;
    this.#program = program;
    this.#runAhead = runAhead;
    this.#options = options;
    this.#events = options.events;
    this.#insists = manifest.tasks.map((task) =>
      this.#shunsMain(task) ? task.mainOnly === undefined : needsWorker(task),
    );
    this.#frames = new FrameRetirement(manifest, program, runAhead, options);
    this.#asyncCalls = new AsyncCalls(program, runAhead, {
      timeOut: (call, site) => this.#timeOut(call, site),
      release: (epoch, call, site, ending) => this.#release(epoch, call, site, ending, now()),
      runInPlace: (task, reason, writes, entry) => this.#runInPlace(task, reason, writes, entry),
      deliver: (ending, entry) => this.#deliver(ending, entry),
    });
  }

  get filtersOutput(): boolean {
    return this.#reruns.filtersOutput;
  }

  /** As `ProgramApi.retire`. */
  meet(site: ActualCall): boolean | Promise<Resumption> {
    this.#program.result = undefined;
    this.#reruns.noticeCall(site.task, this.#options.entry);
    this.#events.arrived?.(site, this.#program);
    if (this.#runAhead.ownShare?.takes(site, this.#runAhead.epoch)) return false;
    return this.#frames.take(site) ?? this.#meetAlone(site);
  }

  #meetAlone(site: ActualCall): boolean | Promise<Resumption> {
    const runAhead = this.#runAhead;
    const { throttle } = runAhead;
    const { id, task } = site;
    const { entry, inlines, nested } = this.#options;
    if (runAhead.epoch) throttle.judgeGapCall(runAhead.epoch, runAhead.pool!);
    for (let isFirstTry = true; ; isFirstTry = false) {
      const insists = this.#insists[id] && runAhead.canStartEpoch;
      const start = now();
      const slept = runAhead.pool?.sleptMs ?? 0;
      // With the rest of a split call's body unforeseen, each call in it may still be worth an epoch.
      const isPiece =
        task.isBare &&
        task.splitting &&
        nested.isInSplit &&
        runAhead.canStartEpoch &&
        !throttle.policy.isSmall(id);
      let input = runAhead.epoch || insists || isPiece ? this.#inputOf(site) : undefined;
      if (inlines && runAhead.epoch && !insists) runAhead.pool!.withdrawLoneCall(id);
      let call = this.#find(id, input);
      const taken = call === undefined ? this.#frames.open(site) : undefined;
      if (taken !== undefined) return taken;
      if (this.#manifest.scoutIsAsync) call ??= this.#find(id, input, true);
      if (call === undefined && runAhead.epoch?.isInSplit && runAhead.epoch.hasNext()) nested.noteMiss(id);
      if (call === undefined && (insists || isPiece) && input && !isReason(input)) {
        runAhead.endEpoch();
        runAhead.startEpoch(id, this.#program.inputsOf(site), site);
        input = this.#inputOf(site);
        call = this.#find(id, input);
      }
      if (call === undefined) return this.#miss(site, input);

      const epoch = runAhead.epoch!;
      const pool = runAhead.pool!;
      const { slots } = pool.board;
      throttle.leaveGap();
      epoch.take(call);
      runAhead.ownShare?.noteWait(call);
      if (slots.state(call) !== CallState.Abandoned) this.#program.packages.prepare(site);
      this.#events.matched?.(call, isReason(input) ? undefined : input);
      const live = new LiveOutput(
        pool.board,
        call,
        input as CallInput,
        (claim) => !this.#program.packages.objectionTo(site, claim, (input as CallInput).objects, Infinity),
      );
      const ending = isReason(input)
        ? input
        : (input as CallInput).tables
          ? runAhead.tables.judge(pool, call, throttle.policy.workMs(id), () =>
              this.#await(call, site, input as CallInput, live),
            )
          : this.#await(call, site, input as CallInput, live);
      if (ending instanceof Promise) return ending;
      if (isReason(ending) && epoch.isSplit(call)) {
        epoch.descend(call);
        nested.noteSplit();
        this.#release(epoch, call, site, SPLIT, now());
        this.#runInPlace(task, SPLIT, live.printed, entry);
        return false;
      }
      const code = isReason(ending) ? ending.code : undefined;
      // Alone and in its turn it cannot be wrong again. In place it would not be recorded, or have the host that it needs.
      const wasEarly = (isMisprediction(code) || code === 'tooEarly') && !hasActed(pool.board, call);
      if (wasEarly && this.#shunsMain(task) && isFirstTry && live.printed === 0 && !epoch.holdsCalls) {
        epoch.release(call, now(), true);
        runAhead.endEpoch();
        continue;
      }
      const workMs = isReason(ending) ? 0 : slots.tookMs(call);
      const end = now();
      const sleptMs = pool.sleptMs - slept;
      const busyMs =
        end - start - sleptMs - runAhead.graphs.takeInvestedMs() - this.#program.packages.takeInvestedMs();
      throttle.policy.record(id, workMs, busyMs + epoch.takeStarvedMs(), sleptMs);
      this.#release(epoch, call, site, ending, end, isReason(input) ? undefined : input);
      if (this.#manifest.scoutUsesFiles) epoch.letScoutLead();
      if (!isReason(ending)) throttle.judgeSuccess(site, workMs, busyMs, pool);
      else if (WASTED.has(ending.code)) throttle.judgeFailure(id, pool);
      throttle.cutLosses(id, pool);
      if (isReason(ending)) this.#runInPlace(task, ending, live.printed, entry);
      return this.#deliver(ending, entry);
    }
  }

  #inputOf(site: ActualCall): CallInput | Reason {
    const isSplit = site.task.splitting && this.#runAhead.epoch?.isNextSplit(site.id);
    return isSplit ? SPLIT : this.#program.encode(site, this.#graphIn);
  }

  readonly #graphIn = (site: ActualCall, inputs: readonly unknown[]): Apart | undefined => {
    const { epoch, graphs, pool } = this.#runAhead;
    const next = inputs.some(mayBeHeavy) ? epoch?.peek() : undefined;
    return next === undefined ? undefined : graphs.graphFor(pool!.board, next, site, inputs);
  };

  #shunsMain(task: TaskInfo): boolean {
    const { keepsOutcomes, choosesHosts } = this.#options;
    return keepsOutcomes || (choosesHosts && task.requires !== undefined);
  }

  #find(id: number, input: CallInput | Reason | undefined, passesFrames = false): number | undefined {
    return this.#runAhead.epoch?.find(id, isReason(input) ? undefined : input, passesFrames);
  }

  /** The scout has not predicted this call. */
  #miss(site: ActualCall, input: CallInput | Reason | undefined): false {
    const { id, task } = site;
    const runAhead = this.#runAhead;
    const { throttle, epoch } = runAhead;
    const failure = runAhead.hasWorkers && runAhead.pool?.failure;
    if (failure) {
      this.#events.runsInPlace?.(site, failure);
      this.#runInPlace(task, failure, 0, this.#options.entry);
      return false;
    }
    const { diagnosis } = this.#options;
    const hasNext = epoch?.hasNext() === true;
    const inGap = hasNext && epoch.isAfterGap;
    if (isReason(input)) this.#events.runsInPlace?.(site, input);
    else if (inGap) this.#events.runsInPlace?.(site, whyPassedOver(site));
    else if (hasNext)
      this.#events.runsInPlace?.(site, diagnosis.ofRefusal(site, because('unforeseen'), epoch.peek(), input));
    else this.#events.runsInPlace?.(site, diagnosis.ofSurprise(site));
    if (epoch === undefined) return false;
    if (inGap && throttle.admitGapCall(id)) return false;
    throttle.policy.record(id, 0, hasNext ? MISPREDICTION_MS : 0, 0);
    runAhead.endEpoch();
    throttle.cutLosses(id, runAhead.pool!);
    return false;
  }

  #await(
    call: number,
    site: ActualCall,
    input: CallInput,
    live: LiveOutput,
  ): Completion | Reason | Promise<Resumption> {
    const { throttle } = this.#runAhead;
    const pool = this.#runAhead.pool!;
    const { board } = pool;
    const { slots } = board;
    const { id, task } = site;
    // The scout lacked something that the main program has, or could not split a call that is alone.
    if (!slots.has(call, Payload.Input)) {
      const isLone = slots.state(call) === CallState.Abandoned && board.reasonOf(call).code === 'alone';
      return because(isLone ? 'alone' : 'unforeseen');
    }
    const unstarted = withdrawIfHeld(board, call, task) ?? this.#asyncCalls.awaitWorker(call, site, input);
    if (unstarted !== undefined) return unstarted;
    if (!awaitOutcome(pool, call, task.timeoutMs, throttle.policy.workMs(id), live))
      return live.waitsForStaleReads ? because('unforeseen') : this.#timeOut(call, site);
    if (awaitsTurn(board, call, task)) {
      if (!spansMatch(board, call, input)) return because('unforeseen');
      if (grantTurn(board, call)) return this.#await(call, site, input, live);
    }
    const isAbandoned = slots.state(call) === CallState.Abandoned;
    if (task.isAsync && !isAbandoned && slots.has(call, Payload.EarlyOutput))
      return this.#asyncCalls.suspend(call, site, input);
    // Compared last, so that a task which has changed shared input is caught too.
    const isForeseen = (isAbandoned && !hasActed(board, call)) || spansMatch(board, call, input);
    const ending = isForeseen
      ? commit(board, call, site, input, this.#program, live.printed)
      : because('unforeseen');
    return ending;
  }

  #timeOut(call: number, { task }: ActualCall): Completion | Reason {
    const { failure, board } = this.#runAhead.pool!;
    if (failure) return failure;
    board.cancel(call);
    const error = new Error(
      `The task ${task.name} (${task.place}) ran for longer than ${task.timeoutMs} ms.`,
    );
    return { value: Object.assign(error, { name: 'TimeoutError', code: 'ETIMEDOUT' }), threw: true };
  }

  #release(
    epoch: Predictions,
    call: number,
    site: ActualCall,
    ending: Completion | Reason,
    time: number,
    input?: CallInput,
  ): void {
    const runAhead = this.#runAhead;
    const { board } = runAhead.pool!;
    const { slots } = board;
    const code = isReason(ending) ? ending.code : undefined;
    this.#repeat = isReason(ending) && hasActed(board, call) ? conditionsOf(board, call) : undefined;
    // A worker knows best whether a call that it has abandoned speaks for the next.
    if (this.#repeat && code !== 'unforeseen' && slots.state(call) !== CallState.Abandoned)
      board.turns.bar(site.id);
    if (isReason(ending)) {
      const events = this.#events;
      const cause = events.runsInPlace
        ? this.#options.diagnosis.ofRefusal(site, ending, call, input)
        : ending;
      events.refused?.(call, cause);
      events.runsInPlace?.(site, cause);
    } else this.#events.retired?.(call, site, ending);
    epoch.release(call, time, isReason(ending));
    const needsNewEpoch = this.#learnOfState(call, site, ending) || isMisprediction(code);
    if (!needsNewEpoch || epoch !== runAhead.epoch) return;
    runAhead.throttle.policy.spend(MISPREDICTION_MS);
    runAhead.endEpoch();
  }

  /** Gives true if the workers can do better once they are told of the program's state again. */
  #learnOfState(call: number, { id, task }: ActualCall, ending: Completion | Reason): boolean {
    const { turns, slots } = this.#runAhead.pool!.board;
    const program = this.#program;
    if (!isReason(ending)) {
      const mayRunInPlace = this.#options.inlines && !this.#insists[id] && !task.unordered;
      const stakeMs = this.#runAhead.throttle.policy.stakeMs(id, slots.tookMs(call));
      if (mayRunInPlace && program.packages.costsMoreThan(id, stakeMs)) turns.noteDifference(id, call);
      else turns.noteAgreement(id);
      return false;
    }
    if (!isAboutState(ending)) return false;
    if ((ending.code === 'unconfirmed' && program.packages.noteTried(task)) || program.hasNewSettings)
      return true;
    turns.noteDifference(id, call);
    return false;
  }

  /** The body is about to run, after its worker has made `writes` writes to the standard streams. */
  #runInPlace(task: TaskInfo, reason: Reason, writes: number, entry: Function): void {
    const hasFailed = this.#runAhead.pool!.failure !== undefined;
    const repeat = this.#repeat;
    this.#repeat = undefined;
    if (repeat) admitRepeat(task, reason, repeat);
    this.#reruns.warnIfLost(task, reason, hasFailed, entry);
    this.#reruns.begin(task, writes, entry);
    this.#options.onFilter();
    if (hasFailed) this.#runAhead.disable();
  }

  #deliver(ending: Completion | Reason, entry: Function): boolean {
    if (isReason(ending)) return false;
    if (ending.threw) throw completeStack(ending.value, entry);
    this.#program.result = ending.value;
    return true;
  }
}
