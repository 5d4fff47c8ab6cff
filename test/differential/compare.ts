import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import { countPlaces, peakOverlap, readEvents } from '../../scripts/harness/events.js';
import { aspects, observe } from '../../scripts/harness/observe.js';

export interface Comparison {
  readonly source: string;
  readonly built: string;
  /** A scratch folder for this comparison alone. */
  readonly folder: string;
  readonly args: readonly string[];
  readonly workerCounts: readonly number[];
  /** The URL of a broker, for one more run, on its workers. */
  readonly cluster?: string | undefined;
  readonly exit?: number;
  /** Text that stderr must hold. The rest of it is a stack trace, which is not compared. */
  readonly uncaught?: string;
  /** How many calls must run at one moment, where there are workers enough. */
  readonly overlap?: number;
}

const timeoutMs = 90_000;

/** Asserts that a built program does what its source does under tsx. */
export async function compareRuns(t: ExecutionContext, comparison: Comparison): Promise<void> {
  const { source, built, folder, args, workerCounts, cluster, exit = 0, uncaught, overlap } = comparison;
  // Every run uses the same folder, so that absolute paths compare equal.
  const cwd = join(folder, 'work');
  const expected = await observe(['--import', 'tsx', source, ...args], { cwd, timeoutMs });
  t.is(expected.status, exit, `The sequential run ended otherwise:\n${expected.stderr}`);

  for (const workers of [...workerCounts, ...(cluster ? ['remote' as const] : [])]) {
    const eventFile = join(folder, `events-${workers}.jsonl`);
    const env = {
      ...(workers === 'remote' ? { SUPERSCALAR_CLUSTER: cluster } : { SUPERSCALAR_WORKERS: `${workers}` }),
      SUPERSCALAR_INLINE: 'never',
      SUPERSCALAR_EVENTS: eventFile,
    };
    const actual = await observe([built, ...args], { cwd, env, timeoutMs });

    for (const aspect of aspects) {
      const message = `${aspect} differs with ${workers} workers\n${actual.stderr}`;
      if (aspect === 'stderr' && uncaught) t.true(actual.stderr.includes(uncaught), message);
      else t.is(actual[aspect], expected[aspect], message);
    }

    if (overlap && workers === 'remote') {
      // Other programs share those slots, so calls need not overlap.
      const places = countPlaces(readEvents(eventFile));
      t.true(places.has('worker'), `None ran on a remote worker: ${JSON.stringify([...places])}`);
    } else if (overlap && Number(workers) >= overlap) {
      const events = readEvents(eventFile);
      const peak = peakOverlap(events);
      t.true(peak >= overlap, `At most ${peak} ran at once: ${JSON.stringify([...countPlaces(events)])}`);
    }
  }
}
