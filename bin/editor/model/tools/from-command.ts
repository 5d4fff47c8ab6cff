// Makes a component from a command line that works. Its values become parameters, with themselves as defaults.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type ComponentParameter, OWN_FOLDER } from '../../../../runtime/workflows/component-parts.js';
import { NUMERAL } from '../../../../runtime/workflows/values.js';
import { nameFrom } from '../names.js';
import { addParameter, type ComponentDraft, holeOf, literal } from './draft.js';
import { commandOf, type ScriptWord } from './script.js';
import { type ShellToken, splitCommand } from './shell.js';

/** By their paths from the workflow's folder. */
export type KnownFiles = ReadonlyMap<string, 'file' | 'program' | 'folder'>;

const INTERPRETER = /^(python[\d.]*|node|tsx|perl|ruby|Rscript|julia|octave|lua|php|(ba|z)?sh|g?awk|java)$/;
const SCRIPT = /\.(py|[cm]?[jt]s|pl|rb|r|jl|m|lua|php|sh|awk|jar)$/i;
const FILE_NAME = /^[^\s=:]*\.[A-Za-z][A-Za-z\d]{0,7}$/;
const OUTPUT_FLAG = /^(o|out.*|.*[-_]out(put|file)?|log|report)$/i;
const THREADS_FLAG = /^(@|(num[-_]?|n)?(threads?|cpus?|cores))$/i;
const STREAMS: Readonly<Record<string, 'stdin' | 'stdout' | 'stderr'>> = {
  '<': 'stdin',
  '>': 'stdout',
  '1>': 'stdout',
  '2>': 'stderr',
};

/** Whether the word is the script of the interpreter that the words before it start. */
export function isScriptOf([program, ...rest]: readonly string[], word: string): boolean {
  const isFirst = rest.every((each) => each.startsWith('-'));
  return isFirst && INTERPRETER.test(program.split('/').at(-1)!) && SCRIPT.test(word);
}

function tokensOf(line: string): ShellToken[] {
  // Manuals show a prompt, and word processors change quotes and dashes.
  const typed = line.trim().replace(/^[$%>] /, '');
  const changed = /(?:^|\s)([“”‘’–—])/.exec(typed)?.[1];
  if (changed)
    throw new Failure(
      `The command has ${changed}, as a word processor writes it.`,
      `Type " ' or - in its place.`,
    );
  const tokens = splitCommand(typed);
  if (tokens.some(({ source }) => source === '<<'))
    throw new Failure('The command has a here-document.', 'Put that text in a file, and read it with <.');
  if (tokens.every(({ isOperator }) => isOperator))
    throw new Failure('There is no command.', 'Paste one as you would type it in a terminal.');
  return tokens;
}

class CommandReader {
  readonly #files: KnownFiles;
  readonly #parameters: Record<string, ComponentParameter> = {};
  /** A file that is named twice is one parameter. */
  readonly #holes = new Map<string, string>();
  #cores: string | undefined;

  constructor(files: KnownFiles) {
    this.#files = files;
  }

  read(tokens: ShellToken[]): ComponentDraft {
    const needsShell = tokens.some(
      ({ source, text }, i) =>
        text === undefined && !(source in STREAMS && tokens[i + 1]?.text !== undefined),
    );
    const words: ScriptWord[] = [];
    const env: Record<string, string> = {};
    const streams: Partial<Record<(typeof STREAMS)[string], string>> = {};
    const programs: string[] = [];
    /** The plain words of the present program so far. */
    let before: string[] = [];
    for (const [i, { source, text, isOperator }] of tokens.entries()) {
      const redirection = tokens[i - 1]?.isOperator ? /[<>]$/.exec(tokens[i - 1].source)?.[0] : undefined;
      const variable = before.length === 0 && /^([A-Za-z_]\w*)=/.exec(source)?.[1];
      if (text === undefined || (variable && needsShell)) {
        if (needsShell) words.push({ code: source });
        if (isOperator && !/[<>]/.test(source)) before = [];
        else if (!isOperator && !variable && !redirection) before.push(source);
      } else if (redirection) {
        const word = text.startsWith('/dev/')
          ? text
          : this.#value(text, redirection === '<' ? 'input' : 'output', true);
        if (needsShell) words.push(word);
        else streams[STREAMS[tokens[i - 1].source]] = word;
      } else if (variable) env[variable] = literal(text.slice(variable.length + 1));
      else {
        if (before.length === 0 || isScriptOf(before, text)) programs.push(text);
        words.push(this.#word(text, before));
        before.push(text);
      }
    }
    const names = programs.map((program) => program.split('/').at(-1)!);
    const main = (names.find((name) => !INTERPRETER.test(name)) ?? names[0] ?? '').replace(/\.\w+$/, '');
    return {
      name: nameFrom(main, 'tool'),
      description: `Runs ${main || 'a command'}.`,
      parameters: this.#parameters,
      ...commandOf(words, this.#parameters, env),
      ...streams,
      cores: this.#cores,
      notes: needsShell
        ? ['The command needs a shell, so bash runs it, and gets the values as variables.']
        : [],
    };
  }

  #word(text: string, before: readonly string[]): string {
    // Jobs run in folders of their own, so programs and scripts are named from the component's.
    if (before.length === 0 ? text.includes('/') : isScriptOf(before, text))
      return text.startsWith('/')
        ? literal(text)
        : `${holeOf(OWN_FOLDER)}/${literal(text.replace(/^\.\//, ''))}`;
    if (before.length === 0 || text === '' || /^--?$/.test(text)) return literal(text);
    const [, prefix, key, value] = /^(-{0,2}([A-Za-z][\w.-]*)=)(.+)$/s.exec(text) ?? [];
    if (prefix) return prefix + this.#value(value, key);
    if (text.startsWith('-') && !NUMERAL.test(text)) return literal(text);
    const flag = /^--?([A-Za-z@][\w.-]*)$/.exec(before.at(-1)!)?.[1];
    // A script in quotes, or a subcommand such as the `sort` of `samtools sort`, is part of the tool.
    const isCode =
      INTERPRETER.test(before[0]) && !before.some((word) => SCRIPT.test(word)) && /[\s(){};]/.test(text);
    const isSubcommand = before.length === 1 && /^[A-Za-z][\w-]*$/.test(text) && !this.#files.has(text);
    return isCode || isSubcommand ? literal(text) : this.#value(text, flag);
  }

  #value(text: string, flag: string | undefined, isFile = false): string {
    const known = this.#holes.get(text);
    if (known) return known;
    const kind = this.#files.get(text.replace(/^\.\/|\/$/g, ''));
    const isNumber = !isFile && NUMERAL.test(text);
    const isThreads = /^\d+$/.test(text) && THREADS_FLAG.test(flag ?? '');
    const looksLikeFile = isFile || kind !== undefined || FILE_NAME.test(text);
    const saysOutput = OUTPUT_FLAG.test(flag ?? '') || (!kind && /^(out|result)/i.test(text));
    let type: ComponentParameter['type'] = 'text';
    // One that was typed as 10 may well be meant to take 0.5 too.
    if (isNumber) type = isThreads ? 'integer' : 'number';
    else if (/^(true|false)$/.test(text)) type = 'boolean';
    else if (looksLikeFile) type = saysOutput ? 'output' : kind === 'folder' ? 'folder' : 'file';
    const isPath = type === 'file' || type === 'folder' || type === 'output';
    const usual = type === 'output' ? 'output' : isPath ? 'input' : 'value';
    const wanted = isThreads ? 'threads' : flag === undefined || (isPath && flag.length === 1) ? usual : flag;
    const hole = holeOf(addParameter(this.#parameters, wanted, { type, default: text }));
    if (isPath) this.#holes.set(text, hole);
    if (isThreads) this.#cores ??= hole;
    return hole;
  }
}

/** With its defaults, the component runs the same command. Throws a `Failure` if the line cannot be read. */
export function draftFromCommand(line: string, files: KnownFiles = new Map()): ComponentDraft {
  return new CommandReader(files).read(tokensOf(line));
}
