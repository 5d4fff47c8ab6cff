// Runs the members of a frame one after another. If any does more than return a value, print, use files or change
// its inputs, the whole frame is abandoned, and the main program makes its calls.
import { serialize } from 'node:v8';
import { abandon, takeAbandonment } from '../effects/io/abandon.js';
import { beginTask, leftWorkBehind, noteContext } from '../effects/io/guards.js';
import { takeOutput, type Output } from '../effects/io/output.js';
import { isDescriptorWrite } from '../effects/io/transcript.js';
import { refuseNodeObjects } from '../effects/node-objects.js';
import type { TaskInfo } from '../manifest.js';
import { dependsOnState } from '../shared/members.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { CallState, Payload } from '../shared/slots.js';
import { because } from '../shared/reasons.js';
import { bytesOf } from '../shared/span-plan.js';
import { captureState } from '../values/codec/capture.js';
import { MemberReader, ResultReader, ResultWriter, type WrittenArray } from '../values/codec/frame.js';
import { mixedArray } from '../values/codec/graph-reader.js';
import { NONE, sameList, type State } from '../values/codec/state.js';
import { build, flatten, Node, sameTokens, spanOfView } from '../values/codec/tree.js';
import type { Prepared, WorkerApi } from './api.js';
import { watchForReturningKeys } from './collections.js';
import { MemberState } from './member-state.js';
import { isCut } from '../values/stores/cut.js';

const DOES_MORE = because('frameFailed');
/** An async member that goes on for longer is waiting for the event loop. */
const MOST_ROUNDS = 64;

function refuseLeftovers(): void {
  if (leftWorkBehind()) abandon(DOES_MORE);
  beginTask();
}

class FrameRun {
  /** The time that went on the objects among the inputs and on checks, which the calls would not have taken in place. */
  codecMs = 0;
  /** Only if some member depends on state. */
  state: MemberState | undefined;
  readonly #api: WorkerApi;
  readonly #tasks: readonly TaskInfo[];
  /** A record of a member holds no changes. */
  readonly #isKept: boolean;
  readonly #members: MemberReader;
  /** The results that need not be made again. */
  readonly #known: ResultReader | undefined;
  readonly #outcome: ResultWriter;
  readonly #results = mixedArray();
  readonly #called: boolean[] = [];
  /** These describe the present member. Without objects, its tokens are its inputs. */
  #tokens!: unknown[];
  #inputs!: unknown[];
  #objects: readonly object[] = NONE;
  /** What its objects were like, if its task is expected to change them. */
  #watched: readonly State[] | undefined;
  #hasPutKeyBack: (() => boolean) | undefined;

  constructor({ slots, setup }: Board, api: WorkerApi, call: number) {
    this.#api = api;
    this.#tasks = setup.manifest.tasks;
    this.#isKept = setup.keepsOutcomes === true;
    this.#members = new MemberReader(slots.read(call, Payload.Input));
    this.#outcome = new ResultWriter(api);
    if (slots.has(call, Payload.Known)) this.#known = new ResultReader(slots.read(call, Payload.Known), api);
  }

  /** Goes on until all members have run, or an async one has begun. Then it gives that one's promise. */
  proceed(): Promise<unknown> | undefined {
    const members = this.#members;
    while (this.#results.length < members.count) {
      this.#inputs = this.#tokens = members.next(this.#results);
      this.#objects = NONE;
      this.#watched = undefined;
      if (members.hasObjects) this.#buildInputs();
      if (this.#known && this.#takeKnown(this.#known)) continue;
      if (this.state && dependsOnState(this.#tasks[members.task])) {
        this.#runWithState(this.state);
        continue;
      }
      this.#called[members.task] = true;
      const prepared = this.#api.tasks[members.task](this.#inputs);
      if (prepared.assigned) abandon(DOES_MORE);
      if (this.#tasks[members.task].isAsync) return this.#beginAsync(prepared);
      const result = prepared.run();
      this.#finishMember(result, 0, takeOutput());
    }
    return undefined;
  }

  /** The same from an async member on. Each must settle without the event loop, in a round that the program repeats. */
  async proceedFrom(first: Promise<unknown>): Promise<void> {
    for (let promise: Promise<unknown> | undefined = first; promise; promise = this.proceed()) {
      const output = takeOutput();
      let end: { value: unknown } | false | undefined;
      promise.then(
        (value) => (end = { value }),
        () => (end = false),
      );
      let rounds = -1;
      for (; end === undefined && rounds < MOST_ROUNDS; rounds++) await Promise.resolve();
      if (!end || takeOutput() || (output && rounds > 0)) abandon(DOES_MORE);
      refuseLeftovers();
      this.#finishMember(end.value, rounds, output);
    }
  }

  written(): Uint8Array {
    const outcome = this.#outcome.written();
    const metNoPatch = this.#api.packages.metNoPatch(this.#tasks.filter((_, id) => this.#called[id]));
    return metNoPatch && !this.#api.betrays?.(outcome) ? outcome : abandon(DOES_MORE);
  }

  #runWithState(state: MemberState): void {
    const start = now();
    const { task } = this.#members;
    const result = state.run(task, this.#inputs);
    const output = takeOutput();
    const hasChanged = this.#objects.length > 0 && (this.#hasPutKeyBack?.() || !this.#areInputsIntact());
    if (hasChanged || output?.actions.some(isDescriptorWrite)) abandon(DOES_MORE);
    const checkNew = this.#tasks[task].seesContext ? refuseNodeObjects : undefined;
    this.#outcome.addChecked(result, this.#objects, output && serialize(output), state.conditions, checkNew);
    this.#results.push(result);
    this.codecMs += now() - start - state.tookMs;
  }

  #beginAsync(prepared: Prepared): Promise<unknown> {
    refuseLeftovers();
    const promise = prepared.run() as Promise<unknown>;
    // Before the next round the program could change what the member reads.
    if (this.#objects.length > 0 || this.#tasks[this.#members.task].readsVariables) refuseLeftovers();
    return promise;
  }

  #buildInputs(): void {
    const start = now();
    const objects: object[] = [];
    this.#inputs = build(this.#tokens, objects, this.#api);
    this.#objects = this.#api.memberInputs = objects;
    const task = this.#tasks[this.#members.task];
    if (task.wholeBuffers && objects.some((object) => ArrayBuffer.isView(object))) abandon(DOES_MORE);
    this.#hasPutKeyBack = watchForReturningKeys(task, objects);
    // A log is checked only after a member's other changes have been made.
    if (task.writes.length > 0 && !this.#isKept && !isCut(task, this.#inputs))
      this.#watched = objects.map((object) => captureState(object, this.#api));
    this.codecMs += now() - start;
  }

  #takeKnown(known: ResultReader): boolean {
    const result = known.next(this.#objects);
    if (known.wasSkipped) return false;
    this.#outcome.add(result, this.#objects, known.rounds, known.output);
    this.#results.push(result);
    return true;
  }

  #finishMember(result: unknown, rounds: number, output: Output | undefined): void {
    const objects = this.#objects;
    const start = objects.length > 0 ? now() : 0;
    if (objects.length > 0 && this.#hasPutKeyBack?.()) abandon(DOES_MORE);
    if (output?.actions.some(isDescriptorWrite)) abandon(DOES_MORE);
    // Whether its output can be printed is found out only after its changes have been made.
    if (this.#watched && !output)
      this.#outcome.addChanges(result, objects, this.#watched, this.#writtenArrays());
    else if (objects.length > 0 && !this.#areInputsIntact()) abandon(DOES_MORE);
    else this.#outcome.add(result, objects, rounds, output && serialize(output));
    this.#results.push(result);
    if (objects.length > 0) this.codecMs += now() - start;
  }

  #writtenArrays(): WrittenArray[] {
    const arrays: WrittenArray[] = [];
    const objects = this.#objects;
    // Both lists have them in the same order.
    let index = -1;
    for (const token of this.#tokens) {
      if (!(token instanceof Node) || token.contents === undefined) continue;
      while (!ArrayBuffer.isView(objects[++index]));
      const contents = bytesOf(spanOfView(objects[index]));
      if (contents.length !== token.contents.length) abandon(DOES_MORE);
      if (Buffer.compare(contents, token.contents) !== 0) arrays.push({ index, contents });
    }
    return arrays;
  }

  #areInputsIntact(): boolean {
    const after = flatten(this.#inputs, this.#api);
    return (
      after !== undefined && sameTokens(after.tokens, this.#tokens) && sameList(after.objects, this.#objects)
    );
  }
}

export function runFrame(board: Board, api: WorkerApi, call: number): CallState | Promise<CallState> {
  const { slots } = board;
  const started = now();
  const run = new FrameRun(board, api, call);
  const end = (isWhole: boolean): CallState => {
    slots.setTimes(call, started + run.codecMs, now());
    api.memberInputs = NONE;
    // A member that has thrown will throw again in place, with its own stack.
    if (!isWhole) api.packages.undoPatches();
    if (!isWhole) run.state?.discard();
    const leftWork = leftWorkBehind();
    takeOutput();
    if (takeAbandonment() === undefined && isWhole && !leftWork) return CallState.Returned;
    board.explain(call, DOES_MORE);
    return CallState.Abandoned;
  };
  const store = (): boolean => {
    slots.put(call, Payload.Outcome, run.written());
    run.state?.store();
    return true;
  };
  slots.setTimes(call, started, 0);
  noteContext(false);
  api.packages.cleanUp();
  try {
    // Every frame with such a member has a context.
    if (slots.has(call, Payload.Context)) run.state = new MemberState(board, api, call);
    beginTask();
    const promise = run.proceed();
    if (promise === undefined) return end(store());
    return run
      .proceedFrom(promise)
      .then(store)
      .catch(() => false)
      .then(end);
  } catch {
    return end(false);
  }
}
