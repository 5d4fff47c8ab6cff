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
  Shells,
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

interface Traced {
  readonly ending: ProgramEnding;
  /** Undefined if the job has not been started. */
  readonly trace: Trace | 'unreadable' | undefined;
}

function traceIn(file: string, folder: string, shells?: readonly string[]): Traced['trace'] {
  const size = disk.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  if (size > MOST_TRACE_BYTES) return 'unreadable';
  return readPlainTrace(size > 0 ? disk.readFileSync(file, 'latin1') : '', folder, shells);
}

/** The tracer takes longer to start than a short job does to run, so one follows the thread's shells for as long as it can. */
class Tracer {
  readonly #program: string;
  #lasting: { readonly shells: Shells; readonly fd: number; readonly file: string } | undefined;

  constructor(program: string, folder: string) {
    this.#program = program;
    // It has no name, so that it goes with the thread.
    const name = fileBeside(folder);
    const fd = disk.openSync(name, 'wx', 0o600);
    disk.unlinkSync(name);
    const file = `/proc/${disk.readlinkSync('/proc/self')}/fd/${fd}`;
    this.#lasting = { fd, file, shells: new Shells([program, ...OPTIONS, '-A', '-o', file, '--']) };
  }

  run(job: ProgramCommand, circumstances: Circumstances): Traced {
    return this.#runInShell(job, circumstances) ?? this.#runAlone(job, circumstances);
  }

  closeShells(): void {
    if (!this.#lasting) return;
    this.#lasting.shells.close();
    disk.closeSync(this.#lasting.fd);
    this.#lasting = undefined;
  }

  #runInShell(job: ProgramCommand, circumstances: Circumstances): Traced | undefined {
    const ending = this.#lasting?.shells.run(job, circumstances);
    if (!ending) return undefined;
    const { shells, fd, file } = this.#lasting!;
    const trace = ending.error ? 'unreadable' : traceIn(file, circumstances.folder, shells.ids);
    // What a job has left running would write into the traces of later ones.
    if (trace === 'unreadable' || (trace && !trace.isOver)) this.closeShells();
    else disk.ftruncateSync(fd);
    return { ending, trace };
  }

  #runAlone(job: ProgramCommand, circumstances: Circumstances): Traced {
    const { folder, env } = circumstances;
    const file = fileBeside(folder);
    const args = [...OPTIONS, '-o', file, '--', ...asWords(job, env)];
    try {
      const ending = launch({ program: this.#program, exec: this.#program, args }, circumstances);
      return { ending, trace: traceIn(file, folder) };
    } finally {
      disk.rmSync(file, { force: true });
    }
  }
}

function fileBeside(folder: string): string {
  return path.join(path.dirname(folder), `.trace-${randomUUID()}`);
}

let found: { tracer: Tracer | undefined } | undefined;

/** Only a trial tells whether this process may trace, and whether the tracer is new enough. */
function findTracer({ folder, marker }: Circumstances): Tracer | undefined {
  if (SUPERSCALAR_SANDBOX === 'off' || !disk.existsSync('/proc/self/fd')) return undefined;
  const program = findTool('strace', `/usr/bin:/bin:${PATH}`);
  if (program === undefined) return undefined;
  const tracer = new Tracer(program, folder);
  const { ending, trace } = tracer.run(TRIAL, {
    folder,
    marker,
    streams: [undefined, '/dev/null', '/dev/null'],
  });
  if (ending.status === 7 && typeof trace === 'object') return tracer;
  tracer.closeShells();
  return undefined;
}

/** As `launch`. The job's folder is a real path, and the trace may lie beside it while the job runs. */
export function launchWatched(job: ProgramCommand, circumstances: Circumstances): WatchedEnding {
  const { tracer } = (found ??= { tracer: findTracer(circumstances) });
  if (tracer && !CONTAINER_ENGINE.test(job.program)) {
    const startedMs = wallClock();
    const { ending, trace } = tracer.run(job, circumstances);
    if (typeof trace === 'object') return { ...ending, uses: usesIn(trace, circumstances.folder, startedMs) };
    if (trace === 'unreadable' || ending.error === 'ETIMEDOUT' || ending.signal)
      return { ...ending, uses: undefined };
    // The launcher knows why a program cannot start.
    disk.writeFileSync(circumstances.streams[2], '');
  }
  return { ...launch(job, circumstances), uses: undefined };
}
