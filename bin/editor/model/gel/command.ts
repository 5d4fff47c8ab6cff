// Makes a job's attributes from a command line as it is typed in a shell.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  type Attribute,
  attributeOf,
  constantOf,
  type GelExpression,
  type GelJob,
  termsOf,
} from '../../../../compiler/frontends/gel/model.js';
import { isScriptOf } from '../tools/from-command.js';
import { quoteWord, type ShellToken, splitCommand } from '../tools/shell.js';
import { setAttribute } from './definitions.js';
import type { GelDocument, GelStep } from './document.js';
import { constantValue, describeValue, fromTemplate } from './values.js';

export type JobAttributes = Partial<Record<Attribute['name'], GelExpression[]>>;

const REDIRECTIONS: Partial<Record<string, Attribute['name']>> = {
  '<': 'stdin',
  '>': 'stdout',
  '1>': 'stdout',
  '2>': 'stderr',
};
const SHELL_WORD = /^(\w+=|(cd|export|set|for|while|if|exit|source|\.|!)$)/;
/** Debian's sh refuses these, or reads them otherwise: it takes `&>` for a job in the background. */
const BASH_SYNTAX = /&>|\|&|[<>]\(|<<<|\[\[|(?<!\$)\{[^\s}]*(,|\.\.)[^\s}]*\}|\b(source|pipefail)\b/;
const VARIABLE = /(?<!\$)\$\{([A-Za-z_]\w*)((?:\.[A-Za-z_]\w*)?(?:%[^}]+)?)\}/g;

/** Values reach the script as variables of its environment, so none is ever read as code. */
function throughShell(
  line: string,
  tokens: readonly ShellToken[],
  visible: readonly string[],
): JobAttributes {
  const env: string[] = [];
  const variableFor = (template: string): string => {
    const stem = template.replaceAll(/\W+/g, '_').replaceAll(/^_|_$/g, '');
    let name = stem;
    while (env.some((each) => each.startsWith(`${name}=`) && each !== `${name}=${template}`)) name += '_';
    if (!env.includes(`${name}=${template}`)) env.push(`${name}=${template}`);
    return `\${${name}}`;
  };
  const pieces = tokens.map(({ source }) =>
    source.replaceAll(/'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+/gs, (part) => {
      const [before, after] = part.startsWith("'")
        ? [`'"`, `"'`]
        : part.startsWith('"')
          ? ['', '']
          : ['"', '"'];
      return part.replaceAll(VARIABLE, (whole, name: string) =>
        visible.includes(name) ? before + variableFor(whole) + after : whole,
      );
    }),
  );
  // Spacing has a meaning, as in `;;` or a here-document.
  const ends = [0, ...tokens.map(({ start, source }) => start + source.length)];
  const script = pieces.map((piece, i) => line.slice(ends[i], tokens[i].start) + piece).join('');
  const unquoted = script.replaceAll(/'[^']*'|"(?:[^"\\]|\\.)*"/gs, 'x');
  return {
    exec: [constantValue(BASH_SYNTAX.test(unquoted) ? 'bash' : 'sh')],
    args: ['-c', script].map(constantValue),
    env: env.map(fromTemplate),
  };
}

/** `visible` are the variables that `${...}` may name. `files` are those of the workflow's folder. */
export function jobFromCommand(
  line: string,
  visible: readonly string[],
  files: readonly string[] = [],
): { name: string; attributes: JobAttributes } {
  const tokens = splitCommand(line.trim(), true);
  if (tokens.length === 0) throw new Failure('There is no command.', 'Type a program and its arguments.');
  const words: string[] = [];
  const redirected: JobAttributes = {};
  let needsShell = SHELL_WORD.test(tokens[0].source);
  for (let i = 0; i < tokens.length; i++) {
    const key = tokens[i].isOperator ? REDIRECTIONS[tokens[i].source] : undefined;
    const text = (key ? tokens[++i] : tokens[i])?.text;
    const value = fromTemplate(text ?? '');
    needsShell ||=
      text === undefined ||
      termsOf(value).some((term) => term.kind === 'variable' && !visible.includes(term.name));
    if (key) redirected[key] = [value];
    else words.push(text ?? '');
  }
  const own = (word: string): string | undefined => files.find((file) => file === word.replace(/^\.\//, ''));
  const script = words.findIndex((word, i) => i > 0 && isScriptOf(words.slice(0, i), word));
  const name = (words[Math.max(script, 0)] ?? '').replace(/^.*\/|\.\w+$/g, '');
  if (needsShell || words.length === 0)
    return { name, attributes: throughShell(line.trim(), tokens, visible) };
  // A job starts in a directory of its own, where an interpreter would not find the script.
  const [, folder, file] = /^(?:(.*)\/)?(.+)$/.exec(own(words[script] ?? '') ?? '') ?? [];
  const [exec, ...args] = (file ? words.with(script, file) : words).map(fromTemplate);
  return {
    name,
    attributes: { exec: [exec], args, ...(file && { cmdir: [constantValue(folder ?? '.')] }), ...redirected },
  };
}

/** The script of a job that only runs a shell on it. */
export function scriptOf(job: GelJob): string | undefined {
  const [shell, flag, script, ...rest] = [...attributeOf(job, 'exec'), ...attributeOf(job, 'args')].map(
    constantOf,
  );
  return /^(ba)?sh$/.test(shell ?? '') && flag === '-c' && rest.length === 0 ? script : undefined;
}

/** Each of the `visible` variables that the script names as `${name}` is added to the job's environment. */
export function setScript(
  document: GelDocument,
  job: GelJob,
  typed: string,
  visible: readonly string[],
  step: GelStep,
): GelDocument {
  const env = [...attributeOf(job, 'env')];
  const script = typed.replaceAll(
    /\$\{([A-Za-z_]\w*)(?:\.(\w+))?/g,
    (whole, name: string, column?: string) => {
      if (!visible.includes(name)) return whole;
      const key = column ? `${name}_${column}` : name;
      if (!env.some((each) => describeValue(each).startsWith(`${key}=`)))
        env.push(fromTemplate(`${key}=${whole}}`));
      return `\${${key}`;
    },
  );
  const next = setAttribute(document, job, 'args', ['-c', script].map(constantValue));
  return setAttribute(
    next,
    next.script.jobs[document.script.jobs.indexOf(job)],
    'env',
    env,
    next.step(step.id),
  );
}

/** A job as one line, for showing. */
export function describeCommand(valuesOf: (name: Attribute['name']) => readonly string[]): string {
  const words = [...valuesOf('exec'), ...valuesOf('args')];
  const redirections = ['<', '>'].flatMap((sign) =>
    valuesOf(REDIRECTIONS[sign]!).map((file) => ` ${sign} ${file}`),
  );
  const isScript = /^(ba)?sh$/.test(words[0]) && words[1] === '-c' && words.length > 2;
  return (
    (isScript ? words[2].replaceAll('$${', '${') : words.map((word) => quoteWord(word, true)).join(' ')) +
    redirections.join('')
  );
}
