import { deserialize } from 'node:v8';
import { canReplayOutput, replayOutput } from '../effects/io/output.js';
import { Action, PREMISES, type Output } from '../effects/io/transcript.js';
import type { StateClaim } from '../effects/packages/state.js';
import type { Board } from '../shared/board.js';
import { Feed } from '../shared/feed.js';
import { Field, CallState, Payload, type Conditions } from '../shared/slots.js';
import type { Premises } from '../worker/broadcast.js';
import { spansMatch } from './commit.js';
import { fileRetirement } from './pool.js';
import type { CallInput } from './program.js';
import { mayWaitForStaleReads } from './stores/overdue.js';

const NO_FORMATTING: Pick<Output, 'methods' | 'settings'> = { methods: [], settings: '' };

/** Prints what the awaited call has printed so far, as long as all that it has seen turns out to be right. */
export class LiveOutput {
  /** How many pieces of the call's output have been printed. */
  printed = 0;
  /** The call is overdue, and only the end of the epoch is sure to stop the calls that have read stale elements. */
  waitsForStaleReads = false;
  readonly #board: Board;
  readonly #call: number;
  readonly #input: CallInput;
  readonly #hasState: (claim?: StateClaim) => boolean;
  /** How many pieces the present try has shown. The scout may send the call round again while it is awaited. */
  #shown = 0;
  #isRight: boolean | undefined;
  #isOverdue = false;
  #formatting = NO_FORMATTING;

  constructor(board: Board, call: number, input: CallInput, hasState: (claim?: StateClaim) => boolean) {
    this.#hasState = hasState;
    this.#board = board;
    this.#call = call;
    this.#input = input;
  }

  /** Whether the call is overdue, and has seen what the body would not. It may then never end. */
  get isInVain(): boolean {
    return this.#isOverdue && this.#isRight === false;
  }

  /** Compares the call's typed arrays, and has its worker asked for its files and packages. Gives whether it is asked. */
  doubt(): boolean {
    const { slots, signals, setup } = this.#board;
    const call = this.#call;
    this.waitsForStaleReads = mayWaitForStaleReads(this.#board, call, this.#input.cut);
    if (
      this.waitsForStaleReads ||
      slots.state(call) !== CallState.Running ||
      slots.readData<Conditions>(call, Payload.Conditions)?.isInTurn
    )
      return false;
    this.#isOverdue = true;
    this.#isRight ??= spansMatch(this.#board, call, this.#input);
    const asks = this.#isRight && setup.manifest.tasks[slots.get(call, Field.Task)].seesContext;
    if (asks) signals.overdue.set(call + 1);
    return asks;
  }

  poll(): void {
    const [board, call] = [this.#board, this.#call];
    const state = board.slots.state(call);
    if (this.#isRight === false || (state !== CallState.Running && state !== CallState.Suspended)) return;
    // All remote workers share the last feed.
    const worker = Math.min(board.slots.get(call, Field.Worker), board.setup.workers);
    const entries = new Feed(board.setup.feeds, worker).take(call);
    if (entries.length > 0) this.#isRight ??= spansMatch(board, call, this.#input);
    for (const { kind, bytes } of entries) {
      if (!this.#isRight) return;
      if (kind !== PREMISES)
        this.#isRight = this.#shown++ < this.printed || this.#print(kind as Action, bytes);
      else if (bytes.length > 0) this.#isRight = this.#accept(deserialize(bytes) as Premises);
      else this.#shown = 0;
    }
  }

  #accept({ methods, settings, observations, umask, state }: Premises): boolean {
    if (!this.#hasState(state)) return false;
    this.#formatting = { methods, settings };
    const folder = this.#board.folderOf(this.#call);
    const record = { complete: true, observations, umask, changes: [], entries: [], folder };
    return observations.length === 0 || fileRetirement().stillHolds({ ...record, stagedBytes: undefined });
  }

  #print(action: Action, bytes: Uint8Array): boolean {
    const piece = action <= Action.consoleError ? Buffer.from(bytes).toString() : bytes;
    const output = { ...this.#formatting, actions: [action], data: [piece] };
    if (!canReplayOutput(output)) return false;
    replayOutput(output);
    this.printed++;
    return true;
  }
}
