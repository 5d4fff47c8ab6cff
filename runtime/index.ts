import { createRequire } from 'node:module';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';
import type * as Checkpoints from './plugins/checkpoint/main.js';
import { checkBroker } from './plugins/cluster/check.js';
import { clusterSettings } from './plugins/cluster/settings.js';
import { CHECKPOINT, DISPATCHER, MONITOR, PROGRESS, WARM } from './locations.js';
import type { Plugin } from './main/events.js';
import { ProgramApi } from './main/link.js';
import { INTERFACE_VERSION, type Manifest } from './manifest.js';
import type * as Progress from './plugins/monitor/progress/guard.js';
import { Journal } from './plugins/journal.js';
import { countCallsOn } from './plugins/monitor/progress/counter.js';
import { LossReport } from './plugins/report.js';
import { Tally } from './plugins/suggest/tally.js';
import type * as Monitor from './plugins/monitor/session.js';
import type * as Warm from './plugins/warm/main.js';
import { activeConditions } from './node-flags.js';
import { readOptions, refuse, type Options } from './options.js';
import { LOADS_PLUG_IN } from './values/plug-ins.js';

export { showOriginalTexts } from './main/function-text.js';
export { ANY_DEPTH, ANY_KEY, INTERFACE_VERSION } from './manifest.js';
export type { ExpectedWrite, ResumePoint, Manifest, Requirement, TaskInfo } from './manifest.js';

function checkpoints(): typeof Checkpoints {
  return createRequire(CHECKPOINT)(fileURLToPath(CHECKPOINT)) as typeof Checkpoints;
}

function warmWorkers(options: Options, workers: number, hasCheckpoint: boolean): Plugin | undefined {
  if (!options.warm || options.cluster || workers === 0) return undefined;
  const { WarmWorkers } = createRequire(WARM)(fileURLToPath(WARM)) as typeof Warm;
  return WarmWorkers.open(options, workers, hasCheckpoint);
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

/** The task module holds copies of the files that the build's conditions chose. */
function underConditions(manifest: Manifest, assumed: Record<string, boolean>): Manifest {
  const name = Object.keys(assumed).find((each) => activeConditions().includes(each) !== assumed[each]);
  if (name === undefined) return manifest;
  const mainOnly = `was built ${assumed[name] ? 'with' : 'without'} the condition "${name}", which decides an import`;
  return { ...manifest, tasks: manifest.tasks.map((task) => ({ ...task, mainOnly })) };
}

/** Joins a compiled program to the runtime. Only generated code calls this. */
export function link(manifest: Manifest, outline: string, conditions: Record<string, boolean>): ProgramApi {
  if (LOADS_PLUG_IN in globalThis) throw new Error('A worker must not run the program.');
  if (manifest.version !== INTERFACE_VERSION)
    refuse('this program was built by another version of superscalar. Build it again.');
  const options = readOptions();
  const { report } = options;
  const cluster = clusterSettings(options);
  if (cluster) checkBroker(cluster);
  const checkpoint = options.checkpoint === undefined ? undefined : checkpoints().takeCheckpoint(options);
  // Only workers record and replay.
  const workers = checkpoint && !cluster ? Math.max(1, options.workers) : options.workers;
  const screen = screenFor(options);
  const session = watch(options, outline);
  const { SUPERSCALAR_EVENTS: eventFile, SUPERSCALAR_TALLY: tallyFile } = process.env;
  const plugins: (Plugin | undefined)[] = [
    cluster && { share: () => ({ cluster }) },
    checkpoint,
    warmWorkers(options, workers, checkpoint !== undefined),
    session,
    session?.recorder,
    screen && countCallsOn(screen),
    eventFile ? new Journal(eventFile) : undefined,
    tallyFile ? new Tally(tallyFile, manifest.tasks) : undefined,
    report
      ? new LossReport(manifest.tasks, {
          isAsked: !options.reportsUnasked,
          workers: cluster || checkpoint ? 0 : workers,
          outline,
        })
      : undefined,
  ];
  return new ProgramApi(underConditions(manifest, conditions), {
    workers,
    dispatcher: cluster && DISPATCHER,
    keepsOutcomes: checkpoint !== undefined,
    inlines: process.env.SUPERSCALAR_INLINE !== 'never',
    plugins: plugins.filter((plugin) => plugin !== undefined),
    watch: session?.recorder,
  });
}
