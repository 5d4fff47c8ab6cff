import { because, type Reason } from '../shared/reasons.js';
import { Field, Payload } from '../shared/slots.js';
import { decodeInput } from '../values/codec/index.js';
import { findDifference } from '../values/paths.js';
import type { RunEvents } from './events.js';
import type { ActualCall, CallInput, ProgramState } from './program.js';
import type { RunAhead } from './run-ahead.js';

/** Decoding costs as much as the input is large, and the answer seldom changes. */
const MOST_COMPARISONS = 8;
const LARGEST_COMPARED = 1 << 20;

/**
 * Finds the first cause of a call that runs in place. After a task's calls have failed, later ones are not even tried,
 * and their cause is that of the failures. Only what is reported depends on this.
 */
export class Diagnosis implements RunEvents {
  readonly #program: ProgramState;
  readonly #runAhead: () => RunAhead;
  /** By task: why its calls have failed since one last retired. */
  readonly #failures: (Reason | undefined)[] = [];
  /** The same for the latest failure of these kinds, however long ago. */
  readonly #ofState: (Reason | undefined)[] = [];
  readonly #ofTurn: (Reason | undefined)[] = [];
  readonly #mispredictions: { count: number; reason: Reason }[] = [];
  #gaveUp: Reason | undefined;

  constructor(program: ProgramState, runAhead: () => RunAhead) {
    this.#program = program;
    this.#runAhead = runAhead;
  }

  retired(_: number, { id }: ActualCall): void {
    this.#failures[id] = this.#ofState[id] = undefined;
  }

  memberTaken({ id }: ActualCall, _: unknown, hasRetired: boolean): void {
    if (hasRetired) this.#failures[id] = undefined;
  }

  runsInPlace({ id }: ActualCall, reason: Reason): void {
    const { code } = reason;
    if (code === 'alone' || code === 'small' || code === 'smallLinks' || code === 'split') return;
    if (code === 'tooShort' || code === 'ownShare') return;
    if (code === 'frameFailed' || code === 'outrun' || reason.isInherited) return;
    const inherited: Reason = { ...reason, isInherited: true };
    this.#failures[id] = inherited;
    if (
      code === 'needsTurn' ||
      code === 'cannotReplay' ||
      code === 'needsNamedFile' ||
      code === 'otherCodeRuns'
    )
      this.#ofTurn[id] = inherited;
    else if (code === 'changesState' || code === 'otherLocal') this.#ofState[id] = inherited;
    // Once a call has changed a package in place, workers differ for that very reason.
    else if (code === 'otherState') this.#ofState[id] ??= inherited;
  }

  gaveUp(reason: Reason): void {
    this.#gaveUp = reason;
  }

  /** The outcome of `call` cannot be used, or with `unforeseen` it may be the call that was expected instead. */
  ofRefusal(
    site: ActualCall,
    reason: Reason,
    call: number | undefined,
    input: CallInput | undefined,
  ): Reason {
    const { id } = site;
    if (reason.code === 'keepsDiffering' || reason.code === 'otherState') return this.#ofState[id] ?? reason;
    if (reason.code === 'keepsNeedingTurn') return this.#ofTurn[id] ?? reason;
    if (reason.code !== 'unforeseen' || call === undefined || input === undefined) return reason;
    const known = (this.#mispredictions[id] ??= { count: 0, reason });
    if (known.count++ < MOST_COMPARISONS) {
      const path = this.#differingInput(site, call, input);
      known.reason = path === undefined ? reason : because('unforeseen', ` (${path})`);
    }
    return known.reason;
  }

  /** No call at all was expected. */
  ofSurprise({ id, task }: ActualCall): Reason {
    const runAhead = this.#runAhead();
    const { throttle, epoch, pool } = runAhead;
    if (!runAhead.hasWorkers) return this.#gaveUp ?? pool?.failure ?? because('noneWanted');
    if (task.mainOnly !== undefined) return because('needsMain', task.mainOnly);
    if (runAhead.tables.putsOff(throttle.point)) return because('copyPutOff');
    if (!runAhead.canStartEpoch) return because('behindAsync');
    if (epoch?.hasStalled) return because('outrun');
    if (epoch) return because(pool!.board.scout.brokeOff.get() === epoch.id ? 'unseen' : 'alone');
    const backOff = throttle.whyBackingOff;
    return backOff === undefined ? because('alone') : (this.#failures[id] ?? because(backOff));
  }

  #differingInput({ id, task }: ActualCall, call: number, input: CallInput): string | undefined {
    const { slots } = this.#runAhead().pool!.board;
    if (slots.get(call, Field.Task) !== id || slots.get(call, Field.Members) > 0) return undefined;
    if (!slots.has(call, Payload.Input) || input.bytes.length > LARGEST_COMPARED) return undefined;
    if (input.context && !slots.equals(call, Payload.Context, input.context))
      return 'the environment, the working directory or a setting';
    const decode = (bytes: Uint8Array): unknown[] =>
      decodeInput(bytes, this.#program, { memoryFor: (_, length) => new Uint8Array(length) }).roots;
    try {
      const [values, expected] = [input.bytes, slots.read(call, Payload.Input)].map(decode);
      const path = findDifference({ values, names: task.inputNames }, expected, this.#program);
      return path ?? (input.spans.length > 0 ? 'the contents of a typed array' : undefined);
    } catch {
      // Blocks, tables and functions are decoded only by workers.
      return undefined;
    }
  }
}
