import path from 'node:path';
import { outsideView } from '../outside-view.js';
import { beginWorkFor } from '../reads/index.js';
import { remoteWorker } from '../remote.js';
import type { Call, JobFailure, JobReport } from './call.js';
import {
  type Directory,
  type Entries,
  entriesOf,
  type Files,
  filesIn,
  isSame,
  type LayerEntry,
  SKIPPED,
  withChanges,
} from './directory.js';
import { problem } from './errors.js';
import { whyInputDiffers } from './inputs.js';
import { type JobOutcome, type JobRecord, loadRecord, saveRecord, whyOutdated } from './records.js';
import { type JobPlace, withPlace } from './place.js';

/**
 * Gives the directory that a job leaves, from its record if that is current, and otherwise by running it. A job
 * changes only its own stage, and adds files to the store that nobody knows of before it retires, so on the master it
 * needs no file view.
 */
export function runJob(input: Directory, call: Call): Directory {
  if (input.isSkipped) return SKIPPED;
  if (input.isBlocked)
    return { ...(call.isTest ? SKIPPED : input), obsolete: [], report: { state: 'skipped' } };
  const { files, added } = filesFor(input, call);
  beginWorkFor(call.store.stages);
  return outsideView((marker = path.join(call.store.stages, 'main')) =>
    withPlace(call.store, (place) => {
      const record = currentRecord(call, files);
      if (record) return conclude(place, record, { state: 'reused' });
      for (let tries = 1; ; tries++) {
        const ending = place.run(call, files, marker);
        if ('failure' in ending && tries > call.retries) return fail(place, ending.failure, ending.stdout);
        if ('failure' in ending) {
          process.stderr.write(`superscalar: Job ${call.label} ${ending.failure.how}, and is tried again.\n`);
          continue;
        }
        const { outcome, uses, more } = ending;
        const isRemote = remoteWorker() !== undefined;
        if (call.store.lasts && !isRemote) saveRecord(call, outcome, uses, more);
        return conclude(place, outcome, {
          state: 'ran',
          unrecorded: call.store.lasts && isRemote ? outcome : undefined,
        });
      }
    }),
  );

  function conclude(place: JobPlace, outcome: JobOutcome, report: JobReport): Directory {
    const [stdout, stderr] = outcome.streams;
    if (!call.isTest) place.print(stdout, process.stdout);
    place.print(stderr, process.stderr);
    return { ...directoryAfter(input, call, added, outcome), report };
  }

  function fail(place: JobPlace, failure: JobFailure, stdout: LayerEntry): Directory {
    if (!call.isTest) place.print(stdout, process.stdout);
    if (!call.keepsGoing) throw Object.assign(problem(`Job ${call.label} ${failure.how}.`), { failure });
    return {
      ...(call.isTest ? SKIPPED : input),
      obsolete: [],
      isBlocked: true,
      report: { state: 'failed', failure },
    };
  }
}

/** On the main thread, which spares a current job its trip to a worker. One that has printed must wait for its turn. */
export function reuseAtOnce(
  input: Directory,
  call: Call,
): { record: JobRecord; value: Directory } | undefined {
  if (call.isTest || input.isBlocked || !call.store.lasts) return undefined;
  const { files, added } = filesFor(input, call);
  const record = currentRecord(call, files);
  return record?.streams.every(({ content }) => content === '')
    ? { record, value: directoryAfter(input, call, added, record) }
    : undefined;
}

function currentRecord(call: Call, files: Files): JobRecord | undefined {
  if (!call.store.lasts) return undefined;
  const isRemote = remoteWorker() !== undefined;
  const record = isRemote ? call.earlier : loadRecord(call.store, call.key);
  if (!record || whyInputDiffers(record.inputs, files) !== undefined) return undefined;
  return isRemote || whyOutdated(record, call, files) === undefined ? record : undefined;
}

export function directoryAfter(
  input: Directory,
  call: Call,
  added: Entries,
  { changes, streams }: JobOutcome,
): Directory {
  const { layers } = input;
  if (call.isTest) {
    const printed = streams[0].content !== '';
    if (call.guards === undefined) return { layers: [], clock: 0, obsolete: [], printed };
    return printed === call.guards ? { layers, clock: input.clock, obsolete: [] } : SKIPPED;
  }
  const clock = input.clock + 1;
  const made = changes.map(([name, entry]) => [name, { ...entry, by: call.label, time: clock }] as const);
  return withChanges({ layers, clock }, call.depth, new Map([...added, ...made]));
}

/** All that the job is given, and those of them that its `ipdir` has added. */
export function filesFor(input: Directory, call: Call): { files: Files; added: Entries } {
  const { label } = call;
  const files = filesIn(input.layers);
  const added = new Map<string, LayerEntry>();
  for (const [name, entry] of entriesOf(call.added)) {
    const old = files.get(name);
    if (old && (old.kind === 'folder') !== (entry.kind === 'folder')) {
      throw problem(
        `Job ${label} has ${JSON.stringify(name)} in its input and in its ipdir, once as a folder and once as a file.`,
        'Rename one of them.',
      );
    }
    if (!isSame(old, entry)) added.set(name, { ...entry, by: label, isCopy: true, time: input.clock });
  }
  const shared = entriesOf(call.shared);
  for (const name of shared.keys()) {
    if (files.has(name) || added.has(name))
      throw problem(
        `Job ${label} has ${JSON.stringify(name)} both in its input and in its cmdir.`,
        'Rename one of them.',
      );
  }
  return { files: files.with(added, shared), added };
}
