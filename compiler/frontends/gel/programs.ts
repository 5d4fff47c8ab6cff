// The programs that a call really runs, for a drawing: not `sh`, but what its script starts.
import path from 'node:path';
import {
  attributeOf,
  type GelCall,
  type GelExpression,
  type GelScript,
  type Term,
  valuesFor,
} from './model.js';
import { printTerm } from './print.js';

const SHELL = /^(ba|da|k|z)?sh$/;
const INTERPRETER = /^(python[\d.]*|node|perl|ruby|Rscript|julia|java)$/;
const WRAPPER =
  /^(env|exec|nice|nohup|time|timeout|xargs|command|mpirun|mpiexec|srun|if|then|else|elif|while|until|do|!|\{)$/;
const SHELL_WORD =
  /^(cd|set|export|unset|for|case|fi|done|esac|exit|true|false|test|read|trap|mkdir|echo|printf|[[:.}]+)$/;
const MOST_SHOWN = 3;

function programsIn(words: readonly string[]): string[] {
  const start = words.findIndex((word) => !WRAPPER.test(word) && !/^(-|\w+=|\d|\$\w+$)/.test(word));
  if (start < 0) return [];
  const name = path.basename(words[start]);
  const rest = words.slice(start + 1);
  const operand = rest.find((word) => !word.startsWith('-'));
  if (SHELL.test(name) && operand !== undefined)
    return rest.some((word) => /^-[a-z]*c$/.test(word))
      ? programsInScript(operand, rest.slice(rest.indexOf(operand) + 1))
      : [path.basename(operand)];
  return [INTERPRETER.test(name) && /^\S+\.\w+$/.test(operand ?? '') ? path.basename(operand!) : name];
}

function programsInScript(script: string, args: readonly string[]): string[] {
  const commands: string[][] = [[]];
  const text = script
    .replace(/\d?>&\d/g, '')
    .replace(/\$(\d)/g, (all, index: string) => args[Number(index)] ?? all);
  for (const [token] of text.matchAll(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s|;&()"'])+|[|;&()\n]/g)) {
    if (/^[|;&()\n]$/.test(token)) commands.push([]);
    else commands.at(-1)!.push(token.replace(/["']/g, ''));
  }
  const names = commands.flatMap(programsIn).filter((name) => /^[\w.[:]/.test(name));
  const real = names.filter((name) => !SHELL_WORD.test(name));
  return real.length > 0 ? real : names.slice(0, 1);
}

/** A variable that has no value yet stands for itself. */
function textOf({ first, rest }: GelExpression, known: ReadonlyMap<string, string>): string {
  const valueOf = (term: Term): string =>
    term.kind === 'variable' ? (known.get(term.name) ?? printTerm(term)) : term.value;
  return rest.reduce(
    (text, { operator, term }) => (operator === '.' ? text + valueOf(term) : text),
    valueOf(first),
  );
}

function wordsOfCall({ variables, jobs, imports = [] }: GelScript, call: GelCall): string[] {
  const job = jobs.find(({ name }) => name === call.name);
  if (!job) {
    const { command = [], workflow } = imports.find(({ name }) => name === call.name)?.component ?? {};
    return workflow === undefined ? command.filter((word) => typeof word === 'string') : [workflow];
  }
  const known = new Map<string, string>();
  for (const { name, value } of variables) known.set(name, textOf(value, known));
  const given = valuesFor(
    call,
    job.parameters.map(({ name }) => name),
  );
  for (const [name, text] of [...given].map(([key, value]) => [key, textOf(value, known)]))
    known.set(name, text);
  return [...attributeOf(job, 'exec'), ...attributeOf(job, 'args')].map((value) => textOf(value, known));
}

export function describePrograms(script: GelScript, call: GelCall): string {
  const words = wordsOfCall(script, call);
  const names = [...new Set(programsIn(words))];
  if (names.length === 0) return words[0] ?? '';
  return names.slice(0, MOST_SHOWN).join(', ') + (names.length > MOST_SHOWN ? ', …' : '');
}
