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
export interface Request extends Command {
  /** A superset of the paths that the command names. They only predict what the program will use. */
  readonly words: readonly string[];
  /** What a synchronous call feeds the program. */
  readonly input: Buffer | undefined;
  readonly inheritsStdin: boolean;
}

/** One run of a program apart from the real files: files in, run, changes out. Making it puts the files in. */
export interface Sandbox {
  /** What is really started. */
  readonly command: Command;
  /** Whether the paths that the program sees begin with the sandbox's folder. */
  readonly showsFolder: boolean;
  /** Once the program has ended: whether it can be started again without doing anything twice. */
  readonly isRepeatable: boolean;
  /** Once its changes are taken: for how long the program ran under a tracer, if it did. */
  readonly tracedMs?: number;
  /** Whether the program had all the files that it reached for. If not, the next sandbox will have more. */
  wasSufficient(): boolean;
  /** Makes the program's reads and changes the call's own, given how `command` ended. Gives the program's status. */
  takeChanges(status: number, stderr: Buffer): number;
  dispose?(): void;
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
