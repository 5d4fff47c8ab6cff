import { disk } from '../../effects/files/store/disk.js';
import { ProgramState, type CallClosure } from '../../main/program.js';
import { CannotTravel, encodeInput } from '../../values/codec/index.js';
import { declaredPaths } from '../../paths.js';
import { now } from '../../shared/clock.js';
import { isReason } from '../../shared/reasons.js';
import { pack } from './parcel.js';
import type { TrialAnswer, ExaminedCall, LogEntry, Parcel, TaskTally, Watchlist } from './protocol.js';
import { TrialThread } from './trial-thread.js';

export { showOriginalTexts } from '../../main/function-text.js';

/** A task's checks may take this long, and so many times the program's own time. Other calls go unchecked. */
const ALLOWANCE_MS = 10_000;
const ALLOWANCE_FACTOR = 4;

/** What the program calls `$ss` under `verify`. Each call is tried on copies, and then runs in place. */
export class WatchingLink extends ProgramState {
  readonly #watchlist: Watchlist;
  readonly #thread: TrialThread;
  readonly #tallies: TaskTally[];
  readonly #spentMs: number[];
  readonly #logged = new Set<string>();
  /** Moved forward by the time of each check, so that what has passed since is the program's own. */
  #start = now();

  constructor(watchlist: Watchlist) {
    super();
    this.#watchlist = watchlist;
    this.#thread = new TrialThread(watchlist);
    this.#tallies = watchlist.tasks.map(() => ({ calls: 0, checked: 0 }));
    this.#spentMs = watchlist.tasks.map(() => 0);
    process.on('exit', () => this.#log({ tallies: this.#tallies }));
  }

  /** No call is predicted, so there is none to take back. */
  land(): void {}
  caught(): void {}

  left(_: unknown, value: unknown): unknown {
    return value;
  }

  gives(_: unknown, value: unknown): unknown {
    return value;
  }

  threw(_: unknown, error: unknown): unknown {
    return error;
  }

  followLocals(): undefined {}
  replayEffects(): undefined {}

  retire(id: number, args: unknown[], surroundings: CallClosure = {}): false {
    const tally = this.#tallies[id];
    const began = now();
    tally.calls++;
    if (this.#spentMs[id] > ALLOWANCE_MS + ALLOWANCE_FACTOR * (began - this.#start)) return false;

    const call = this.#describe(id, args, surroundings);
    const { breaches, obstacle }: TrialAnswer =
      typeof call === 'string' ? { breaches: [], obstacle: call } : this.#thread.examine(call);
    for (const breach of breaches) this.#log({ task: id, breach });
    if (obstacle === undefined) tally.checked++;
    tally.obstacle ??= obstacle;

    const tookMs = now() - began;
    // The first trial also starts the thread and loads the task's packages.
    if (tally.calls > 1) this.#spentMs[id] += tookMs;
    this.#start += tookMs;
    return false;
  }

  /** The call as the trial thread needs it, or why it cannot go there. */
  #describe(id: number, args: unknown[], surroundings: CallClosure): ExaminedCall | string {
    const { info, capturedCount, locals } = this.#watchlist.tasks[id];
    if (this.hasNewSettings) this.noteSetUp([]);
    const captured = (): unknown[] => surroundings.captured?.() ?? [];
    const input = this.encode({
      id,
      task: info,
      args,
      surroundings: { captured: () => captured().slice(0, capturedCount) },
    });
    if (isReason(input)) return input.text;
    const parcel = pack(input);
    try {
      const capturedLocals = captured().slice(capturedCount);
      return {
        task: id,
        input: parcel,
        context: input.context?.toString(),
        declared: (surroundings.paths?.() ?? []).map((tag) => declaredPaths([tag])),
        locals: locals.map(({ variable, isCaptured }) =>
          this.#packLocal(isCaptured ? capturedLocals.shift() : this.read(variable)),
        ),
      };
    } catch (error) {
      return `has a tag that cannot be evaluated (${String(error)})`;
    }
  }

  #packLocal(value: unknown): Parcel | undefined {
    try {
      return pack(encodeInput([value], this));
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }

  /** Written at once, so that a finding outlives a program that is killed. */
  #log(entry: LogEntry): void {
    const line = `${JSON.stringify(entry)}\n`;
    if (this.#logged.has(line)) return;
    this.#logged.add(line);
    disk.writeFileSync(this.#watchlist.log, line, { flag: 'a' });
  }
}
