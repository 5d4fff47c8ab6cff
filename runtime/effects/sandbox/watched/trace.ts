// Reads the output of `strace -f -y`, and says what the program did in terms of paths.
import { basename } from 'node:path';
import { shebangOf } from './scripts.js';
import { DISPENSABLE, TRACED_CALLS } from './system-calls.js';

export type TracedAction =
  | 'look'
  | 'read'
  | 'run'
  | 'list'
  | 'update'
  | 'overwrite'
  | 'mkdir'
  | 'unlink'
  | 'rmdir'
  | 'rename'
  | 'link'
  | 'symlink'
  | 'chmod'
  | 'chown'
  | 'touch'
  | 'setTimes'
  | 'lock'
  | 'connect';

/** One start of an executable. Its arguments are as the tracer shows them: quoted, and cut short. */
export interface Program {
  readonly file: string;
  readonly args: string;
}

/** One call that names a path. Paths are absolute, and spelled as the program spelled them. */
export interface TracedAccess {
  action: TracedAction;
  readonly path: string;
  /** Whether a link at the end of the path is followed. */
  readonly follows: boolean;
  readonly error: string | undefined;
  /** The arguments, for their flags. */
  readonly flags: string;
  /** The new name, or the target of a symbolic link. */
  readonly to?: string | undefined;
  /** The mode that a new file or directory was asked to have. */
  readonly mode?: number | undefined;
  /** What the process was running, and its umask if it has set one. */
  readonly program: Program;
  readonly umask: number | undefined;
  /** The same for all the calls of one process. */
  readonly process: object;
}

export interface Trace {
  readonly accesses: TracedAccess[];
  /** The ids of its processes and threads. */
  readonly ids: Set<string>;
  /** Undefined unless the program was started and came to its end. */
  status: number | undefined;
  /** Whether it has come to its end, and so have all that it has started. */
  isOver?: boolean;
  /** Its first outside effect. This and `unsupported` complete "a program that ...". */
  outside?: string;
  /** Something that would have gone otherwise outside the namespace. */
  unsupported?: string;
  readsGroups?: boolean;
  /** Bash has failed to get `COLUMNS` and `LINES` from what stands in for a terminal. */
  setsColumns?: boolean;
}

interface TracedCall {
  readonly id: string;
  text: string;
}

interface Process {
  /** Threads share it. */
  readonly context: { cwd: string; umask: number | undefined };
  program: Program;
}

/** A descriptor with its path, or a string. */
interface Operand {
  readonly fd: string | undefined;
  readonly shown: string;
  readonly isDeleted: boolean;
  readonly quoted: string | undefined;
}

const UNFINISHED = ' <unfinished ...>';
const IS_DISPENSABLE = new RegExp(DISPENSABLE);
const NETWORK = /^(connect|bind|listen|accept4?|send(to|m?msg))$/;
const OPERAND = /(AT_FDCWD|\d+)<([^\\>]*(?:\\.[^\\>]*)*)>(\(deleted\))?|AT_FDCWD|"([^\\"]*(?:\\.[^\\"]*)*)"/g;
/** The name is that of a file which stands in for it. */
const ASKS_TERMINAL = /^\d+<[^>]*\.\d\.terminal\b[^,]*, (?!FIO)(\w+)/;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', v: '\v', f: '\f' };

const ACTIONS: [RegExp, TracedAction][] = [
  [/^(l?stat|newfstatat|statx|statfs|f?access|readlink|l?(get|list)xattr|chdir)/, 'look'],
  [/^execve/, 'run'],
  [/^getdents/, 'list'],
  [/^f?truncate/, 'update'],
  [/^mkdir/, 'mkdir'],
  [/^unlink/, 'unlink'],
  [/^rmdir/, 'rmdir'],
  [/^rename/, 'rename'],
  [/^link/, 'link'],
  [/^symlink/, 'symlink'],
  [/^(f?chmod|[fl]?(set|remove)xattr)/, 'chmod'],
  [/^[fl]?chown/, 'chown'],
];

/** What a call's name tells. A program makes hundreds of calls before it has begun its work, so this is worked out once. */
function describeCall(name: string) {
  return {
    forks: /^(clone|v?fork)/.test(name),
    signals: /^(t?g?kill|pidfd_open)/.test(name),
    changesIdentity: /^(chroot|unshare|set\w*id)$/.test(name),
    opens: /^(open|creat)/.test(name),
    setsAttribute: /(set|remove)xattr/.test(name),
    hasTwoPaths: /^(rename|(sym)?link)/.test(name),
    /** Whether it means a link itself, and not what that leads to. */
    isOfName: /^(l(stat|chown|\w+xattr)|readlink|mkdir|unlink|rmdir|rename|(sym)?link)/.test(name),
    action: ACTIONS.find(([pattern]) => pattern.test(name))?.[1],
  };
}

const KNOWN = new Map(TRACED_CALLS.map((name) => [name, describeCall(name)]));

function unescape(text: string): string {
  if (!text.includes('\\')) return text;
  const bytes = text.replace(/\\([0-7]{1,3}|.)/g, (_, code: string) =>
    /\d/.test(code) ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
  return Buffer.from(bytes, 'latin1').toString();
}

/** Whole calls, in the order in which they began. */
function callsIn(text: string): TracedCall[] {
  const calls: TracedCall[] = [];
  const unfinished = new Map<string, TracedCall>();
  const lines = /^(\d+) +(<\.\.\. \w+ resumed>)?(.*)$/gm;
  for (let found; (found = lines.exec(text));) {
    const { 1: id, 2: resumed = '', 3: rest } = found;
    if (resumed && unfinished.has(id)) {
      unfinished.get(id)!.text += rest;
      continue;
    }
    const isWhole = !rest.endsWith(UNFINISHED);
    const call = { id, text: resumed + (isWhole ? rest : rest.slice(0, -UNFINISHED.length)) };
    if (!isWhole) unfinished.set(id, call);
    calls.push(call);
  }
  return calls;
}

/** The operands of a call, and its name with all the rest of its arguments. */
function splitArguments(name: string, args: string): { operands: Operand[]; flags: string } {
  const operands: Operand[] = [];
  let flags = name;
  let end = 0;
  for (let found; (found = OPERAND.exec(args)); end = OPERAND.lastIndex) {
    operands.push({ fd: found[1], shown: found[2] ?? '', isDeleted: Boolean(found[3]), quoted: found[4] });
    flags += `${args.slice(end, found.index)} `;
  }
  return { operands, flags: flags + args.slice(end) };
}

function actionOf(name: string, flags: string): TracedAction | undefined {
  const { opens, action } = KNOWN.get(name)!;
  if (opens) {
    if (/O_PATH|O_TMPFILE|O_DIRECTORY/.test(flags)) return 'look';
    if (name === 'creat' || flags.includes('O_TRUNC')) return 'overwrite';
    return /O_WRONLY|O_RDWR|O_CREAT/.test(flags) ? 'update' : 'read';
  }
  if (name === 'utimensat') return flags.includes('tv_sec') ? 'setTimes' : 'touch';
  if (name === 'flock' || (name === 'fcntl' && /F_(OFD_)?[GS]ETLK|F_SETLEASE/.test(flags))) return 'lock';
  if (flags.includes('AT_REMOVEDIR')) return 'rmdir';
  return action;
}

class TraceReader {
  readonly trace: Trace = { accesses: [], ids: new Set(), status: undefined };
  readonly #processes = new Map<string, Process>();
  readonly #running = new Set<string>();
  /** Files that are open for writing only. If one is emptied next, what it held did not matter. */
  readonly #unread = new Map<string, TracedAccess>();
  readonly #scripts = new Set<string>();
  #hasStarted = false;

  constructor(
    private readonly root: string,
    private readonly upper: string,
    private readonly first: string,
    cwd = '/',
  ) {
    this.#processes.set(first, {
      context: { cwd, umask: undefined },
      program: { file: '', args: '' },
    });
    this.trace.ids.add(first);
  }

  read({ id, text }: TracedCall): void {
    if (text.startsWith('---')) return; // A signal has arrived.
    if (text.startsWith('+++')) return this.#end(id, text);
    const parts = /^(\w+)\((.*)\) += (.*)$/.exec(text) ?? /^(\w+)\((.*)/.exec(text);
    const process = this.#processes.get(id);
    // A thread that dies with its process may leave half a line.
    if (parts === null || process === undefined) {
      if (!text.startsWith('???')) this.trace.unsupported ??= 'could not be followed';
      return;
    }
    const { 1: name, 2: args, 3: result = '?' } = parts;
    const error = /^-1 (\w+)/.exec(result)?.[1];
    const kind = KNOWN.get(name);
    if (!kind) return this.#leave(name, args, process, error);
    if (result.startsWith('?')) {
      if (
        !result.includes('ERESTART') &&
        /^(mkdir|unlink|rmdir|rename|(sym)?link)|O_CREAT|O_TRUNC/.test(text)
      )
        this.trace.unsupported ??= 'is killed while it changes a file';
      return;
    }
    if (kind.forks) return error ? undefined : this.#fork(process, args, result);
    if (kind.signals) return this.#signal(args);
    if (name === 'umask') process.context.umask = parseInt(args, 8);
    else if (name === 'ioctl') this.#control(args, process);
    else if (name === 'getgroups') this.trace.readsGroups = true;
    else if (kind.changesIdentity) this.#changeIdentity(name, args);
    else this.#access(name, args, result, process, error);
  }

  #end(id: string, text: string): void {
    this.#running.delete(id);
    const status = /exited with (\d+)/.exec(text)?.[1];
    if (id === this.first) this.trace.isOver = this.#running.size === 0;
    if (id !== this.first || status === undefined || !this.#hasStarted) return;
    this.trace.status = Number(status);
    if (this.#running.size > 0) this.trace.unsupported ??= 'leaves another running';
  }

  #fork({ context, program }: Process, args: string, child: string): void {
    const id = String(parseInt(child));
    if (args.includes('CLONE_NEW')) this.trace.unsupported ??= 'makes a namespace';
    this.#processes.set(id, { context: args.includes('CLONE_FS') ? context : { ...context }, program });
    this.trace.ids.add(id);
    if (!args.includes('CLONE_THREAD')) this.#running.add(id);
  }

  /** Bash and Python ask for their own ends as they start, which a script cannot tell. */
  #control(args: string, { program }: Process): void {
    const [, request] = ASKS_TERMINAL.exec(args) ?? [];
    if (request === undefined) return;
    const isBash = program.file.endsWith('/bash');
    if (isBash && request === 'TIOCGWINSZ') return void (this.trace.setsColumns = true);
    if (isBash && request === 'TIOCGPGRP') return;
    const hasReached = (access: TracedAccess): boolean =>
      access.program === program && access.path.includes('-packages');
    const isPython = /\/python[\d.]*$/.test(program.file) && !/"-[a-zA-Z]*S/.test(program.args);
    const latest = this.trace.accesses.findLast((access) => access.program === program);
    const isStarting = isBash
      ? latest?.path === '/dev/tty'
      : isPython && !this.trace.accesses.some(hasReached);
    if (!isStarting) this.trace.unsupported ??= 'asks about the terminal';
  }

  #signal(args: string): void {
    if (!this.trace.ids.has(String(Math.abs(parseInt(args))))) this.trace.unsupported ??= 'sends a signal';
  }

  #changeIdentity(name: string, args: string): void {
    const own = String(name.includes('uid') ? globalThis.process.geteuid!() : globalThis.process.getegid!());
    if (!args.split(', ').every((id) => id === '-1' || id === own))
      this.trace.unsupported ??= `calls ${name}`;
  }

  #leave(name: string, args: string, process: Process, error: string | undefined): void {
    if (IS_DISPENSABLE.test(`${name} ${args}`)) return;
    this.trace.outside ??= NETWORK.test(name) ? 'uses the network' : `calls ${name}`;
    const socket = /sun_path="(.*)"/.exec(args)?.[1];
    if (socket !== undefined) {
      const path = unescape(socket.startsWith('/') ? socket : `${process.context.cwd}/${socket}`);
      this.#add({ action: 'connect', path, follows: true, error, flags: '' }, process);
    } else if (/^(syscall_|mknod|mount|ptrace|inotify_add|f?utime|shm|sem|msg)/.test(name)) {
      this.trace.unsupported ??= `calls ${name}`;
    }
  }

  #access(name: string, args: string, result: string, process: Process, error: string | undefined): void {
    // The launcher's own libraries are nothing to the program.
    if (!this.#hasStarted && !/^(chdir|execve)/.test(name)) return;
    const kind = KNOWN.get(name)!;
    // It asks about a file that is open already.
    if (kind.action === 'look' && /, "", [^"]*AT_EMPTY_PATH/.test(args)) return;
    const { operands, flags } = splitArguments(name, args);
    const action = actionOf(name, flags);
    if (action === undefined && name !== 'fchdir') return;
    const paths = this.#pathsIn(name, operands, flags, process);
    const { 0: path, 1: to } = name.startsWith('symlink') ? paths.reverse() : paths;
    if (path === undefined) return;
    if (name.endsWith('chdir') && !error) process.context.cwd = path;
    if (action === undefined) return;
    if (action === 'run' && !error)
      [this.#hasStarted, process.program] = [true, this.#programOf(path, args.slice(args.indexOf(', [')))];
    // Tools that copy a mode do so through the smallest access list too, which holds nothing else.
    if (kind.setsAttribute && !error && !/"system.posix_acl_\w+"(, .*, 28, 0)?$/.test(args))
      this.trace.unsupported ??= 'sets an extended attribute';
    if (/RENAME_(EXCHANGE|WHITEOUT)|RESOLVE_IN_ROOT/.test(flags)) this.trace.unsupported ??= `calls ${name}`;
    // The answer would describe the overlay.
    if (name === 'statfs' && !error && !/^\/(sys|proc|dev)\b/.test(path))
      this.trace.unsupported ??= 'asks about a file system';
    if (name === 'ftruncate' && args.endsWith(', 0') && this.#unread.has(path))
      this.#unread.get(path)!.action = 'overwrite';

    const follows = !kind.isOfName && !/NOFOLLOW|O_EXCL/.test(flags);
    const mode = parseInt(/(?:, |mode=)(0[0-7]+)\b/.exec(flags)?.[1] ?? '666', 8);
    const access = this.#add({ action, path, follows, error, flags, mode, to: to || undefined }, process);
    const opened = /^\d+<(.*)>$/.exec(result)?.[1];
    if (opened === undefined) return;
    const key = unescape(opened).slice(this.root.length);
    if (action === 'update' && flags.includes('O_WRONLY')) this.#unread.set(key, access);
    else this.#unread.delete(key);
  }

  /** For a script, the kernel starts the interpreter that its first line names. */
  #programOf(file: string, args: string): Program {
    const [interpreter, option] = shebangOf(this.upper, file) ?? [];
    if (interpreter === undefined) return { file, args };
    this.#scripts.add(file);
    const first = [interpreter, option, basename(file)].filter(Boolean).map((word) => JSON.stringify(word));
    return { file: interpreter, args: args.replace(/"(\\.|[^"\\])*"(\.\.\.)?/, () => first.join(', ')) };
  }

  #add(
    { action, path, follows, error, flags, mode, to }: Omit<TracedAccess, 'program' | 'umask' | 'process'>,
    process: Process,
  ): TracedAccess {
    const { program, context } = process;
    if (path.includes('\uFFFD') || to?.includes('\uFFFD'))
      this.trace.unsupported ??= 'uses a name that is not UTF-8';
    // Its first line is read only at the end.
    if (this.#scripts.has(to ?? path) && !/^(look|read|run|chmod)$/.test(action))
      this.trace.unsupported ??= 'changes a script that it has run';
    const access = { action, path, follows, error, flags, mode, to, program, umask: context.umask, process };
    this.trace.accesses.push(access);
    return access;
  }

  /** Undefined stands for a descriptor that has no name in the sandbox, such as a pipe. */
  #pathsIn(
    name: string,
    operands: readonly Operand[],
    flags: string,
    { context }: Process,
  ): (string | undefined)[] {
    const paths: (string | undefined)[] = [];
    let base: { path: string | undefined } | undefined;
    for (const { fd, shown, isDeleted, quoted } of operands) {
      if (quoted === undefined) {
        const target = unescape(shown);
        const isNamed = target.startsWith(this.root) && !isDeleted && !target.endsWith(' (deleted)');
        const path = isNamed ? target.slice(this.root.length) || '/' : undefined;
        if (fd === 'AT_FDCWD' && path !== undefined) context.cwd = path;
        base = { path: fd === undefined || fd === 'AT_FDCWD' ? context.cwd : path };
        if (/^f(set|remove)xattr/.test(name)) break;
        continue;
      }
      const text = unescape(quoted);
      const folder = base ? base.path : context.cwd;
      if (text.startsWith('/') || (name.startsWith('symlink') && paths.length === 0)) paths.push(text);
      else if (text === '') paths.push(flags.includes('AT_EMPTY_PATH') ? base?.path : undefined);
      else if (folder !== undefined) paths.push(`${folder}/${text}`);
      else this.trace.unsupported ??= 'uses a directory that has been removed';
      base = undefined;
      if (!KNOWN.get(name)!.hasTwoPaths) break;
    }
    return base ? [base.path] : paths;
  }
}

/** The program's part begins where `launcher` has been started. `root` is how the tracer sees the program's `/`. */
export function readTrace(text: string, root: string, upper: string, launcher: string): Trace | undefined {
  const calls = callsIn(text);
  const start = calls.findIndex((call) => call.text.startsWith(`execve("${launcher}"`));
  if (start < 0) return undefined;
  const reader = new TraceReader(root, upper, calls[start].id);
  for (const call of calls.slice(start + 1)) reader.read(call);
  return reader.trace;
}

/**
 * For a program that the tracer or one of the `shells` has started in `folder`, on the real disk. Undefined if it has
 * not been started.
 */
export function readPlainTrace(
  text: string,
  folder: string,
  shells: readonly string[] = [],
): Trace | undefined {
  const calls = callsIn(text).filter(({ id }) => !shells.includes(id));
  const endings = shells.length > 0 ? /= (0|-1 ENOEXEC .*)$/ : /= 0$/;
  const start = calls.findIndex((call) => call.text.startsWith('execve(') && endings.test(call.text));
  if (start < 0) return undefined;
  const reader = new TraceReader('', '', calls[start].id, folder);
  // A shell may run such a script itself, and what it reads for that would be taken for the launcher's.
  if (!calls[start].text.endsWith('= 0')) reader.trace.unsupported = 'has no #! line';
  for (const call of calls.slice(start)) reader.read(call);
  return reader.trace;
}
