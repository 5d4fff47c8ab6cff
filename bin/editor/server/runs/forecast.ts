// What would run and why, from a dry run.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { DryRunVerdict } from '../../../../runtime/workflows/verdict.js';
import type { RunForecast, StepForecast } from '../../model/run-protocol.js';
import { signalGroup, startCommand } from '../command.js';
import type { RunInvocation } from './invocation.js';

const MOST_LISTED = 100;
const MOST_REASONS = 5;

class StepTally {
  readonly #first: DryRunVerdict;
  readonly #counts = { due: 0, possible: 0, current: 0 };
  readonly #reasons = new Map<string, number>();
  readonly #verdicts: DryRunVerdict[] = [];

  constructor(first: DryRunVerdict) {
    this.#first = first;
  }

  add(verdict: DryRunVerdict): void {
    const { state, why } = verdict;
    if (state !== 'unknown' && ++this.#counts[state] <= MOST_LISTED) this.#verdicts.push(verdict);
    if (state === 'due' && why) this.#reasons.set(why, (this.#reasons.get(why) ?? 0) + 1);
  }

  toForecast(): StepForecast {
    const reasons = [...this.#reasons]
      .map(([why, count]) => ({ why, count }))
      .sort((a, b) => b.count - a.count);
    return {
      step: this.#first.step!,
      line: this.#first.line,
      ...this.#counts,
      reasons: reasons.slice(0, MOST_REASONS),
      verdicts: this.#verdicts,
    };
  }
}

/** A study's modules may print lines of their own as they load. */
function verdictIn(line: string): DryRunVerdict | undefined {
  try {
    return /^\{"state":"(due|possible|current|unknown)"/.test(line)
      ? (JSON.parse(line) as DryRunVerdict)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Gives null if it was aborted, and only once its process has gone, since that holds the checkpoint's lock. */
export async function forecast(
  folder: string,
  { options, words }: RunInvocation,
  signal: AbortSignal,
): Promise<RunForecast | null> {
  if (signal.aborted) return null;
  const child = startCommand(['run', '--quiet', ...options, ...words], {
    cwd: folder,
    env: { ...process.env, SUPERSCALAR_MONITOR: '0', SUPERSCALAR_EXPLAIN: '0', SUPERSCALAR_WARM: 'off' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const abort = (): void => signalGroup(child.pid!, 'SIGKILL');
  signal.addEventListener('abort', abort);
  const tallies = new Map<string, StepTally>();
  const unknown: DryRunVerdict[] = [];
  createInterface(child.stdout!).on('line', (line) => {
    const verdict = verdictIn(line);
    if (verdict?.step !== undefined) {
      const key = `${verdict.step} ${verdict.line}`;
      if (!tallies.has(key)) tallies.set(key, new StepTally(verdict));
      tallies.get(key)!.add(verdict);
    } else if (verdict && unknown.length < MOST_LISTED && !unknown.some((each) => each.line === verdict.line))
      unknown.push(verdict);
  });
  const [stderr] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  signal.removeEventListener('abort', abort);
  if (signal.aborted) return null;
  return {
    steps: [...tallies.values()].map((tally) => tally.toForecast()),
    unknown,
    problem:
      child.exitCode === 0
        ? undefined
        : stderr
            .replace(/^Usage: .*/m, '')
            .trim()
            .slice(0, 4000),
  };
}
