import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Plugin } from '../main/events.js';
import type { Pool } from '../main/pool.js';
import type { ActualCall } from '../main/program.js';
import type { TaskInfo } from '../manifest.js';
import { now } from '../shared/clock.js';
import { adviceOn, isHarmless, type Reason, type WaitCode, wordsFor } from '../shared/reasons.js';
import type { FinishedMembers, Members } from '../main/frame.js';
import { isAuthors, unpackOutline } from './monitor/outline.js';
import type { Cause, Outline } from './monitor/run.js';

/** Of the wall time. A smaller saving is lost in starting the threads. */
const LEAST_GAIN = 0.05;
/** So short a run keeps nobody waiting. */
const SHORTEST_JUDGED_MS = 200;

/** Reasons may name a path, and so differ from call to call. */
const MOST_REASONS = 5;

export interface ReportOptions {
  /** The user has asked for it, so it may cost a little for each call. */
  readonly isAsked: boolean;
  /** Those that it can tell the gain of: none if calls are replayed or run elsewhere. */
  readonly workers: number;
  readonly outline: string;
}

/** The calls of one task that ran on the main thread for one reason. */
interface Tally {
  readonly task: number;
  readonly reason: Reason;
  count: number;
  /** From each of them to whatever was heard of next, which covers the calls that were not heard of. */
  ms: number;
}

function only(causes: readonly (Cause | undefined)[]): Cause | undefined {
  return new Set(causes.map((cause) => cause?.reason)).size === 1 ? causes[0] : undefined;
}

const located = ({ file, line, reason }: Cause): string => `${reason} (${file}:${line})`;

/** Says at exit which calls ran on the main thread and why, and at a terminal whether the run has gained nothing. */
export class LossReport implements Plugin {
  readonly hearsEveryCall: boolean;
  readonly #tasks: readonly TaskInfo[];
  readonly #options: ReportOptions;
  readonly #tallies: Map<string, Tally>[];
  readonly #pools: Pool[] = [];
  readonly #start = now();
  /** By task: the time of its calls on workers. */
  readonly #workedMs: number[];
  #latest: Tally | undefined;
  #since = 0;

  constructor(tasks: readonly TaskInfo[], options: ReportOptions) {
    this.#tasks = tasks;
    this.#options = options;
    this.hearsEveryCall = options.isAsked;
    this.#tallies = tasks.map(() => new Map());
    this.#workedMs = tasks.map(() => 0);
    process.on('exit', (code) => this.#print(code));
  }

  poolStarted(pool: Pool): void {
    this.#pools.push(pool);
  }

  matched(): void {
    this.#turnTo(undefined);
  }

  retired(call: number, { id }: ActualCall): void {
    this.#workedMs[id] += this.#pools.at(-1)!.board.slots.tookMs(call);
  }

  memberTaken({ id }: ActualCall, members: Members, hasRetired: boolean): void {
    if (!hasRetired) return;
    this.#turnTo(undefined);
    this.#workedMs[id] += (members as FinishedMembers).callMs;
  }

  runsInPlace({ id }: Pick<ActualCall, 'id'>, reason: Reason): void {
    let tally = this.#tallies[id].get(reason.text);
    if (tally === undefined)
      this.#tallies[id].set(reason.text, (tally = { task: id, reason, count: 0, ms: 0 }));
    tally.count++;
    this.#turnTo(tally);
  }

  gaveUp(reason: Reason): void {
    if (!this.hearsEveryCall) this.#tasks.forEach((_, id) => this.runsInPlace({ id }, reason));
  }

  #turnTo(tally: Tally | undefined): void {
    if (tally === this.#latest) return;
    const time = now();
    if (this.#latest) this.#latest.ms += time - this.#since;
    [this.#latest, this.#since] = [tally, time];
  }

  #print(exitCode: number): void {
    this.#turnTo(undefined);
    const { isAsked } = this.#options;
    const outline = unpackOutline(this.#options.outline);
    const tallies = this.#tallies.flatMap((byText) => [...byText.values()]);
    const cause = exitCode === 0 && isatty(2) ? this.#whyNoGain(tallies, outline) : undefined;
    const lines = [
      ...(isAsked || !cause
        ? this.#tallies.flatMap((byText) => this.#describe([...byText.values()], outline))
        : []),
      ...(cause ? [`superscalar: this run gained nothing: ${cause}. --explain says more.`] : []),
    ];
    // Names and paths must not steer the terminal.
    for (const line of lines) writeSync(2, `${line.replace(/\p{Cc}/gu, ' ')}\n`);
  }

  /** What the source shows against the statements that call the task, if it is the same for all. */
  #obstacleOf(task: number, { tasks, marks }: Outline): Cause | undefined {
    const callers = marks.filter((mark) => mark.tasks.includes(task));
    return tasks[task].obstacle ?? only(callers.map(({ obstacle }) => obstacle));
  }

  /** The tallies are those of one task. */
  #describe(tallies: readonly Tally[], outline: Outline): string[] {
    const isLoss = (reason: Reason): boolean =>
      reason.code === 'tooShort'
        ? tallies.length === 1 && this.#workedMs.every((ms) => ms === 0)
        : !isHarmless(reason);
    const losses = tallies
      .filter(({ task, reason }) => isLoss(reason) && isAuthors(task, outline))
      .sort((a, b) => b.count - a.count);
    const head = (task: number, count: number): string => {
      const { name, file, line } = outline.tasks[task];
      const place = outline.workflow ? `${file}:${line}` : this.#tasks[task].place;
      const calls = !this.hearsEveryCall ? 'calls' : count === 1 ? '1 call' : `${count} calls`;
      return `superscalar: ${place}: ${calls} of ${name} ran on the main thread`;
    };
    const lines = losses.slice(0, MOST_REASONS).flatMap(({ task, reason, count }) => {
      const { fix, promise } = adviceOn(reason, outline.tasks[task].obstacle);
      return [
        `${head(task, count)}: it ${reason.text}.`,
        `  fix: ${fix}`,
        ...(promise ? [`  or: ${promise}`] : []),
      ];
    });
    const others = losses.slice(MOST_REASONS).reduce((sum, { count }) => sum + count, 0);
    return others > 0 ? [...lines, `${head(losses[0].task, others)} for other reasons.`] : lines;
  }

  #whyNoGain(tallies: readonly Tally[], outline: Outline): string | undefined {
    const { workers } = this.#options;
    const wallMs = now() - this.#start;
    const sum = (times: readonly number[]): number => times.reduce((a, b) => a + b, 0);
    const workedMs = sum(this.#workedMs);
    const sleptMs = sum(this.#pools.map((pool) => pool.sleptMs));
    if (workers === 0 || outline.workflow || wallMs < SHORTEST_JUDGED_MS) return undefined;
    // The main thread would have done the workers' work, and would not have waited for them.
    if (workedMs - sleptMs > LEAST_GAIN * wallMs) return undefined;

    const sentence = (code: WaitCode, detail?: string): string => wordsFor(code, detail).reason;
    if (workers === 1) return sentence('oneWorker');
    const worst = tallies.toSorted((a, b) => b.ms - a.ms).at(0);
    if (worst && worst.ms >= workedMs) {
      const { task, reason } = worst;
      const isVague = ['alone', 'unseen', 'smallLinks', 'tooShort'].includes(reason.code);
      const obstacle = isVague ? this.#obstacleOf(task, outline) : undefined;
      const { name, place } = this.#tasks[task];
      return obstacle ? `${name}: ${located(obstacle)}` : `${name} (${place}) ${reason.text}`;
    }
    const busiest = this.#workedMs.indexOf(Math.max(...this.#workedMs));
    const obstacle = this.#obstacleOf(busiest, outline);
    const isMostlyCalls = workedMs > (wallMs - sleptMs) / 2;
    if (obstacle && (isMostlyCalls || workedMs === 0))
      return `${this.#tasks[busiest].name}: ${located(obstacle)}`;
    if (isMostlyCalls) return workedMs < SHORTEST_JUDGED_MS ? sentence('brief') : sentence('inTurn');
    return sentence('ownTime', 'outside the tasks');
  }
}
