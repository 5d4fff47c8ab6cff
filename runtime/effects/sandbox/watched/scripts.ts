// The code that shells and interpreters have run.
import { basename } from 'node:path';
import { disk, withDescriptor } from '../../files/store/disk.js';
import type { SandboxRequest } from '../sandbox.js';
import type { TracedAccess } from './trace.js';

export type DirectoryUse = 'nothing' | 'time' | 'time and shape';

export const SHELL = /^(ba|da)?sh$/;
export const CODE_FILE = /\.([cm]?[jt]s|pyc?|p[lm]|rb)$/;
export const STANDARD_LIBRARY =
  /\/lib(64)?\/(python[\d.]*|ruby)\b(?!.*\/(\w+-packages|gems)\/)|^\/usr\/.*\/perl[^/]*\//;
const NO_SCRIPT = /^\/(dev|proc|sys|etc\/ssl|usr\/(lib|share)\/(locale|ssl|zoneinfo))\/|\.(so[.\d]*|cache)$/;
const MOST_SCRIPT_BYTES = 1 << 20;
const SHEBANG_BYTES = 256;
const READS_STDIN = /^, \["[^"]*"(, "-\w*")*\]|"-\w*s"/;
const UNREAD_TEST = /-N\b/;

/** Undefined stands for a text that could not be read, which may hold anything. */
function mayName(texts: readonly (string | undefined)[], name: RegExp): boolean {
  return texts.some((text) => text === undefined || name.test(text));
}

/** The interpreter that a script's first line names, and its option. `upper` holds the files that differ from the real ones. */
export function shebangOf(upper: string, path: string): [interpreter: string, option: string] | undefined {
  const file = [upper + path, path].find(disk.existsSync);
  if (file === undefined || !disk.statSync(file).isFile()) return undefined;
  const start = Buffer.alloc(SHEBANG_BYTES);
  withDescriptor(file, 'r', (fd) => disk.readSync(fd, start));
  const [, interpreter, option] = /^#![ \t]*(\/\S+)[ \t]*(.*)\n/.exec(start.toString()) ?? [];
  return interpreter === undefined ? undefined : [interpreter, option];
}

export class Scripts {
  #asksIfUnread: boolean | undefined;

  /** `accesses` are all of the program's. `upper` holds the files that differ from the real ones. */
  constructor(
    private readonly accesses: readonly TracedAccess[],
    private readonly request: SandboxRequest,
    private readonly upper: string,
  ) {}

  /** Whether any text that a shell may have run has the operator `-N`. */
  get asksIfUnread(): boolean {
    const readsStdin = ({ action, program }: TracedAccess): boolean =>
      action === 'run' && SHELL.test(basename(program.file)) && READS_STDIN.test(program.args);
    return (this.#asksIfUnread ??=
      this.accesses.some(readsStdin) ||
      mayName([...this.#shellTexts(), ...Object.values(this.request.env).filter(Boolean)], UNREAD_TEST));
  }

  get usesColumns(): boolean {
    return mayName(this.#shellTexts(), /\b(COLUMNS|LINES)\b/);
  }

  /** The command, its input, and what shells and `make` have read. */
  #shellTexts(): (string | undefined)[] {
    const { args, input } = this.request;
    const files = this.accesses.filter(({ action, error, path, program }) => {
      const name = basename(program.file);
      return action === 'read' && !error && !NO_SCRIPT.test(path) && (SHELL.test(name) || name === 'make');
    });
    return [
      ...args,
      input?.toString('latin1', 0, MOST_SCRIPT_BYTES) ?? '',
      ...files.map(({ path }) => this.#textOf(path)),
    ];
  }

  #textOf(path: string): string | undefined {
    const file = [this.upper + path, path].find(disk.existsSync);
    const stats = file === undefined ? undefined : disk.statSync(file);
    if (stats === undefined || stats.size > MOST_SCRIPT_BYTES) return undefined;
    return stats.isFile() ? disk.readFileSync(file!, 'latin1') : '';
  }
}
