import { abandon, markAbandoned, takeReason } from '../effects/io/abandon.js';
import { channelsInUse } from '../effects/io/allow-list/channels.js';
import { nodeSettings } from '../effects/io/context.js';
import { admitUnknownAddOns, setHostChosen } from '../effects/io/native.js';
import { adoptNodeSettings } from '../effects/io/node-settings.js';
import { takeNotes } from '../effects/io/responses.js';
import {
  hadOutsideEffect,
  hasCalledUnknownAddOn,
  hasHadLastingEffect,
  needsItsTurn,
  permitOutsideEffects,
  revokePermit,
} from '../effects/io/turn.js';
import type { EffectKind } from '../effects/io/turn.js';
import { beginRunNotes, currentRunNotes } from '../effects/sandbox/past-runs.js';
import { needsWorker, vouchesForAddOns, type TaskInfo } from '../manifest.js';
import type { StateClaim } from '../effects/packages/state.js';
import { PULSE_MS, type Board } from '../shared/board.js';
import { CallState, Field, Payload, type Conditions } from '../shared/slots.js';
import { explainTurn } from '../shared/turns.js';
import { because, type Reason } from '../shared/reasons.js';
import { UnorderedFiles } from './unordered-files.js';

const sleeper = new Int32Array(new SharedArrayBuffer(4));

/** What one try of a call may do beyond memory, files and output, and what it did. */
export class CallEffects {
  /** Its own code threw after an outside effect. */
  hasFailed = false;
  readonly isPermitted: boolean;
  /** Set if it may have outside effects ahead of its turn. */
  readonly files: UnorderedFiles | undefined;
  readonly #board: Board;
  readonly #call: number;
  readonly #task: TaskInfo;
  readonly #id: number;
  /** As the main program or an earlier try has left them. */
  readonly #earlier: Conditions | undefined;
  /** The main program has stopped relying on the scout's predictions, and may issue this call again. */
  readonly #isClosed: boolean;
  #isHeld = false;
  #hasBegun = false;
  #mayRestart = false;
  #hasProgram = false;
  /** The kind of an effect that was refused, since the call might have had to repeat it. */
  #refused: EffectKind | undefined;

  constructor(board: Board, call: number, task: TaskInfo) {
    this.#board = board;
    this.#call = call;
    this.#task = task;
    this.#id = board.slots.get(call, Field.Task);
    this.#earlier = board.slots.readData<Conditions>(call, Payload.Conditions);
    const isInTurn = this.#earlier?.isInTurn === true;
    const closed = task.unordered && !isInTurn ? board.turns.closedEpoch : 0;
    this.#isClosed =
      closed > 0 && (closed >= board.scout.started.get() || call < board.scout.firstCall.get());
    this.isPermitted =
      (isInTurn || (task.unordered === true && !this.#isClosed)) && !board.turns.isBarred(this.#id);
    // Waiting would use up a `@timeout`.
    if (this.isPermitted && !isInTurn && task.timeoutMs === undefined)
      this.files = new UnorderedFiles(() => this.#awaitProgram());
  }

  /** Abandons a call that would most likely only find that it needs its turn. */
  checkTurn(): void {
    if (this.#isClosed && !needsWorker(this.#task)) abandon('comes after a call that could not be foreseen');
    this.#isHeld = !this.isPermitted && this.#board.turns.isHeld(this.#id, this.#call);
    if (this.#isHeld) abandon(because('keepsNeedingTurn'));
  }

  begin(sharesMemory: boolean): void {
    this.#hasBegun = true;
    setHostChosen(this.#task.requires !== undefined);
    admitUnknownAddOns(vouchesForAddOns(this.#task));
    // An async call starts again in place if its caller changes its inputs, which would repeat its effects.
    const task = this.#task;
    this.#mayRestart = sharesMemory && task.isAsync && task.awaited === undefined && !needsWorker(task);
    const isInTurn = this.#earlier?.isInTurn === true;
    permitOutsideEffects(
      this.isPermitted && (!this.#mayRestart || isInTurn),
      isInTurn ? undefined : (kind, hasBegun) => this.#admits(kind, hasBegun),
    );
    beginRunNotes(task.unordered === true);
    const settings = this.#task.seesContext ? nodeSettings() : undefined;
    if (settings?.isObserved) abandon("may use what the program watches through Node's diagnostics channels");
    if (settings) adoptNodeSettings(settings);
  }

  /** Ahead of its turn, a call has no effect that a run in place would repeat. */
  #admits(kind: EffectKind, hasBegun: boolean): boolean {
    if (kind === 'computation') return true;
    const task = this.#task;
    const cannotReplay = kind === 'lasting' && !needsWorker(task) && task.requires === undefined;
    if (cannotReplay || (kind !== 'request' && task.mayNeedMain)) {
      this.#refused = kind;
      return false;
    }
    const { files } = this;
    if (files === undefined) return true;
    // A program's own reads are learnt only afterwards, so there is nothing to wait with.
    if (kind === 'program') return (this.#hasProgram ||= hasBegun || !files.hasReadEarly);
    files.hasActed = true;
    return hasBegun || !files.hasReadEarly;
  }

  /** Gives the reason if the call must be abandoned. `flaw` is why its outcome could not be stored, and `threw` is for its own errors. */
  end(flaw: Reason | undefined, threw: boolean, state: StateClaim | undefined): Reason | undefined {
    const { slots, turns } = this.#board;
    const { seesContext } = this.#task;
    const settings = this.#hasBegun && seesContext ? nodeSettings() : undefined;
    if (settings && adoptNodeSettings(settings)) markAbandoned("changes one of Node's defaults");
    const hasActed = hadOutsideEffect();
    const needsTurn = this.#isHeld || (this.#hasBegun && needsItsTurn());
    const channels = seesContext ? channelsInUse() : undefined;
    const reason = takeReason() ?? flaw;
    const notes = takeNotes();
    const responses = this.#task.unordered && notes?.complete.length ? notes.complete : undefined;
    const runNotes = currentRunNotes();
    beginRunNotes(false);
    const runs = runNotes?.complete.length ? runNotes.complete : undefined;
    const hadLastingEffect = !threw && hasHadLastingEffect();
    const gap = notes?.hasGaps ? 'uses the network' : runNotes?.hasGaps ? 'starts a program' : undefined;
    const addOn = hasCalledUnknownAddOn() ? 'uses a native add-on' : undefined;
    const unnoted = threw || hadLastingEffect ? undefined : (gap ?? addOn);
    if (reason !== undefined) revokePermit();
    permitOutsideEffects(false);

    this.hasFailed = threw && hasActed;
    if (reason === undefined && !hasActed) turns.noteSuccess(this.#id);
    else if (needsTurn && !this.#isHeld) turns.noteRefusal(this.#id, this.#call);
    else if (reason !== undefined && hasActed && !this.hasFailed) turns.bar(this.#id);
    if (hasActed || needsTurn || channels || state) {
      const conditions = {
        ...this.#earlier,
        needsTurn,
        channels,
        state,
        ...(hasActed && { hadOutsideEffect: true, responses, runs, unnoted, hadLastingEffect }),
      };
      slots.putData(this.#call, Payload.Conditions, conditions satisfies Conditions);
    }
    if (this.#isHeld) return reason;
    if (needsTurn && this.#mayRestart && this.#task.unordered)
      return because(
        'otherCodeRuns',
        `${reason!.text}, while other code of the program can change its inputs`,
      );
    if (needsTurn && this.#refused && this.#task.mayNeedMain)
      return because('needsMain', `${reason!.text}, and may afterwards do what only the main thread can`);
    if (needsTurn && this.#refused) return because('cannotReplay', reason!.text);
    if (needsTurn && this.files?.hasReadEarly)
      return because(
        'needsNamedFile',
        `${reason!.text} after it has read a file that no tag names, and so waits for its turn`,
      );
    return needsTurn ? because('needsTurn', explainTurn(reason!.text, this.#task)) : reason;
  }

  /** Blocks until the program has made the call. It gives up for an earlier call that has no worker. */
  #awaitProgram(): boolean {
    const board = this.#board;
    const worker = board.slots.get(this.#call, Field.Worker);
    while (!board.turns.isReached(this.#call)) {
      const oldest = Math.max(board.program.retired.get(), board.scout.firstCall.get());
      const isSquashed = oldest > this.#call || board.program.cancelled.get() >= board.scout.started.get();
      const isStuck = board.slots.state(oldest) === CallState.Ready && board.signals.idleWorkers.get() === 0;
      if (isSquashed || isStuck || board.program.exiting.get() === 1) return false;
      Atomics.wait(sleeper, 0, 0, PULSE_MS);
      // To the main thread this is a wait like any other.
      board.workers[worker].pulse.set(board.workers[worker].pulse.get() + 1);
    }
    return true;
  }
}
