import type { ChildProcess } from 'node:child_process';
import { threadId } from 'node:worker_threads';
import type { Scope } from '../files/calls/scope.js';
import type { StreamKind } from '../io/terminal.js';

/** A program to start. */
export interface Command {
  readonly file: string;
  readonly argv0: string;
  readonly args: readonly string[];
  /** As the task spelled it. */
  readonly cwd: string;
  readonly env: Readonly<NodeJS.ProcessEnv>;
}

/** What a sandbox is made for. */
export interface SandboxRequest extends Command {
  /** A superset of the paths that the command names. They only predict what the program will use. */
  readonly words: readonly string[];
  /** What a synchronous call feeds the program. */
  readonly input: Buffer | undefined;
  readonly inheritsStdin: boolean;
  /** The kinds of the main program's streams that it inherits. */
  readonly inherits: readonly StreamKind[];
}

/** Where a stream of a program leads. A descriptor `lasts` if it is the same open file for the life of the thread. */
export type Stream = 'pipe' | 'ignore' | { readonly fd: number; readonly lasts?: boolean; drain?(): number };

/** Starts a command as the child that the task has asked for. */
export type Spawn = (command: Command, streams: readonly Stream[]) => ChildProcess;

export interface Limits {
  readonly input?: Buffer | undefined;
  readonly timeoutMs?: number | undefined;
  /** Of its output. */
  readonly maxBytes: number;
}

export interface ProgramEnd {
  /** For `takeChanges`. Null if it was stopped. */
  readonly status: number | null;
  readonly pid: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** One run of a program apart from the real files: files in, run, changes out. Making it puts the files in. */
export interface Sandbox {
  /** Runs the program to its end. */
  run(streams: readonly Stream[], limits: Limits): ProgramEnd;
  /** Starts it for a task that awaits it. */
  start(streams: readonly Stream[], spawn: Spawn): void;
  /** Whether the paths that the program sees begin with the sandbox's folder. */
  readonly showsFolder: boolean;
  /** Once the program has ended: whether it can be started again without doing anything twice. */
  readonly isRepeatable: boolean;
  /** Whether the program has reported an error that its sandbox may have caused, after which its tag allows a repeat. */
  readonly hasFailed?: boolean;
  /** Once its changes are taken: which of the call's own files it has used, if that is known. */
  readonly usedOwnFiles?: ReadonlySet<string>;
  /** Once its changes are taken: for how long the program ran under a tracer, if it did. */
  readonly tracedMs?: number;
  /** Whether the program had all the files that it reached for. If not, the next sandbox will have more. */
  wasSufficient(): boolean;
  /** Makes the program's reads and changes the call's own, given how its run ended. Gives the program's status. */
  takeChanges(status: number, stderr: Buffer): number;
  /** Removes the sandbox. Its processes are stopped, unless its changes `wereTaken`. */
  dispose(wereTaken: boolean): void;
}

let folders = 0;

/** For a sandbox. No name comes twice, since a folder may be removed after its call has begun again. */
export function newFolder({ files }: Scope): string {
  return `${files.staging.newPath()}-${threadId}-${folders++}`;
}

const MAX_LEARNED_PATHS = 1024;

/** The undeclared paths that each program has turned out to need on this thread. */
export class Lessons<Need> {
  readonly #byProgram = new Map<string, Map<string, Need>>();

  of({ file, args }: Command): Map<string, Need> {
    // The first two words, such as an interpreter and its script.
    const program = [file, ...args]
      .join(' ')
      .replace(/^\S*sh -c /, '')
      .split(' ', 2)
      .join(' ');
    return this.#byProgram.get(program) ?? this.#byProgram.set(program, new Map()).get(program)!;
  }

  add(command: Command, needs: ReadonlyMap<string, Need>): void {
    const known = this.of(command);
    if (known.size + needs.size > MAX_LEARNED_PATHS) known.clear();
    for (const [path, need] of needs) known.set(path, need);
  }
}
