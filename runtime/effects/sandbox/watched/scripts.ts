// The code that shells and interpreters have run. It can use a detail of a directory only if it has a name for it.
import { basename } from 'node:path';
import { disk, withDescriptor } from '../../files/store/disk.js';
import type { SandboxRequest } from '../sandbox.js';
import type { Program, TracedAccess } from './trace.js';

export type DirectoryUse = 'nothing' | 'time' | 'time and size' | 'time and shape';

export const SHELL = /^(ba|da)?sh$/;
export const CODE_FILE = /\.([cm]?[jt]s|pyc?|p[lm]|rb)$/;
export const STANDARD_LIBRARY =
  /\/lib(64)?\/(python[\d.]*|ruby)\b(?!.*\/(\w+-packages|gems)\/)|^\/usr\/.*\/perl[^/]*\//;
const LIBRARY = /\/(\w+-packages|node_modules|gems)\//;
const NO_SCRIPT = /^\/(dev|proc|sys|etc\/ssl|usr\/(lib|share)\/(locale|ssl|zoneinfo))\/|\.(so[.\d]*|cache)$/;
const MOST_SCRIPT_BYTES = 1 << 20;
const SHEBANG_BYTES = 256;
const READS_STDIN = /^, \["[^"]*"(, "-\w*")*\]|"-\w*s"/;
const TIME_TEST = /-(nt|ot|N)\b/;
/** Compiled Python holds the names of its source, and the byte after one may be an `r` or a `z`. */
const STAT = /(?<![a-z])[lf]?stat(?![a-qs-y])/;
const LINKS = /(?<!u)nlink/;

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
  #comparesTimes: boolean | undefined;
  readonly #readsLinks = new Map<Program, boolean>();

  /** `accesses` are all of the program's. `upper` holds the files that differ from the real ones. */
  constructor(
    private readonly accesses: readonly TracedAccess[],
    private readonly request: SandboxRequest,
    private readonly upper: string,
  ) {}

  /** Whether any text that a shell may have run has the operator. */
  get comparesTimes(): boolean {
    const readsStdin = ({ action, program }: TracedAccess): boolean =>
      action === 'run' && SHELL.test(basename(program.file)) && READS_STDIN.test(program.args);
    return (this.#comparesTimes ??=
      this.accesses.some(readsStdin) ||
      mayName([...this.#shellTexts(), ...Object.values(this.request.env).filter(Boolean)], TIME_TEST));
  }

  get usesColumns(): boolean {
    return mayName(this.#shellTexts(), /\b(COLUMNS|LINES)\b/);
  }

  /** Whether an interpreter's code can get at the link count of a file. */
  mayReadLinks(program: Program): boolean {
    if (!this.#readsLinks.has(program)) this.#readsLinks.set(program, this.#namesLinks(program));
    return this.#readsLinks.get(program)!;
  }

  #namesLinks(program: Program): boolean {
    const own = this.#shellTexts();
    const libraries: (string | undefined)[] = [];
    for (const { action, error, path } of this.accesses.filter((each) => each.program === program)) {
      if (action !== 'read' || error || NO_SCRIPT.test(path) || STANDARD_LIBRARY.test(path)) continue;
      const text = this.#textOf(path);
      // A long file of another kind is data.
      if (text !== undefined || CODE_FILE.test(path)) (LIBRARY.test(path) ? libraries : own).push(text);
    }
    // A script may print all that `stat` gives. Most libraries call it, so theirs counts by the fields that they name.
    return mayName(own, STAT) || mayName([...own, ...libraries], LINKS);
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
