import { createRequire } from 'node:module';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';
import type * as Checkpoints from './checkpoint/main.js';
import { checkBroker } from './cluster/check.js';
import { clusterSettings } from './cluster/settings.js';
import { CHECKPOINT, MONITOR, PROGRESS } from './locations.js';
import { Journal } from './main/journal.js';
import { Link } from './main/link.js';
import { INTERFACE_VERSION, type Manifest } from './manifest.js';
import type * as Progress from './monitor/progress/guard.js';
import type * as Monitor from './monitor/session.js';
import { readOptions, refuse, type Options } from './options.js';

export { ANY_DEPTH, ANY_KEY, INTERFACE_VERSION } from './manifest.js';
export type { ExpectedWrite, LaunchPoint, Manifest, Requirement, TaskInfo } from './manifest.js';

function checkpoints(): typeof Checkpoints {
  return createRequire(CHECKPOINT)(fileURLToPath(CHECKPOINT)) as typeof Checkpoints;
}

function watch(options: Options, outline: string): Monitor.Session | undefined {
  if (options.trace === undefined && !options.explain && !options.monitor) return undefined;
  const { Session } = createRequire(MONITOR)(fileURLToPath(MONITOR)) as typeof Monitor;
  return new Session(options, outline);
}

function screenFor({ quiet, workers, cluster }: Options): ReturnType<typeof Progress.guardScreen> {
  if (quiet || (workers === 0 && !cluster) || !isatty(2)) return undefined;
  return (createRequire(PROGRESS)(fileURLToPath(PROGRESS)) as typeof Progress).guardScreen();
}

/** Joins a compiled program to the runtime. Only generated code calls this. */
export function link(manifest: Manifest, outline: string): Link {
  if (manifest.version > INTERFACE_VERSION)
    refuse('this program was built by a newer version. Update superscalar, or build it again.');
  const options = readOptions();
  const { workers, report } = options;
  const cluster = clusterSettings(options);
  // Such a build has lost its `@requires`.
  if (cluster && manifest.version < 2)
    refuse('this program was built for one machine. Build it again to use a cluster.');
  if (cluster) checkBroker(cluster);
  const checkpoint = options.checkpoint === undefined ? undefined : checkpoints().takeCheckpoint(options);
  const screen = screenFor(options);
  const journal = new Journal(process.env.SUPERSCALAR_EVENTS, report, watch(options, outline), screen);
  return new Link(manifest, {
    workers,
    cluster,
    inlines: process.env.SUPERSCALAR_INLINE !== 'never',
    journal,
    checkpoint,
  });
}
