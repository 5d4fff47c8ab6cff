// What a field for a value offers in its menu.
import { constantOf, type GelName } from '../../../../compiler/frontends/gel/model.js';
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { loopsAround } from '../../model/gel/names.js';
import { describeValue } from '../../model/gel/values.js';
import type { FolderEntry } from '../../model/protocol.js';
import type { FieldSuggestion } from '../controls/fields.js';
import { folderEntries } from '../state/files.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';

const TABLE = /\.(csv|tsv|xlsx)$/i;
const NOT_DATA = /\.(gel|ya?ml|md)$/i;
const unique = (values: readonly string[]): string[] => [...new Set(values)];

/** A job finds the input's files in its own directory, so each is named from the top folder that holds it. */
function asJobsSee(entries: readonly FolderEntry[]): string[] {
  const data = entries
    .filter(({ kind, path }) => kind === 'file' && !NOT_DATA.test(path))
    .map(({ path }) => path);
  const inInput = data.filter((path) => path.startsWith('input/'));
  return unique((inInput.length > 0 ? inInput : data).map((path) => path.replace(/^[^/]*\//, '')));
}

export function tablesIn(entries: readonly FolderEntry[]): string[] {
  return unique([
    ...entries.map(({ path }) => path).filter((path) => !path.includes('/')),
    ...asJobsSee(entries),
  ]).filter((path) => TABLE.test(path));
}

/** The commonest first. */
export function patternsIn(entries: readonly FolderEntry[]): FieldSuggestion[] {
  const patterns = asJobsSee(entries).flatMap((path) =>
    /\.\w+$/.test(path) ? path.replace(/[^/]*(?=\.\w+$)/, '*') : [],
  );
  const counts = unique(patterns).map((value) => ({
    value,
    count: patterns.filter((each) => each === value).length,
  }));
  return counts
    .sort((a, b) => b.count - a.count)
    .map(({ value, count }) => ({
      value,
      detail: `${count} ${count === 1 ? 'file' : 'files'}`,
      group: 'Patterns',
    }));
}

export function useFiles(): Record<
  'data' | 'programs' | 'folders' | 'tables' | 'patterns',
  FieldSuggestion[]
> {
  const entries = useStore(folderEntries);
  const ofKind = (kind: FolderEntry['kind']): string[] =>
    entries.filter((each) => each.kind === kind).map(({ path }) => path);
  const listed = (group: string, values: readonly string[]): FieldSuggestion[] =>
    values.map((value) => ({ value, group }));
  return {
    data: listed('Files', asJobsSee(entries)),
    programs: listed(
      'Programs',
      ofKind('program').map((path) => (path.includes('/') ? path : `./${path}`)),
    ),
    folders: listed('Folders', ofKind('folder')),
    tables: listed('Tables', tablesIn(entries)),
    patterns: patternsIn(entries),
  };
}

/** The variables that can be used at a step, and in the job that it calls if that has these parameters. */
export function useVariables(
  document: GelDocument,
  step: GelStep,
  parameters: readonly GelName[] = [],
): FieldSuggestion[] {
  const loops = loopsAround(step);
  const sheet = loops.find((loop) => 'over' in loop && loop.over === 'table');
  const name = sheet && 'over' in sheet ? constantOf(sheet.items[0]) : undefined;
  const entries = useStore(folderEntries);
  const file = entries.find(({ path }) => path === name || path.endsWith(`/${name}`))?.path;
  const columns =
    useRequest('table.preview', file === undefined ? undefined : { table: { file } }).output?.names ?? [];
  const variable = (text: string, detail: string): FieldSuggestion => ({
    value: `\${${text}}`,
    detail,
    group: 'Variables',
    isInserted: true,
  });
  const all = [
    ...parameters.map((each) => variable(each.name, 'A parameter of this job')),
    ...loops.flatMap((loop) => {
      const own = loop.variable.name;
      if (!('over' in loop) || loop.over === 'values') return variable(own, 'The value of this round');
      if (loop.over === 'table')
        return loop === sheet
          ? columns.map((column) => variable(`${own}.${column}`, `A column of ${name}`))
          : [];
      const ending = /\.\w+$/.exec(constantOf(loop.items[0]) ?? '')?.[0];
      return [
        variable(own, 'The file of this round'),
        ...(ending ? [variable(`${own}%${ending}`, `Its name without ${ending}`)] : []),
      ];
    }),
    ...document.script.variables.map((each) => variable(each.name, describeValue(each.value))),
  ];
  return all.filter(({ value }, i) => all.findIndex((other) => other.value === value) === i);
}
