// Runs a job under the sandbox's tracer. A job has a folder of its own, so it needs no namespace and no overlay.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { disk } from '../../effects/files/store/disk.js';
import {
  asWords,
  type Circumstances,
  launch,
  type ProgramCommand,
  type ProgramEnding,
} from '../../effects/sandbox/launcher.js';
import { TRACED_CALLS } from '../../effects/sandbox/watched/system-calls.js';
import { readPlainTrace, type Trace } from '../../effects/sandbox/watched/trace.js';
import { findTool } from './facts.js';
import { type Uses, usesIn } from './uses.js';

export interface WatchedEnding extends ProgramEnding {
  /** Undefined if the job could not be watched. */
  readonly uses: Uses | undefined;
}

// Taken before a task is given the main program's environment.
const { SUPERSCALAR_SANDBOX, PATH = '' } = process.env;
const wallClock = Date.now;
/** These name no file, or only one that is open already. */
const IRRELEVANT =
  /^(statfs|umask|f(truncate|chmod|chown|lock|cntl)|ioctl|t?g?kill|pidfd_\w+|getgroups|set\w*id|\w+xattr)$/;
const CALLS = [
  ...TRACED_CALLS.filter((call) => !IRRELEVANT.test(call)),
  'connect',
  'mknod',
  'mknodat',
  'io_uring_setup',
];
// With -D the job is still our own child, so its status is exact, and nobody waits for what it leaves running.
const OPTIONS = `-D -f --seccomp-bpf -q -y -s24 -e signal=none -e inject=?io_uring_setup:error=ENOSYS
  -e trace=${CALLS.map((call) => `?${call}`).join()} -e verbose=connect,execve,?clone3,?openat2`.split(/\s+/);
/** They need privileges that a traced program cannot have. */
const CONTAINER_ENGINE = /(^|\/)(apptainer|singularity|podman|docker)$/;
const MOST_TRACE_BYTES = 256 << 20;
const TRIAL = { program: '/bin/sh', exec: '/bin/sh', args: ['-c', 'exit 7'] };

let tracer: { file: string | undefined } | undefined;

function traced(
  strace: string,
  job: ProgramCommand,
  circumstances: Circumstances,
): { ending: ProgramEnding; trace: Trace | undefined } {
  const { folder, env } = circumstances;
  const file = path.join(path.dirname(folder), `.trace-${randomUUID()}`);
  const args = [...OPTIONS, '-o', file, '--', ...asWords(job, env)];
  try {
    const ending = launch({ program: strace, exec: strace, args }, circumstances);
    const size = disk.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size > MOST_TRACE_BYTES) return { ending, trace: undefined };
    return { ending, trace: readPlainTrace(size > 0 ? disk.readFileSync(file, 'latin1') : '', folder) };
  } finally {
    disk.rmSync(file, { force: true });
  }
}

function hasStarted({ accesses }: Trace): boolean {
  return accesses.some(({ action, error }) => action === 'run' && !error);
}

/** Only a trial tells whether this process may trace, and whether the tracer is new enough. */
function findTracer({ folder, marker }: Circumstances): string | undefined {
  if (process.platform !== 'linux' || SUPERSCALAR_SANDBOX === 'off') return undefined;
  const file = findTool('strace', `/usr/bin:/bin:${PATH}`);
  if (file === undefined) return undefined;
  const { ending, trace } = traced(file, TRIAL, {
    folder,
    marker,
    streams: [undefined, '/dev/null', '/dev/null'],
  });
  return ending.status === 7 && trace && hasStarted(trace) ? file : undefined;
}

/** As `launch`. The job's folder is a real path, and the trace lies beside it while the job runs. */
export function launchWatched(job: ProgramCommand, circumstances: Circumstances): WatchedEnding {
  const { file } = (tracer ??= { file: findTracer(circumstances) });
  if (file !== undefined && !CONTAINER_ENGINE.test(job.program)) {
    const startedMs = wallClock();
    const { ending, trace } = traced(file, job, circumstances);
    if (!trace || hasStarted(trace) || ending.error === 'ETIMEDOUT' || ending.signal)
      return { ...ending, uses: trace && usesIn(trace, circumstances.folder, startedMs) };
    // The launcher knows why a program cannot start.
    disk.writeFileSync(circumstances.streams[2], '');
  }
  return { ...launch(job, circumstances), uses: undefined };
}
