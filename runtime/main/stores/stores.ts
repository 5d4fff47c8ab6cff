import type { StateClaim } from '../../effects/packages/state.js';
import { dependsOnState } from '../../shared/members.js';
import { UNASSIGNED, type TaskInfo } from '../../manifest.js';
import { because, type Reason } from '../../shared/reasons.js';
import { someContainer } from '../../stores.js';
import type { Graph } from '../../values/codec/index.js';
import { cutStores, Trust, type Cut } from '../../values/stores/cut.js';
import type { ActualCall, ProgramState } from '../program.js';
import { Refusal } from './journal.js';
import { StoreReplay } from './replay.js';
import { spanOfView } from '../../values/codec/tree.js';

/** An epoch in which fewer calls retire has gained nothing from a task's stores. After so many in a row, it has none. */
const FEWEST_CALLS = 2;
const MOST_STRIKES = 3;
/** What a logged step costs the worker and the main thread together. */
const STEP_MS = 0.00005;
const NEGLIGIBLE_MS = 2;

/** What has been learnt of one task's stores. */
class History {
  /** The scout hears of a change with the next epoch, which its calls bring about by no longer matching. */
  trust = Trust.Full;
  met = false;
  retired = 0;
  strikes = 0;
}

/** Cuts the stores out of the program's calls, repeats their logs, and learns for which tasks that does not pay. */
export class Stores {
  /** That of the call whose inputs were taken last. */
  latest: Cut | undefined;
  readonly #program: ProgramState;
  readonly #histories: History[] = [];

  constructor(program: ProgramState) {
    this.#program = program;
  }

  /** By task: the trust for the epoch that starts now. */
  startEpoch(): Trust[] | undefined {
    if (this.#histories.length === 0) return undefined;
    return this.#histories.map((history) => {
      if (history.met) history.strikes = history.retired < FEWEST_CALLS ? history.strikes + 1 : 0;
      if (history.strikes >= MOST_STRIKES) history.trust = Trust.None;
      history.met = false;
      history.retired = 0;
      return history.trust;
    });
  }

  /** Gives the inputs that travel. */
  cut({ id, task }: ActualCall, inputs: readonly unknown[]): readonly unknown[] {
    this.latest = undefined;
    if (task.stores === undefined) return inputs;
    const history = (this.#histories[id] ??= new History());
    history.met = true;
    this.latest = cutStores(task, inputs, history.trust, this.#program);
    return this.latest?.inputs ?? inputs;
  }

  /** `ending` is what the worker gave in place of the result, and `input` all else that it saw. Throws a `Refusal`. */
  check(
    site: ActualCall,
    cut: Cut,
    ending: unknown,
    input: Graph,
    state: StateClaim | undefined,
  ): StoreReplay {
    const program = this.#program;
    const replay = new StoreReplay(cut, ending as unknown[], input, program);
    const mayBeHeld = replay.objects.size > 0 && dependsOnState(site.task);
    if (
      mayBeHeld &&
      program.packages.objectionTo(site, state, [...replay.objects, ...replay.buffers], 0)?.code === 'input'
    )
      throw new Refusal();
    return replay;
  }

  /** The same for a member of a frame. */
  checkMember(
    site: ActualCall,
    cut: Cut,
    ending: unknown,
    objects: readonly object[],
    state: StateClaim | undefined,
  ): StoreReplay | Reason {
    const spans = objects.filter((object) => ArrayBuffer.isView(object)).map(spanOfView);
    try {
      return this.check(site, cut, ending, { objects, spans }, state);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return this.noteRefusal(site, because(error.code));
    }
  }

  /** Gives the call's own result, or its error. */
  apply(site: ActualCall, replay: StoreReplay, tookMs: number): unknown {
    replay.apply();
    const history = this.#histories[site.id];
    history.retired++;
    if (replay.steps * STEP_MS > Math.max(NEGLIGIBLE_MS, tookMs)) history.trust = Trust.None;
    if (replay.variables.length === 0) return replay.result;
    const count = (site.surroundings?.setters?.length ?? 0) + site.task.assigns.length;
    const values = Array.from<unknown>({ length: 1 + count }).fill(UNASSIGNED);
    for (const [place, value] of replay.variables) values[1 + place] = value;
    this.#program.assign(site, values);
    return replay.result;
  }

  noteRefusal({ id, task }: ActualCall, reason: Reason): Reason {
    const history = this.#histories[id];
    if (reason.code === 'needsStore') history.trust = Trust.None;
    else if (reason.code === 'needsOperands' || reason.code === 'staleElements')
      history.trust = this.#trustAfter(reason, task, history);
    return reason;
  }

  #trustAfter({ code }: Reason, task: TaskInfo, { trust, retired }: History): Trust {
    // The calls have begun another pass over the elements.
    if (code === 'staleElements' && retired >= FEWEST_CALLS) return trust;
    const mayHelp =
      code === 'needsOperands' ||
      task.stores!.inputs.some(({ plan }) =>
        someContainer(plan, ({ accumulates, reads }) => accumulates && !reads),
      );
    return mayHelp && trust === Trust.Full ? Trust.Ordered : Trust.None;
  }
}
