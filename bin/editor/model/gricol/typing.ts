// What a user types into a form for a list of values or for a command, and back.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { Component } from '../../../../runtime/workflows/component.js';
import { NUMERAL } from '../../../../runtime/workflows/values.js';
import { isScriptOf, type KnownFiles } from '../tools/from-command.js';
import { quoteWord, splitCommand } from '../tools/shell.js';
import {
  getIn,
  itemsOf,
  scalarText,
  typedScalar,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { addInput } from './modules.js';
import { setValue } from './study.js';

const ITEM = /\s*(?:"((?:[^"]|"")*)"\s*|((?:\$\{[^}]*\}|[^,])*))(?:,|$)/y;

/** Values with commas between them. Numbers may have spaces instead, as a pasted column has. Quotes make text. */
export function readValues(text: string): YamlValue[] {
  const words = text.trim().split(/[\s;]+/);
  if (words.every((word) => NUMERAL.test(word))) return words.map(typedScalar);
  if (
    words.length > 1 &&
    words.some((word) => /\d,\d/.test(word)) &&
    words.every((word) => NUMERAL.test(word.replace(',', '.')))
  )
    throw new Failure('A comma separates two values here.', 'Write decimals with a point, as in 1.5.');
  const values: YamlValue[] = [];
  for (ITEM.lastIndex = 0; ITEM.lastIndex < text.length;) {
    const [, quoted, bare] = ITEM.exec(text)!;
    if (quoted !== undefined) values.push(quoted.replaceAll('""', '"'));
    else if (bare.trim()) values.push(typedScalar(bare.trim()));
  }
  return values;
}

export function showValues(values: readonly YamlValue[]): string {
  const show = (value: YamlValue): string => {
    const text = scalarText(value);
    const rest = text.replace(/\$\{[^}]*\}/g, 'x');
    const isClear =
      typeof value !== 'string' ||
      (typedScalar(text) === text && !/^$|^[\s"]|\s$|,|^[-+.\d\s;e]+$/i.test(rest));
    return isClear ? text : `"${text.replaceAll('"', '""')}"`;
  };
  return values.map(show).join(', ');
}

export function showCommand(module: YamlValue | undefined): string {
  const show = (word: YamlValue | undefined): string => quoteWord(scalarText(word), true);
  const streams = Object.entries({ stdin: '<', stdout: '>' }).flatMap(([key, sign]) => {
    const file = getIn(module, [key]);
    return file === undefined ? [] : [sign, show(file)];
  });
  return [...itemsOf(getIn(module, ['command'])).map(show), ...streams].join(' ');
}

export function readCommand(line: string): { words: string[]; stdin?: string; stdout?: string } {
  const tokens = splitCommand(line, true).filter(({ source }) => source !== '\n');
  const command: ReturnType<typeof readCommand> = { words: [] };
  for (let i = 0; i < tokens.length; i++) {
    const { source, text, isOperator } = tokens[i];
    const file = tokens.at(i + 1)?.text;
    if (text !== undefined) command.words.push(text);
    else if ((source === '<' || source === '>') && file !== undefined)
      command[tokens[i++].source === '<' ? 'stdin' : 'stdout'] = file;
    else
      throw new Failure(
        `No shell reads this command, so ${source} would not work.`,
        isOperator
          ? 'For a pipe, make a new component from the command.'
          : 'Put quotes round it, or make a new component from the command.',
      );
  }
  return command;
}

/**
 * A run has a folder of its own, so a new word that names a file of the study's folder is made to reach it: a program or
 * a script by its path, and any other file as a copy.
 */
export function setCommand(
  data: YamlMap,
  block: string,
  module: YamlPath,
  line: string,
  files: KnownFiles,
): void {
  const { words, stdin, stdout } = readCommand(line);
  const old = itemsOf(getIn(data, [...module, 'command']));
  const reach = (word: string): string => (files.get(word) ? addInput(data, block, module, word) : word);
  const command = words.map((word, i) => {
    const kept = [...old.slice(i), ...old].find((each) => scalarText(each) === word);
    const file = word.replace(/^\.\//, '');
    if (kept !== undefined || !files.has(file)) return kept ?? typedScalar(word);
    if (i === 0) return files.get(file) === 'folder' ? word : `./${file}`;
    if (isScriptOf(words.slice(0, i), file)) return `\${study}/${file}`;
    // A folder is seldom meant by a bare word, such as the `run` of a subcommand.
    return files.get(file) === 'folder' && !word.includes('/') ? word : reach(file);
  });
  setValue(data, [...module, 'command'], command.length > 0 ? command : undefined);
  const isNew = (key: string, file = ''): boolean => file !== scalarText(getIn(data, [...module, key]));
  if (isNew('stdin', stdin)) setValue(data, [...module, 'stdin'], stdin && reach(stdin));
  if (isNew('stdout', stdout)) setValue(data, [...module, 'stdout'], stdout);
}

/** Has those files of the study's folder copied to each run which a component takes by default. */
export function reachFiles(
  data: YamlMap,
  block: string,
  module: YamlPath,
  files: KnownFiles,
  component?: Component,
): void {
  for (const [name, { type, default: file }] of Object.entries(component?.parameters ?? {})) {
    if ((type !== 'file' && type !== 'folder') || file === undefined || !files.has(file)) continue;
    const own = addInput(data, block, module, file);
    if (own !== file) setValue(data, [...module, 'with', name], own);
  }
}

/** Pasted cells as the text of a table. They get a header if they have none. */
export function tableOfCells(pasted: string): string {
  const text = `${pasted.replaceAll(/\r\n?/g, '\n').replace(/\n+$/, '')}\n`;
  const lines = text.split('\n').filter((line) => line.trim());
  const isNumber = (cell: string): boolean => NUMERAL.test(cell.trim().replace(',', '.'));
  const cells = lines.at(0)?.split('\t') ?? [];
  const isHeadless = cells.some(isNumber) && cells.length === lines.at(-1)!.split('\t').length;
  const header = isHeadless ? `${cells.map((_, i) => `column${i + 1}`).join('\t')}\n` : '';
  // In a single column, a comma is a decimal mark and no separator.
  const isOneColumn = !text.includes('\t') && (isHeadless || !/[,;|]/.test(cells[0] ?? ''));
  return (isOneColumn && text.includes(',') ? 'sep=\t\n' : '') + header + text;
}
