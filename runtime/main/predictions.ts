import { now } from '../shared/clock.js';
import { Phase } from '../shared/sharing.js';
import { Field, Payload, CallState, WINDOW } from '../shared/slots.js';
import { LEAD_PATIENCE_MS, REORDER_DISTANCE } from '../shared/policy/index.js';
import { UnrunMembers, type Members } from './frame.js';
import { hasSameBlock } from './graph-blocks.js';
import type { Pool } from './pool.js';
import { slotHolds, type CallInput } from './program.js';
import { ScoutWait } from './scout-wait.js';
import { mayHaveActed } from './turn.js';

/** How far the main program has got among the calls of one body, while it is inside one of them. */
interface Level {
  readonly parent: number;
  next: number;
  readonly passedOver: number[];
}

/** The calls that the scout has issued in one epoch, as the main program works through them. */
export class Predictions extends ScoutWait {
  readonly id: number;
  readonly #pool: Pool;
  /** By task: whether its calls may have outside effects ahead of their turn. */
  readonly #actsAhead: readonly boolean[];
  readonly #hasUnordered: boolean;
  #next: number;
  /** Calls before `#next` that the main program has not made, but still may. */
  #passedOver: number[] = [];
  /** The number, plus 1, of the split call whose body it is running, or 0. Only that body's calls can be found. */
  #parent = 0;
  readonly #outer: Level[] = [];
  readonly #splits: boolean;
  /** Calls that it has made, and whose slots it still needs. */
  readonly #held = new Set<number>();
  /** Once it is closed: the calls that may have had outside effects, and that the main program has not made. */
  #owed: number[] | undefined;
  /** How many calls in a row it has not predicted. */
  #misses = 0;
  /** How many calls the main program has made. */
  taken = 0;
  /** The members that come before `#next`. */
  frame: Members | undefined;
  /** How many members of the frame at `#next` have run in place before it was issued. */
  overtaken = 0;
  /** Open frames whose chains are awaiting, the latest last. */
  #parked: Members[] = [];
  #frameTries = 0;

  constructor(
    pool: Pool,
    id: number,
    handOverMs: number,
    loopPatience: () => number,
    actsAhead: readonly boolean[],
  ) {
    super(pool, handOverMs, loopPatience);
    this.#pool = pool;
    this.#actsAhead = actsAhead;
    this.#hasUnordered = pool.board.setup.manifest.tasks.some(({ unordered }) => unordered);
    this.#splits = pool.board.setup.manifest.tasks.some(({ splitting }) => splitting);
    this.id = id;
    this.#next = pool.board.scout.firstCall.get();
  }

  get holdsCalls(): boolean {
    return this.#held.size > 0;
  }

  get isClosed(): boolean {
    return this.#owed !== undefined;
  }

  /**
   * Lets no more `@unordered` calls start. Gives false while the main program may still make one that has started, since
   * another epoch would repeat its outside effects.
   */
  close(): boolean {
    const { board } = this.#pool;
    if (!this.#hasUnordered) return true;
    if (this.#owed === undefined) {
      board.turns.close(this.id);
      board.program.drained.set(this.id);
      const ahead = Array.from({ length: board.scout.issued.get() - this.#next }, (_, i) => this.#next + i);
      this.#owed = [...this.#passedOver, ...ahead];
    }
    const isOpen = (call: number): boolean => call >= this.#next || this.#passedOver.includes(call);
    const mayAct = (call: number): boolean => this.#actsAhead[board.slots.get(call, Field.Task)];
    this.#owed = this.#owed.filter((call) => isOpen(call) && mayAct(call) && mayHaveActed(board, call));
    return this.#owed.length === 0 || this.#misses > REORDER_DISTANCE;
  }

  /** The next slot, once its inputs are known. It is `undefined` if the scout has seen no further, or a frame is open. */
  peek(): number | undefined {
    if (this.frame !== undefined) return undefined;
    const { board } = this.#pool;
    if (!this.#awaitNext()) return undefined;
    const call = this.#next;
    const state = board.slots.state(call);
    if (state !== CallState.Waiting) return state === CallState.Void ? undefined : call;
    return this.awaitInputs(call, this.holdsCalls) && board.slots.state(call) !== CallState.Void
      ? call
      : undefined;
  }

  /** The next slot, if it has been issued without its inputs. */
  get unready(): number | undefined {
    if (this.frame !== undefined || !this.#hasIssuedNext()) return undefined;
    const state = this.#pool.board.slots.state(this.#next);
    return state === CallState.Waiting || state === CallState.Void ? this.#next : undefined;
  }

  /** The main program has made the calls before this one, without a look at what was predicted. */
  skipTo(call: number): void {
    this.#next = Math.max(this.#next, Math.min(call, this.#pool.board.scout.issued.get()));
    this.release(-1, now(), true);
  }

  /** Whether the scout has issued the inner calls of `call`, and the main program must run its body. */
  isSplit(call: number): boolean {
    return this.#splits && this.#pool.board.scout.splits[call % WINDOW] === call + 1;
  }

  /** Whether the next call is of `task`, and has been split before it started. Its inputs need no comparing. */
  isNextSplit(task: number): boolean {
    const call = this.#passedOver.length === 0 ? this.peek() : undefined;
    if (call === undefined || !this.isSplit(call) || this.isAfterGap) return false;
    const { slots } = this.#pool.board;
    return slots.get(call, Field.Task) === task && !slots.has(call, Payload.Input);
  }

  /** Turns to the inner calls of a split call that has been taken, and not yet released. */
  descend(call: number): void {
    this.#outer.push({ parent: this.#parent, next: this.#next, passedOver: this.#passedOver });
    [this.#parent, this.#next, this.#passedOver] = [call + 1, call + 1, []];
  }

  /** Its body has ended, so the inner calls that are left will not be made. */
  ascend(): void {
    ({ parent: this.#parent, next: this.#next, passedOver: this.#passedOver } = this.#outer.pop()!);
    this.frame = undefined;
    this.overtaken = 0;
    this.hasStalled = this.isOutrun = false;
    this.#publish(true);
  }

  get isInSplit(): boolean {
    return this.#parent > 0;
  }

  hasNext(): boolean {
    if (this.#passedOver.length > 0 && this.#isAnyOrder()) return true;
    return this.#parked.length > 0 || this.peek() !== undefined || this.frame !== undefined;
  }

  /** Whether calls that the scout passed over may come before the next, of which there must be one. */
  get isAfterGap(): boolean {
    if (this.#parked.some(({ isAfterGap }) => isAfterGap)) return true;
    return this.frame?.isAfterGap ?? this.#pool.board.slots.get(this.#next, Field.AfterGap) === 1;
  }

  nextFrame(): number | undefined {
    const call = this.peek();
    return call !== undefined && this.#pool.board.slots.get(call, Field.Members) > 0 ? call : undefined;
  }

  /** The oldest frame nearby of which `opens` holds. */
  findFrame(opens: (call: number) => boolean): number | undefined {
    const { board } = this.#pool;
    const { slots } = board;
    const fits = (call: number): boolean => {
      const state = slots.state(call);
      const hasInputs = state !== CallState.Waiting && state !== CallState.Void;
      return hasInputs && this.#isOwn(call) && slots.get(call, Field.Members) > 0 && opens(call);
    };
    const passedOver = this.#passedOver.find(fits);
    if (passedOver !== undefined) return passedOver;
    const end = Math.min(board.scout.issued.get(), this.#next + REORDER_DISTANCE);
    for (let call = this.#next; call < end; call++) if (fits(call)) return call;
    return undefined;
  }

  /** Puts the open frame aside, while another chain makes calls. Gives those that were put aside before it. */
  parkFrame(): readonly Members[] {
    const others = this.#parked;
    if (this.frame) this.#parked = [...others.slice(-REORDER_DISTANCE), this.frame];
    this.frame = undefined;
    return others;
  }

  resumeFrame(members: Members): void {
    this.#parked = this.#parked.filter((other) => other !== members);
    this.frame = members;
  }

  /** The frame at `call` is over, and its calls are in `members`. */
  openFrame(call: number, members: Members): void {
    this.#frameTries = this.#pool.board.slots.get(call, Field.OpenTries);
    this.frame = members.left > 0 ? members : undefined;
    this.take(call);
    this.taken += members.left;
    this.release(call, now(), false);
  }

  /** For how long a worker has been running the frame whose members have begun to run in place, or 0. */
  get overtakenMs(): number {
    const { board } = this.#pool;
    if (this.overtaken === 0 || board.scout.issued.get() <= this.#next) return 0;
    const started = board.slots.started(this.#next);
    return started > 0 && board.slots.state(this.#next) === CallState.Running ? now() - started : 0;
  }

  closeFrame({ needsSlot }: Members): void {
    this.frame = undefined;
    if (needsSlot) this.#publish(false);
  }

  /** Waits for the next call, but gives true as soon as the scout is seen to be in a long loop before it. */
  findsScoutLooping(): boolean {
    if (this.frame !== undefined || this.#hasIssuedNext()) return false;
    return !this.awaitIssue(this.#next, true) && this.isLooping() && !this.hasEnded() && !this.hasStalled;
  }

  /** The predicted call of `task` with this input, if there is one nearby. */
  find(task: number, input: CallInput | undefined, passesFrames = false): number | undefined {
    const passedOver = this.#passedOver;
    for (let i = 0; i < passedOver.length; i++)
      if (this.#matches(passedOver[i], task, input)) return passedOver[i];
    const next = this.peek();
    if (next !== undefined && this.#matches(next, task, input)) return next;
    if (next !== undefined && this.#isAnyOrder()) return this.#findLater(next, task, input);
    const { board } = this.#pool;
    const end = Math.min(board.scout.issued.get(), this.#next + REORDER_DISTANCE);
    // The call may well be in a frame, so none is passed over before that has been ruled out.
    for (let call = this.#next; input && this.frame === undefined && call < end; call++) {
      if (!this.#isOwn(call)) continue;
      if (board.slots.get(call, Field.Members) > 0 && !passesFrames) break;
      if (call > this.#next && board.slots.has(call, Payload.Input) && this.#matches(call, task, input))
        return call;
    }
    this.#misses++;
    return undefined;
  }

  /** The main program is making `call`. */
  take(call: number): void {
    this.taken++;
    this.#misses = 0;
    if (this.#hasUnordered) this.#pool.board.turns.noteReached(call);
    if (call >= this.#next) this.overtaken = 0;
    if (call === this.#next && this.#passedOver.length === 0) {
      this.#next++;
      return;
    }
    if (call < this.#next) this.#passedOver = this.#passedOver.filter((other) => other !== call);
    for (; this.#next <= call; this.#next++)
      if (this.#next < call && this.#isOwn(this.#next)) this.#passedOver.push(this.#next);
    if (this.#isAnyOrder()) return;
    while (this.#passedOver.length > 0 && this.#passedOver[0] < call - REORDER_DISTANCE)
      this.#passedOver.shift();
  }

  /** Keeps the slot of an async call while the main program goes on. */
  hold(call: number): void {
    this.#held.add(call);
  }

  /** The main program has done with `call`. `urgent` tells the scout at once. */
  release(call: number, time: number, urgent: boolean): void {
    if (this.#held.size > 0) this.#held.delete(call);
    this.noteMet(time);
    this.#publish(urgent);
  }

  /** The scout reads the real disk, so the main program must not repeat a write before the scout has. */
  letScoutLead(): void {
    if (this.#pool.board.sharing.phase.load() === Phase.Solo) return;
    const leads = (): boolean => this.#hasIssuedNext() || this.scoutIsIdle();
    this.#pool.waitUntil(leads, LEAD_PATIENCE_MS, this.#next);
  }

  /** An error has left the `try` with this bit. Gives false if the scout may still be inside it. */
  leaveTry(bit: number): boolean {
    const { board } = this.#pool;
    if (this.overtaken > 0) return false;
    this.frame ??= this.#parked.pop();
    if (this.frame !== undefined && (this.#frameTries & bit) === 0) return true;
    this.frame = undefined;
    const ended = this.hasEnded();
    const first = this.#next;
    for (
      ;
      this.#next < board.scout.issued.get() || (this.#next === first && this.awaitIssue(first));
      this.#next++
    ) {
      if (!this.#isOwn(this.#next) || (board.slots.get(this.#next, Field.OpenTries) & bit) !== 0) continue;
      this.#publish(true);
      return true;
    }
    return ended && this.overtaken === 0 && (this.#passedOver.length > 0 || this.isInSplit);
  }

  /** Whether a call that was passed over is all that is left. */
  get hasStragglers(): boolean {
    return this.#passedOver.length > 0;
  }

  /** Squashes every call that has not been taken. */
  cancel(): void {
    this.#pool.board.program.cancelled.set(this.id);
    this.#pool.board.futexes.scout.wake();
  }

  #isAnyOrder(): boolean {
    return this.#pool.board.scout.anyOrder.load() === this.id;
  }

  /** The call may be anywhere in the window, or among those that the latest result is about to bring. */
  #findLater(next: number, task: number, input: CallInput | undefined): number | undefined {
    const { scout, slots } = this.#pool.board;
    for (let call = next + 1; input && (scout.issued.get() > call || this.awaitIssue(call)); call++) {
      if (!this.#isOwn(call)) continue;
      if (slots.state(call) === CallState.Waiting)
        this.#pool.waitUntil(() => slots.state(call) !== CallState.Waiting, LEAD_PATIENCE_MS, call);
      if (slots.has(call, Payload.Input) && this.#matches(call, task, input)) return call;
    }
    this.#misses++;
    return undefined;
  }

  #isOwn(call: number): boolean {
    return !this.#splits || this.#pool.board.scout.parents[call % WINDOW] === this.#parent;
  }

  /** The first call of that body from `call` on, or the next that will be issued. */
  #seek(call: number, parent: number, issued: number): number {
    const { parents } = this.#pool.board.scout;
    while (call < issued && parents[call % WINDOW] !== parent) call++;
    return call;
  }

  #hasIssuedNext(): boolean {
    const issued = this.#pool.board.scout.issued.get();
    if (this.#splits) this.#next = this.#seek(this.#next, this.#parent, issued);
    return issued > this.#next;
  }

  #awaitNext(): boolean {
    while (!this.#hasIssuedNext()) if (!this.awaitIssue(this.#next)) return false;
    return true;
  }

  #matches(call: number, task: number, input: CallInput | undefined): boolean {
    const { slots } = this.#pool.board;
    if (slots.get(call, Field.Task) !== task || slots.get(call, Field.Members) > 0) return false;
    const state = slots.state(call);
    if (state === CallState.Waiting || state === CallState.Void) return false;
    // The scout, too, found that the inputs cannot travel.
    if (!slots.has(call, Payload.Input)) return true;
    return input !== undefined && slotHolds(slots, call, input) && hasSameBlock(slots, call, input);
  }

  #publish(urgent: boolean): void {
    const { board } = this.#pool;
    let retired = this.#passedOver.length > 0 ? this.#passedOver[0] : this.#next;
    for (let i = 0; i < this.#outer.length; i++) {
      const level = this.#outer[i];
      level.next = this.#seek(level.next, level.parent, board.scout.issued.get());
      retired = Math.min(retired, level.passedOver[0] ?? level.next);
    }
    if (this.#held.size > 0) retired = Math.min(retired, ...this.#held);
    if (this.frame?.needsSlot) retired = Math.min(retired, this.frame.call);
    for (const { needsSlot, call } of this.#parked) if (needsSlot) retired = Math.min(retired, call);
    board.program.retired.set(retired);
    if (urgent || retired === board.scout.awaits.get()) board.futexes.scout.wake();
  }

  protected hasEnded(): boolean {
    const { scout } = this.#pool.board;
    return this.#parent > 0 ? scout.splitting.get() !== this.#parent : scout.ended.get() >= this.id;
  }

  protected overtake(call: number): boolean {
    const { board } = this.#pool;
    const count = board.scout.filling.get() - this.overtaken;
    // Asked second: the count is that of a later frame once this one has been issued.
    if (board.scout.splitting.get() !== this.#parent) return false;
    if (count <= 0 || board.setup.keepsOutcomes || board.scout.issued.get() > call) return false;
    this.frame = new UnrunMembers(call, this.overtaken, count);
    this.overtaken += count;
    return true;
  }
}
