import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import { countPlaces, peakReady, readEvents } from '../../scripts/harness/events.js';
import { aspects, observe } from '../../scripts/harness/observe.js';
import { defaults, onCluster, onWorkers } from '../../scripts/harness/settings.js';
import { WarmPlace } from '../../scripts/harness/warm.js';
import { type Claim, falseClaims } from './verdicts.js';

export interface Comparison {
  readonly source: string;
  readonly built: string;
  /** A scratch folder for this comparison alone. */
  readonly folder: string;
  readonly args: readonly string[];
  /** One run for each, with inlining off. A run with default settings comes first. */
  readonly workerCounts: readonly number[];
  /** Whether the other tier makes those runs, so that only remote and resident workers are left. */
  readonly hasRunLocally?: boolean;
  /** The URL of a broker, for one more run, on its workers. */
  readonly cluster?: string | undefined;
  /** Whether it also runs twice on resident workers. */
  readonly warm?: boolean;
  readonly exit?: number;
  /** Text that stderr must hold. The rest of it is a stack trace, which is not compared. */
  readonly uncaught?: string;
  /** How many calls must be ready at one moment, where there are workers enough. */
  readonly overlap?: number;
  /** What `check` says of it, which the run on the most workers must bear out. */
  readonly claims?: readonly Claim[];
}

const timeoutMs = 90_000;
/** A start-up snapshot, for a Node that was built without one. */
const snapshot = process.env.SUPERSCALAR_TEST_SNAPSHOT;
const NODE_OPTIONS = [
  process.env.NODE_OPTIONS ?? '',
  // Node's warning about an experimental module holds the process id.
  '--disable-warning=ExperimentalWarning',
  ...(snapshot ? [`--snapshot-blob=${JSON.stringify(snapshot)}`] : []),
].join(' ');

/** Asserts that a built program does what its source does under tsx. */
export async function compareRuns(t: ExecutionContext, comparison: Comparison): Promise<void> {
  const { source, built, folder, args, workerCounts, cluster, exit = 0, uncaught, overlap } = comparison;
  // Every run uses the same folder, so that absolute paths compare equal.
  const run = (command: string[], env = {}) =>
    observe([...command, ...args], { cwd: join(folder, 'work'), env: { NODE_OPTIONS, ...env }, timeoutMs });
  const expected = await run(['--import', 'tsx', source]);
  t.is(expected.status, exit, `The sequential run ended otherwise:\n${expected.stderr}`);

  async function compare({ name, env } = defaults, SUPERSCALAR_EVENTS?: string): Promise<void> {
    // A run on another Node may have left one.
    if (SUPERSCALAR_EVENTS) rmSync(SUPERSCALAR_EVENTS, { force: true });
    const actual = await run([built], { ...env, SUPERSCALAR_EVENTS });
    for (const aspect of aspects) {
      const message = `${aspect} differs with ${name}\n${actual.stderr}`;
      if (aspect === 'stderr' && uncaught) t.true(actual.stderr.includes(uncaught), message);
      else t.is(actual[aspect], expected[aspect], message);
    }
  }

  if (!comparison.hasRunLocally) await compare();
  for (const workers of comparison.hasRunLocally ? [] : workerCounts) {
    const eventFile = join(folder, `events-${workers}.jsonl`);
    await compare(onWorkers(workers), eventFile);
    // A program that has no task, or that a signal has ended, leaves none.
    const events = existsSync(eventFile) ? readEvents(eventFile) : [];
    if (workers > 1) t.deepEqual(falseClaims(comparison.claims ?? [], events), []);
    if (!overlap || workers < overlap) continue;
    const peak = peakReady(events);
    t.true(peak >= overlap, `At most ${peak} could run at once: ${JSON.stringify([...countPlaces(events)])}`);
  }
  if (comparison.warm) {
    const place = new WarmPlace();
    const env = { ...onWorkers(2).env, ...place.env };
    t.teardown(() => place.close());
    for (const name of ['fresh resident workers', 'used resident workers']) await compare({ name, env });
    await place.stop();
  }
  if (cluster) {
    const eventFile = join(folder, 'events-remote.jsonl');
    await compare(onCluster(cluster), eventFile);
    if (!overlap) return;
    const places = countPlaces(readEvents(eventFile));
    t.true(places.has('worker'), `None ran on a remote worker: ${JSON.stringify([...places])}`);
  }
}
