import { canReplayOutput, replayOutput, type Output } from '../io/output.js';
import { countWrites } from '../io/transcript.js';
import type { TaskInfo } from '../manifest.js';
import { outcomeChangesInput, type Graph } from '../memory/codec/index.js';
import type { Board } from '../threads/board.js';
import { Payload, State } from '../threads/slots.js';
import { commit, spansMatch, UNFORESEEN, type Ending } from './commit.js';
import type { Pilot } from './pilot.js';
import type { Predictions } from './predictions.js';
import { slotHolds, type Input, type ProgramState, type Site } from './site.js';
import { awaitRest } from './waiting.js';

/** Called when the rest of an async call is over. It gives true if the call has retired, with its `result`. */
export type Resumption = () => boolean;

/** The steps that end any call, async or not. */
export interface Endings {
  timeOut(call: number, site: Site): Ending | string;
  release(flight: Predictions, call: number, site: Site, ending: Ending | string): void;
  runInPlace(task: TaskInfo, reason: string, writes: number, entry: Function): void;
  deliver(ending: Ending | string, entry: Function): boolean;
}

/** As `commit`, for the rest of an async call, since whose start the program may have changed its inputs. */
function commitLate(
  board: Board,
  call: number,
  site: Site,
  input: Graph,
  program: ProgramState,
): Ending | string {
  const { slots } = board;
  const present = program.encode(site);
  const isSame =
    typeof present === 'object' && slotHolds(slots, call, present) && spansMatch(board, call, present);
  const { alwaysAwaited, writes, assigns, name, place } = site.task;
  const changes =
    slots.state(call) !== State.Abandoned &&
    (writes.length + assigns.length > 0 ||
      site.surroundings?.setters !== undefined ||
      outcomeChangesInput(slots.read(call, Payload.Outcome)));
  const ending =
    isSame || !changes
      ? commit(board, call, site, input, program)
      : 'had its inputs changed while it was awaiting';
  if (typeof ending !== 'string' || isSame || alwaysAwaited) return ending;
  // Running the body now would show it other inputs than it had at the call.
  const problem = `The task ${name} (${place}) ${ending}, and cannot run again because its caller has changed its inputs.`;
  return { value: new Error(`${problem} Await the call at once, or pass it a copy.`), threw: true };
}

/** Retires the async calls that the program goes on beside. */
export class AsyncCalls {
  readonly #program: ProgramState;
  readonly #pilot: Pilot;
  readonly #endings: Endings;
  #last: Promise<unknown> = Promise.resolve();

  constructor(program: ProgramState, pilot: Pilot, endings: Endings) {
    this.#program = program;
    this.#pilot = pilot;
    this.#endings = endings;
  }

  /** Prints what the call printed before its first `await`. The rest retires later, in the order of the calls. */
  suspend(call: number, site: Site, input: Input): string | Promise<Resumption> {
    const endings = this.#endings;
    const flight = this.#pilot.flight!;
    const { board } = this.#pilot.pool!;
    if (!spansMatch(board, call, input)) return UNFORESEEN;
    const { output } = board.slots.readData<{ output?: Output }>(call, Payload.EarlyOutput)!;
    if (output && !canReplayOutput(output)) return 'prints through a console that the program has changed';
    if (output) replayOutput(output);
    flight.hold(call);
    const over = this.#last.then(() => awaitRest(board, call, site.task.timeoutMs));
    this.#last = over;
    const resume = (inTime: boolean): boolean => {
      const ending = inTime
        ? commitLate(board, call, site, input, this.#program)
        : endings.timeOut(call, site);
      endings.release(flight, call, site, ending);
      this.#pilot.noticeRelease(flight);
      if (typeof ending === 'string')
        endings.runInPlace(site.task, ending, output ? countWrites(output) : 0, resume);
      return endings.deliver(ending, resume);
    };
    return over.then((inTime) => resume.bind(undefined, inTime));
  }
}
