// A worker that has missed the call which filled a package's table would differ from the main thread for good.
import { settingOfCall } from '../effects/packages/state.js';
import { Payload, type Slots } from '../shared/slots.js';
import { CannotTravel, decodeInput } from '../values/codec/index.js';
import type { ActualCall, ProgramState } from './program.js';

/** Each costs every worker the time of a call. */
const MOST_REPEATED = 8;
const MOST_INPUT_BYTES = 32 << 10;

/** The latest calls that have run in place for changing a package. */
export class Fillers {
  #calls: [task: number, input: Uint8Array][] = [];
  #left = MOST_REPEATED;

  note({ id, task }: ActualCall, slots: Slots, call: number): void {
    if (task.locals || slots.has(call, Payload.Blocks) || slots.plans(call).length > 0) return;
    const input = slots.read(call, Payload.Input);
    if (input.length <= MOST_INPUT_BYTES)
      this.#calls = [...this.#calls.slice(-1), [id, new Uint8Array(input)]];
  }

  /**
   * A worker's package has differed, although its call left it alone. So the workers make these as settings.
   * Gives whether they have a setting to catch up with.
   */
  repeatOnWorkers(program: ProgramState): boolean {
    for (const [task, input] of this.#calls.splice(0)) {
      if (this.#left-- <= 0) break;
      try {
        const { roots } = decodeInput(input, program, { memoryFor: () => new Uint8Array(0) });
        program.setting(settingOfCall(task), () => roots);
      } catch (error) {
        if (!(error instanceof CannotTravel)) throw error;
      }
    }
    return program.hasNewSettings;
  }
}
