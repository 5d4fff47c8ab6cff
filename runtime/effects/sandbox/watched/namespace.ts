// Namespaces with a traced shell in them, which starts one program after another. Making them, and starting the
// tracer, costs several times as much as a small program does.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { threadId } from 'node:worker_threads';
import { disk } from '../../files/store/disk.js';
import { removeFolder } from '../../files/store/staging.js';
import { wallClock } from '../../files/store/transaction.js';
import { apartFromTask } from '../../io/leftovers.js';
import { MARKER, SERVING } from '../processes.js';
import type { Command, Spawn, Stream } from '../sandbox.js';
import { quote, spawnUnheld } from '../shell.js';
import type { Mounts } from './mounts.js';
import { descriptorOf, receive, send, sleep } from '../sockets.js';
import { PRIVATE_CALLS, TRACED_CALLS } from './system-calls.js';

// Taken before a task is given the main program's environment.
const { PATH = '' } = process.env;
const TOOL_FOLDERS = ['/usr/bin', '/bin', ...PATH.split(':').filter((folder) => folder.startsWith('/'))];

/** Our requests go to this descriptor. */
const CONTROL = 3;
/** A socket can end only once, so each program that is given input takes one of these. A shell knows none above 9. */
const INPUTS = [6, 7, 8, 9];
const MOST_IDLE = 3;
/** Overlays are unmounted several at once. Until then they hold on to what was written, which must be little. */
const MOST_OLD_OVERLAYS = 8;
const MOST_MOUNTED_MS = 200;
const MOST_TRACE_BYTES = 8 << 20;
const O_NONBLOCK = 0o4000;

// The first process, with which all others die. Its first child reads our requests and mounts the overlays, and hands
// each command on to the traced shell, which may mount nothing. The streams of the programs wait at 4, 1 and 5.
// The working directory keeps the machine's own /proc within reach.
const INIT = `
exec 4<&0 5>&2 </dev/null 2>/dev/null
trap exit TERM
cd /proc && mount -a -n -T "$0/mounts" || exit
{ /bin/sh -s <&${CONTROL}; kill $$; } | { "$@" ${CONTROL}<&-; kill $$; } &
wait`;
// One that is made ahead leaves the cores to the threads that are still starting, unless a request comes first.
const GIVE_WAY = `timeout 0.07 head -c 1 <&${CONTROL} >/dev/null 2>&1`;
// Process ids go on from a real one, so that names made from them differ between sandboxes.
const CONTINUE_IDS = '(read -r id rest <self/stat && echo "$id" >/proc/sys/kernel/ns_last_pid)';

/** Whether it takes a user namespace to mount. */
export type Privilege = 'root' | 'mapped';

export interface NamespaceOptions {
  readonly privilege: Privilege;
  /** Whether the outside effects of programs are let through. */
  readonly isOpen: boolean;
  readonly streams: readonly Stream[];
  /** Only one that is ours to drive can serve several programs. Otherwise this starts it, as the task's own child. */
  readonly spawn?: Spawn | undefined;
  /** No program waits for it yet. */
  readonly isAhead?: boolean;
}

const tools = new Map<string, string>();

/** Empty if it is not installed. */
export function tool(name: string): string {
  if (!tools.has(name))
    tools.set(name, TOOL_FOLDERS.map((folder) => `${folder}/${name}`).find(disk.existsSync) ?? '');
  return tools.get(name)!;
}

/** A name that this machine's `strace` does not know is passed over. */
function allBut(calls: readonly string[]): string {
  return `!${calls.map((call) => `?${call}`).join()}`;
}

function commandFor(home: string, root: string, { privilege, isOpen, isAhead }: NamespaceOptions): Command {
  const isMapped = privilege === 'mapped';
  const unshare = tool('unshare');
  // Only a call that is traced can be refused, and each name in a list costs the tracer a search.
  const refused = isOpen ? '?io_uring_setup' : allBut(TRACED_CALLS);
  const steps = [
    [...(isMapped ? ['--map-root-user'] : []), '--mount', '--pid', '--fork', '--kill-child'],
    ['/bin/sh', '-c', isAhead ? GIVE_WAY + INIT : INIT, home],
    [tool('strace'), '-f', '--seccomp-bpf', '-q', '-y', '-s24', '-A', '-o', `${home}/trace`],
    ['-e', `trace=${allBut(PRIVATE_CALLS)}`, '-e', `inject=${refused}:error=ENOSYS`],
    ['-e', 'verbose=connect,execve,?clone3,?openat2,utimensat'],
    [unshare, `--root=${root}`],
    isMapped ? [`--map-user=${process.geteuid!()}`, `--map-group=${process.getegid!()}`] : [],
    ['/bin/sh', '-s'],
  ];
  const env = { PATH: TOOL_FOLDERS.join(':'), [MARKER]: `${home}/${SERVING}` };
  return { file: unshare, argv0: unshare, args: steps.flat(), cwd: '/', env };
}

/** For the traced shell. The variables pass it under other names, so that they neither act on it nor show in `ps`. */
function lineFor({ file, args, cwd, env }: Command, stdin: number): string {
  const variables = Object.entries(env).map(([name, value], i) => `V${i}=${quote(`${name}=${value}`)}`);
  const names = ['--', ...variables.map((_, i) => `\${V${i}}`)].join(' ');
  const words = [tool('env'), '--default-signal', '-i', `--chdir=${cwd}`, '-S', names, file, ...args];
  const closed = [4, 5, ...INPUTS].map((fd) => `${fd}<&-`);
  return `(${[...variables, 'exec', ...words.map(quote), `<&${stdin}`, '2>&5', ...closed].join(' ')})`;
}

/** All that a namespace takes from this process as it starts, and that may change. */
function keyOf(mounts: Mounts, { privilege, isOpen, streams }: NamespaceOptions): string {
  const status = disk.readFileSync('/proc/self/status', 'latin1').match(/^(Umask|[UG]id|Groups):.*/gm);
  return JSON.stringify([privilege, isOpen, streams, status]) + mounts.key;
}

const spawnApart: Spawn = (command, streams) => apartFromTask(() => spawnUnheld(command, streams));

const idle: Namespace[] = [];
let count = 0;
let unreaped = 0;

/** Whether the event loop should have a turn, since only that collects the processes which have ended. */
export function hasEndedNamespaces(): boolean {
  return unreaped > 0;
}

export class Namespace {
  /** How the tracer sees the programs' `/`. */
  readonly root: string;
  readonly #home: string;
  readonly #key: string;
  readonly #streams: readonly Stream[];
  readonly #child: ChildProcess;
  readonly #sockets: readonly (Socket | null)[];
  readonly #inputs: number[];
  readonly #isShared: boolean;
  readonly #trace: number;
  /** The folders of the overlays that are still mounted, and for how long programs ran on those. */
  readonly #mounted: string[] = [];
  #mountedMs = 0;
  #startedMs = 0;
  #traceBytes = 0;
  #isSpoiled = false;

  /** One that is idle and fits, or else a new one. */
  static take(mounts: Mounts, options: NamespaceOptions, needsInput: boolean): Namespace {
    const key = keyOf(mounts, options);
    const index = options.spawn ? -1 : idle.findIndex((other) => other.#key === key);
    const [found] = index < 0 ? [] : idle.splice(index, 1);
    if (found && found.#isFit() && (!needsInput || found.#inputs.length > 0)) return found;
    found?.close();
    return new Namespace(mounts, options, key);
  }

  private constructor(mounts: Mounts, options: NamespaceOptions, key: string) {
    const { streams, spawn } = options;
    const home = (this.#home = `${mounts.stagingRoot}/namespace-${threadId}-${count++}`);
    const { root, table } = mounts.readOnlyTree(options.isOpen);
    disk.mkdirSync(home);
    disk.writeFileSync(`${home}/mounts`, table);
    this.root = root;
    this.#key = key;
    this.#streams = streams;
    this.#isShared = !spawn && streams.every((stream) => typeof stream === 'string' || stream.lasts);
    this.#inputs = !spawn && streams[0] === 'pipe' ? [...INPUTS] : [];
    this.#trace = disk.openSync(`${home}/trace`, 'a+');
    const command = commandFor(home, root, options);
    const inputs: Stream[] = spawn ? [] : ['ignore', 'ignore', ...this.#inputs.map(() => 'pipe' as const)];
    this.#child = (spawn ?? spawnApart)(command, [...streams, 'pipe', ...inputs]);
    this.#sockets = [...(this.#child.stdio as (Socket | null)[])];
    if (spawn) this.#child.stdio.length = CONTROL as never;
    else this.#closeSocket(0);
  }

  /** Whether it has come to its end, or never began. */
  get hasEnded(): boolean {
    const control = this.descriptor(CONTROL);
    return control === undefined || receive(control) !== undefined;
  }

  /** Our end of a stream. */
  descriptor(index: number): number | undefined {
    return descriptorOf(this.#sockets[index]);
  }

  /** Starts a program in front of the overlays of `mounts`. Gives the stream that takes its input, if it has any. */
  start(command: Command, mounts: Mounts, removed: readonly string[], hasInput: boolean): number | undefined {
    const { folder } = mounts;
    const input = hasInput ? this.#inputs.pop() : undefined;
    const line = `${lineFor(command, input ?? 4)}${this.#isShared ? '' : '; exit'}`;
    disk.writeFileSync(`${folder}/mounts`, mounts.overlays(this.root));
    disk.symlinkSync(folder, `${this.#home}/${SERVING}`);
    const paths = removed.map((path) => quote(this.root + path));
    const steps = [
      `mount -a -c -i -n -T ${quote(`${folder}/mounts`)}`,
      ...(paths.length > 0 ? [`printf '%s\\0' ${paths.join(' ')} | xargs -0 rm -rf --`] : []),
      `: >${quote(`${folder}/started`)}`,
      CONTINUE_IDS,
      `printf '%s\\n' ${quote(line)}`,
    ];
    // An overlay may lie on an old one, but none may show where this program has none.
    const isCovering = this.#mounted.every((point) => mounts.overlaid.includes(point));
    // The first byte is for `GIVE_WAY`.
    this.#request(`\n${isCovering ? '' : this.#unmount()}${steps.join(' && ')} || exit`);
    this.#mounted.push(...mounts.overlaid);
    this.#startedMs = wallClock();
    return input;
  }

  endInput(index: number): void {
    this.#closeSocket(index);
  }

  /** What the tracer has written since this was last called. */
  readTrace(): string {
    let text = '';
    for (let bytes; (bytes = receive(this.#trace, this.#traceBytes)!).length > 0;) {
      this.#traceBytes += bytes.length;
      text += bytes.toString('latin1');
    }
    return text;
  }

  /** It is to serve no other program. */
  spoil(): void {
    this.#isSpoiled = true;
  }

  /** Ends all its processes. */
  stop(): void {
    this.spoil();
    this.#closeSocket(CONTROL);
  }

  /** After a program that has ended and left no process behind. Its folder is removed while the thread goes on. */
  release(mounts: Mounts): void {
    if (!this.#isShared || this.#isSpoiled || this.#traceBytes > MOST_TRACE_BYTES) return this.close(mounts);
    disk.unlinkSync(`${this.#home}/${SERVING}`);
    this.#mountedMs += wallClock() - this.#startedMs;
    const isDue = this.#mounted.length >= MOST_OLD_OVERLAYS || this.#mountedMs > MOST_MOUNTED_MS;
    this.#request(`${isDue ? this.#unmount() : ''}rm -rf ${quote(mounts.folder)} &`);
    this.leaveIdle();
  }

  leaveIdle(): void {
    if (idle.push(this) > MOST_IDLE) idle.shift()!.close();
  }

  close(mounts?: Mounts): void {
    const child = this.#child;
    for (const index of this.#sockets.keys()) this.#closeSocket(index);
    if (child.exitCode === null && child.signalCode === null && child.pid !== undefined) {
      unreaped++;
      child.once('exit', () => unreaped--);
    }
    disk.closeSync(this.#trace);
    removeFolder(this.#home);
    if (mounts) removeFolder(mounts.folder);
  }

  /** A request, for all overlays so far. */
  #unmount(): string {
    const points = this.#mounted.splice(0).map((folder) => quote(this.root + folder));
    this.#mountedMs = 0;
    return points.length > 0 ? `umount -c -i -l -n ${points.reverse().join(' ')} || exit; ` : '';
  }

  /** The programs share the streams, and one may have left them in another mode. */
  #isFit(): boolean {
    const blocks = (fd: number): boolean => {
      const text = disk.readFileSync(`/proc/${this.#child.pid}/fdinfo/${fd}`, 'latin1');
      return (parseInt(/^flags:\s*(\d+)/m.exec(text)![1], 8) & O_NONBLOCK) === 0;
    };
    try {
      return (
        !this.hasEnded &&
        disk.existsSync(this.#home) &&
        this.#streams.every((stream, fd) => stream !== 'pipe' || blocks(fd))
      );
    } catch {
      return false; // It has just ended.
    }
  }

  /** A namespace that has ended takes none, and shows that in other ways. */
  #request(text: string): void {
    const control = this.descriptor(CONTROL);
    if (control === undefined) return;
    try {
      for (let rest: Buffer = Buffer.from(`${text}\n`); (rest = send(control, rest)).length > 0;) sleep(1);
    } catch {
      this.stop();
    }
  }

  #closeSocket(index: number): void {
    apartFromTask(() => this.#sockets[index]?.destroy());
  }
}
