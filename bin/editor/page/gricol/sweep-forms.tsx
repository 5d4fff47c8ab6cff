// The forms of parameterisation.
import { Plus, Table } from 'lucide-react';
import type { ReactNode } from 'react';
import { renameValue } from '../../model/gricol/expressions.js';
import { upstreamOf } from '../../model/gricol/links.js';
import { freeValueName } from '../../model/gricol/modules.js';
import { type BlockEntry, setValue } from '../../model/gricol/study.js';
import { readValues, showValues } from '../../model/gricol/typing.js';
import { checkName } from '../../model/names.js';
import {
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  scalarText,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../../model/yaml/data.js';
import { Button, Segments } from '../controls/buttons.js';
import { CheckField, Section, SelectField, TextField } from '../controls/fields.js';
import { showDialog } from '../state/layout.js';
import { checked } from '../state/problems.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';
import { mistakeIn } from '../tools/attempt.js';
import {
  type ModuleFormProps,
  put,
  RemoveButton,
  suggestNames,
  useFileSuggestions,
  useProblem,
  ValueField,
} from './fields.js';
import { countOf, describeRuns } from './looks.js';
import { RowsTable } from './rows-table.js';
import { changeStudy, previews, useNames, useStudy } from './state.js';
import { COLUMN_TYPES, TABLE_FILE, TableDialog } from './table-dialog.js';

type SourceKind = 'List' | 'Range' | 'Random';

function kindOf(source: YamlValue): SourceKind {
  return !isMapping(source) ? 'List' : source.random === undefined ? 'Range' : 'Random';
}

/** The ends stay as they were written. One number becomes the start of a range. */
function converted(source: YamlValue, kind: SourceKind): YamlValue {
  const values = isMapping(source) ? [source.from ?? 0, source.to ?? 1] : itemsOf(source);
  if (kind === 'List') return values;
  const numbers = values.filter((each) => Number.isFinite(Number(scalarText(each))));
  const [from = 0, last] = isMapping(source)
    ? values
    : numbers.toSorted((a, b) => Number(a) - Number(b)).toSpliced(1, numbers.length - 2);
  const to = last ?? (Number((Number(from) * 3).toPrecision(12)) || 1);
  const count = isMapping(source) ? (source.count ?? source.random ?? 5) : Math.max(3, values.length);
  const { scale, whole } = isMapping(source) ? source : ({} as YamlMap);
  return kind === 'Range'
    ? { from, to, count, scale, whole }
    : { from, to, random: count, seed: 1, scale, whole };
}

function RangeFields({ path, range, name }: { path: YamlPath; range: YamlMap; name: string }): ReactNode {
  const key = range.random === undefined ? (range.count === undefined ? 'step' : 'count') : 'random';
  const switchTo = (next: string): boolean =>
    put(path, {
      ...range,
      step: next === 'step' ? 1 : undefined,
      count: next === 'count' ? 5 : undefined,
      scale: undefined,
    });
  return (
    <div className="stack" role="group" aria-label={`Range of ${name}`}>
      <div className="pair even">
        <ValueField label="From" path={[...path, 'from']} isRequired />
        <ValueField label="To" path={[...path, 'to']} isRequired />
      </div>
      {key === 'random' ? (
        <div className="pair even">
          <ValueField label="How many" path={[...path, 'random']} isRequired />
          <ValueField label="Seed" path={[...path, 'seed']} isRequired />
        </div>
      ) : (
        <div className="pair even">
          <SelectField
            label="Spacing"
            isLabelHidden
            value={key}
            options={[
              { value: 'count', label: 'How many' },
              { value: 'step', label: 'In steps of' },
            ]}
            onCommit={switchTo}
          />
          <ValueField
            label={key === 'count' ? 'How many' : 'Step'}
            isLabelHidden
            path={[...path, key]}
            placeholder="1"
            isRequired={key === 'count'}
            suggestions={
              key === 'count' ? ['2', '3', '5', '10', '20', '50', '100'].map((value) => ({ value })) : []
            }
          />
        </div>
      )}
      <div className="row">
        {key !== 'step' && (
          <CheckField
            label="Logarithmic"
            value={range.scale === 'log'}
            onCommit={(isOn) => put([...path, 'scale'], isOn ? 'log' : undefined)}
          />
        )}
        <CheckField
          label="Whole numbers"
          value={range.whole === true}
          onCommit={(isOn) => put([...path, 'whole'], isOn || undefined)}
        />
      </div>
    </div>
  );
}

/** One parameter, alone or in a zip. */
function SourceFields(
  props: Pick<ModuleFormProps, 'block' | 'onRename' | 'remove'> & { path: YamlPath },
): ReactNode {
  const { block, path, onRename, remove } = props;
  const source = getIn(useStudy().data, path)!;
  const [name, kind, problem] = [String(path.at(-1)), kindOf(source), useProblem(path)];
  const setList = (text: string): boolean => {
    const values = readValues(text);
    return put(path, values.length === 1 && !Array.isArray(source) ? values[0] : values);
  };
  return (
    <>
      <div className="row">
        <TextField
          label={`Name of ${name}`}
          isLabelHidden
          isCode
          value={name}
          validate={checkName}
          onCommit={(to) => changeStudy((data) => (renameValue(data, block.name, path, to), onRename?.(to)))}
        />
        <Segments<SourceKind>
          label={`Kind of ${name}`}
          value={kind}
          options={[{ value: 'List' }, { value: 'Range' }, { value: 'Random' }]}
          onChange={(next) => next !== kind && put(path, converted(source, next))}
        />
        {remove}
      </div>
      {isMapping(source) ? (
        <RangeFields path={path} range={source} name={name} />
      ) : (
        <TextField
          label={`Values of ${name}`}
          isLabelHidden
          value={showValues(itemsOf(source))}
          placeholder="1, 2.5, wild"
          error={problem}
          validate={(text) => mistakeIn(() => readValues(text))}
          onCommit={setList}
        />
      )}
    </>
  );
}

export function ParameterForm({ module, ...rest }: ModuleFormProps): ReactNode {
  return <SourceFields path={module.path} {...rest} />;
}

export function ZipForm({ block, module, remove }: ModuleFormProps): ReactNode {
  const { path, value } = module;
  const lists = entriesOf(value);
  const add = (): boolean => {
    const values = itemsOf(lists.at(0)?.[1]).map((_, i) => i + 1);
    return changeStudy((data) => setValue(data, [...path, freeValueName(data, block.name, 'c')], values));
  };
  return (
    <>
      <div className="row">
        <p className="hint grow">These vary together, so they must be equally long.</p>
        {remove}
      </div>
      {lists.map(([name], i) => (
        <SourceFields
          key={i}
          block={block}
          path={[...path, name]}
          remove={
            lists.length > 1 && <RemoveButton what={name} onClick={() => put([...path, name], undefined)} />
          }
        />
      ))}
      <Button kind="quiet" icon={Plus} onClick={add}>
        Add a list
      </Button>
    </>
  );
}

export function FilterForm({ block, module, remove }: ModuleFormProps): ReactNode {
  const suggestions = suggestNames({ ...useNames(block.name), results: [] }, 'bare');
  return (
    <ValueField
      label="Only combinations where"
      path={module.path}
      isText
      isRequired
      isCode
      suggestions={suggestions}
      after={remove}
    />
  );
}

export function TableForm({ block, module, remove }: ModuleFormProps): ReactNode {
  const { blocks } = useStudy();
  const { path, value } = module;
  const table = isMapping(value) ? value : { file: value };
  const from = itemsOf(table.from).map(scalarText).join(', ');
  const makers = upstreamOf(blocks, block.name).filter((name) => blocks.get(name)!.kind === 'solver');
  const files = useFileSuggestions(TABLE_FILE);
  const setFile = (file: string): boolean => put(isMapping(value) ? [...path, 'file'] : path, file);
  const columns = [...path, 'columns'];
  const rename = (name: string, to: string): boolean =>
    changeStudy((data) => renameValue(data, block.name, [...columns, name], to));
  return (
    <>
      <TextField
        label="Table"
        value={scalarText(table.file)}
        error={useProblem(path)}
        suggestions={from ? [] : files}
        onCommit={setFile}
        after={remove}
      />
      {(from || makers.length > 0) && (
        <SelectField
          label="The file is"
          value={from}
          options={[
            { value: '', label: 'Beside the study' },
            ...makers.map((name) => ({ value: name, label: `Made by ${name}` })),
          ]}
          onCommit={(name) =>
            put(path, {
              ...table,
              from: name || undefined,
              columns: table.columns ?? (name ? { x: 'number' } : undefined),
            })
          }
        />
      )}
      {from ? (
        <>
          {entriesOf(table.columns).map(([name, type], i) => (
            <div key={i} className="pair">
              <TextField
                label={`Name of the column ${name}`}
                isLabelHidden
                isCode
                value={name}
                validate={checkName}
                onCommit={(to) => rename(name, to)}
              />
              <SelectField
                label={`Type of ${name}`}
                isLabelHidden
                value={scalarText(type)}
                options={COLUMN_TYPES}
                onCommit={(next) => put([...columns, name], next)}
                after={<RemoveButton what={name} onClick={() => put([...columns, name], undefined)} />}
              />
            </div>
          ))}
          <Button
            kind="quiet"
            icon={Plus}
            onClick={() =>
              changeStudy((data) =>
                setValue(data, [...columns, freeValueName(data, block.name, 'x')], 'number'),
              )
            }
          >
            Add a column
          </Button>
        </>
      ) : (
        <Button icon={Table} onClick={() => showDialog(<TableDialog block={block.name} given={table} />)}>
          Rows and columns…
        </Button>
      )}
    </>
  );
}

function SweepRows({ block: { name: block, body } }: { block: BlockEntry }): ReactNode {
  const asked = useStore(checked);
  const { output, isLoading } = useRequest('study.sweep', { text: asked.text, block }, asked);
  if (!output)
    return !isLoading && <p className="hint">They depend on earlier blocks, or are too many to list here.</p>;
  return (
    <RowsTable
      preview={output}
      caption={
        body.after === undefined
          ? undefined
          : `${countOf(output.count, 'combination')} for each point that comes`
      }
    />
  );
}

/** How many runs the block makes, and with which values. */
export function RunCountLine({ block }: { block: BlockEntry }): ReactNode {
  const { runs, parameters = [] } = useStore(previews).get(block.name) ?? {};
  const count = describeRuns(runs, block)?.replace(/^u/, 'U');
  if (!count)
    return runs && <p className="hint">The results of earlier blocks decide how many runs there are.</p>;
  return (
    <div className="run-count" role="status">
      {parameters.length === 0 ? (
        <b>{count}</b>
      ) : (
        <Section title={count} isFolded>
          <SweepRows block={block} />
        </Section>
      )}
    </div>
  );
}
