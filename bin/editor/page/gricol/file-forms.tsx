// The forms of selection and replacement.
import { MousePointerClick } from 'lucide-react';
import type { ReactNode } from 'react';
import { renameValue } from '../../model/gricol/expressions.js';
import { findLink, upstreamOf } from '../../model/gricol/links.js';
import { renameFile } from '../../model/gricol/modules.js';
import { setItems } from '../../model/gricol/study.js';
import { checkName } from '../../model/names.js';
import { entriesOf, getIn, isMapping, itemsOf, scalarText, type YamlMap } from '../../model/yaml/data.js';
import { Button, type ChoiceOption } from '../controls/buttons.js';
import { SelectField, TextField } from '../controls/fields.js';
import { showDialog } from '../state/layout.js';
import { useRequest } from '../state/server.js';
import {
  type ModuleFormProps,
  NameChips,
  put,
  suggestNames,
  useFileSuggestions,
  useProblem,
  ValueField,
} from './fields.js';
import { MessageForm } from './link-form.js';
import { SkeletonDialog } from './skeleton-dialog.js';
import { changeStudy, useNames, useStudy } from './state.js';

type Taken = 'file' | 'files' | 'table' | 'value';

const TAKEN: readonly ChoiceOption<Taken>[] = [
  { value: 'file', label: 'A file of one run' },
  { value: 'files', label: 'A file of every run' },
  { value: 'table', label: 'A table of values' },
  { value: 'value', label: 'A value of one run' },
];
/** It cannot be the name of a block. */
const STORED = ' stored';

export function SelectionForm({ block, module, onRename, remove }: ModuleFormProps): ReactNode {
  const { blocks, data: study } = useStudy();
  const { path } = module;
  const key = String(module.key);
  const selection: YamlMap = isMapping(module.value) ? module.value : {};
  const taken = TAKEN.find(({ value }) => selection[value] !== undefined)?.value ?? 'file';
  const from = itemsOf(selection.from).map(scalarText);
  const [theirs, own] = [useNames(from[0]), useNames(block.name)];
  const sample = useRequest(
    'study.sample',
    from[0] ? { output: scalarText(study.output), block: from[0] } : undefined,
  ).output;
  // In a cycle, any of its blocks may have run in the round before.
  const inRound = [...blocks.values()]
    .filter(({ cycle }) => cycle !== undefined && cycle === block.cycle)
    .map(({ name }) => name);
  const makers = [...new Set([...upstreamOf(blocks, block.name), ...inRound])].filter(
    (name) => blocks.get(name)!.kind === 'solver',
  );
  const values = [...theirs.parameters, ...theirs.results];
  const take = (next: Taken): boolean => {
    const file = selection.file ?? selection.files ?? 'stdout.txt';
    const first = {
      file,
      files: file,
      table: ['run', ...values],
      value: theirs.results.at(0) ?? values.at(0) ?? '1',
    };
    return put(path, { ...selection, [taken]: undefined, [next]: first[next] });
  };
  const rename = (to: string): boolean =>
    changeStudy((data) => {
      if (taken === 'value') renameValue(data, block.name, path, to);
      else renameFile(data, block.name, 'select', key, to);
      return onRename?.(to);
    });
  const setSource = (name: string): boolean =>
    put(path, {
      ...selection,
      ...(name === STORED ? { from: undefined, stored: 'measured' } : { from: name, stored: undefined }),
    });
  return (
    <>
      <TextField
        label={taken === 'value' ? 'Name of the value' : "Name in the run's folder"}
        isCode
        value={key}
        validate={taken === 'value' ? checkName : undefined}
        onCommit={rename}
        after={remove}
      />
      <SelectField
        label="From"
        value={selection.stored === undefined ? (from[0] ?? '') : STORED}
        options={[...makers, { value: STORED, label: 'Runs that another study has stored' }]}
        onCommit={setSource}
      />
      {selection.stored !== undefined && (
        <ValueField label="Stored block" path={[...path, 'stored']} isText isRequired />
      )}
      {from.length > 0 && (block.cycle !== undefined || from.length > 1) && (
        <NameChips
          label="Or, if that has no run yet"
          options={makers.filter((name) => name !== from[0])}
          chosen={from.slice(1)}
          onChange={(others) =>
            changeStudy((data) => setItems(data, [...path, 'from'], [from[0], ...others]))
          }
        />
      )}
      <SelectField label="Take" value={taken} options={TAKEN} onCommit={take} />
      {taken === 'table' ? (
        <NameChips
          label="Columns"
          options={['run', ...values]}
          chosen={itemsOf(selection.table).map(scalarText)}
          onChange={(chosen) => put([...path, 'table'], chosen)}
        />
      ) : (
        <ValueField
          label={taken === 'value' ? 'Value' : 'File'}
          path={[...path, taken]}
          isText
          isRequired
          isCode
          suggestions={
            taken === 'value'
              ? suggestNames(theirs, 'bare', false)
              : sample?.files.map((value) => ({ value }))
          }
        />
      )}
      <NameChips
        label="Only runs with the same"
        options={own.parameters.filter((name) => from.length === 0 || values.includes(name))}
        chosen={itemsOf(selection.same).map(scalarText)}
        onChange={(chosen) => put([...path, 'same'], chosen.length > 0 ? chosen : undefined)}
      />
      <ValueField
        label="Only runs where"
        path={[...path, 'where']}
        isText
        isCode
        placeholder="energy < 0"
        suggestions={suggestNames(theirs, 'bare')}
      />
    </>
  );
}

export function ReceiveForm({ block, module, onRename, remove }: ModuleFormProps): ReactNode {
  const link = findLink(useStudy().blocks, { role: 'receive', to: block.name, key: module.key })!;
  return <MessageForm link={link} onRename={onRename} remove={remove} />;
}

export function ReplacementForm({ block, module, onRename, remove }: ModuleFormProps): ReactNode {
  const { path, value } = module;
  const key = String(module.key);
  const selected = entriesOf(block.body.select).flatMap(([name, each]) =>
    getIn(each, ['file']) === undefined ? [] : name,
  );
  const suggestions = [
    ...selected.map((name) => ({ value: name, group: 'Selected files' })),
    ...useFileSuggestions(),
  ];
  const skeleton = scalarText(isMapping(value) ? value.select : value);
  return (
    <>
      <TextField
        label="Each run gets the file"
        isCode
        value={key}
        onCommit={(to) =>
          changeStudy((data) => (renameFile(data, block.name, 'replace', key, to), onRename?.(to)))
        }
        after={remove}
      />
      <TextField
        label="Filled in from the skeleton"
        isCode
        value={skeleton}
        error={useProblem(path)}
        suggestions={suggestions}
        onCommit={(name) => put(path, selected.includes(name) ? { select: name } : name)}
      />
      {!isMapping(value) && !skeleton.includes('${') && (
        <Button
          icon={MousePointerClick}
          onClick={() => showDialog(<SkeletonDialog block={block.name} given={{ own: key, skeleton }} />)}
        >
          Change what varies…
        </Button>
      )}
    </>
  );
}
