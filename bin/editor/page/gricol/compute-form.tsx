// The form of a computation: a command, a component or a function, with its files, results and settings.
import { MousePointerClick, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { renameValue, resultsOf } from '../../model/gricol/expressions.js';
import { addInput, freeValueName, setResult, stagedFiles } from '../../model/gricol/modules.js';
import { setValue, sharersOf } from '../../model/gricol/study.js';
import { reachFiles, readCommand, setCommand, showCommand } from '../../model/gricol/typing.js';
import {
  copyOf,
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  keysOf,
  scalarText,
  typedScalar,
  type YamlMap,
  type YamlPath,
} from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Field, Section, SelectField, TextField } from '../controls/fields.js';
import { showMenu } from '../controls/menu.js';
import { Callout } from '../controls/messages.js';
import { folderEntries } from '../state/files.js';
import { showDialog } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { mistakeIn } from '../tools/attempt.js';
import { ComponentFields } from '../tools/component-fields.js';
import { knownFiles, useComponent, useComponents } from '../tools/components.js';
import {
  checkName,
  type ModuleFormProps,
  NameChips,
  NamedValues,
  put,
  RemoveButton,
  suggestNames,
  useFileSuggestions,
  useProblem,
  ValueField,
} from './fields.js';
import { ResultDialog } from './result-dialog.js';
import { changeStudy, useInputNames, useStudy } from './state.js';

const WAYS = ['component', 'function', 'program', 'command'] as const;
/** The keys that go with each way to compute, and with no other. */
const OWN_KEYS = {
  command: ['stdin', 'stdout', 'env', 'timeout', 'conda', 'container'],
  component: ['with', 'stdin', 'stdout', 'env', 'timeout', 'conda', 'container'],
  function: ['values'],
  program: ['values'],
};
const MOST_CHIPS = 14;

function CommandFields(props: ModuleFormProps): ReactNode {
  const { block, module } = props;
  const line = showCommand(module.value);
  const words = itemsOf(getIn(module.value, ['command']));
  const { parameters, results, constants } = useInputNames(props.block.name, module.key as number);
  const offered = [
    ...stagedFiles(block),
    ...[...parameters, ...results, ...constants].map((name) => `\${${name}}`),
  ];
  const unused = offered.filter((word) => !line.includes(word)).slice(0, MOST_CHIPS);
  return (
    <>
      <TextField
        label="Command"
        isCode
        rows={Math.min(8, Math.max(2, Math.ceil(line.length / 30)))}
        value={line}
        placeholder="python3 model.py ${x}"
        error={useProblem([...module.path, 'command'])}
        validate={(text) => mistakeIn(() => readCommand(text))}
        onCommit={(text) =>
          changeStudy((data) => setCommand(data, block.name, module.path, text, knownFiles()))
        }
      />
      {words.length > 0 && unused.length > 0 && (
        <div className="chips" role="group" aria-label="Add to the command">
          {unused.map((word) => (
            <button
              key={word}
              type="button"
              aria-label={`Add ${word} to the command`}
              title="Add to the command"
              onClick={() => put([...module.path, 'command', words.length], word)}
            >
              <Plus size={11} aria-hidden />
              {word}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

function ComponentForm(props: ModuleFormProps): ReactNode {
  const { block, module } = props;
  const file = scalarText(getIn(module.value, ['component']));
  const component = useComponent(file);
  const variables = suggestNames(useInputNames(props.block.name, module.key as number), 'hole', false);
  const files = [
    ...stagedFiles(block).map((value) => ({ value, group: "In the run's folder" })),
    ...useFileSuggestions(),
  ];
  if (!component) return <p className="hint">{file} cannot be read as a component.</p>;
  const set = (name: string, text: string | undefined): boolean =>
    changeStudy((data) => {
      const isFile =
        text !== undefined &&
        /^(file|folder)$/.test(component.parameters[name].type) &&
        knownFiles().has(text);
      setValue(
        data,
        [...module.path, 'with', name],
        isFile ? addInput(data, block.name, module.path, text) : text && typedScalar(text),
      );
    });
  return (
    <>
      <p className="hint">{component.description}</p>
      <ComponentFields
        key={file}
        component={component}
        values={
          new Map(entriesOf(getIn(module.value, ['with'])).map(([name, value]) => [name, scalarText(value)]))
        }
        variables={variables}
        files={files}
        isComputed={(text) => text.includes('${')}
        onChange={set}
      />
    </>
  );
}

function FunctionFields(props: ModuleFormProps & { way: 'function' | 'program' }): ReactNode {
  const { module, way } = props;
  const { parameters, results, constants } = useInputNames(props.block.name, module.key as number);
  const all = [...parameters, ...results, ...constants];
  const values = getIn(module.value, ['values']);
  return (
    <>
      <ValueField
        label="File and name"
        path={[...module.path, way]}
        isText
        isRequired
        isCode
        placeholder="./analysis.ts#mean"
        hint="It is called with the values and the run's folder, and returns its results."
      />
      <NameChips
        label="It is given"
        options={all}
        chosen={values === undefined ? all : itemsOf(values).map(scalarText)}
        onChange={(chosen) => put([...module.path, 'values'], chosen)}
      />
    </>
  );
}

/** Files of the study's folder, as a list or by the names that they get. */
function FileList(props: {
  label: string;
  hint: string;
  path: YamlPath;
  add: (file: string) => unknown;
}): ReactNode {
  const { label, hint, path, add } = props;
  const given = getIn(useStudy().data, path);
  const keys = isMapping(given) ? keysOf(given) : itemsOf(given).map((_, i) => i);
  const entries = useStore(folderEntries);
  const choose = (at: Element): void =>
    showMenu(
      label,
      at,
      entries.map(({ path: title }) => ({ title, run: () => add(title) })),
    );
  return (
    <Field label={label} hint={keys.length === 0 && hint}>
      {keys.map((key) => (
        <ValueField
          key={key}
          label={typeof key === 'string' ? `As ${key}` : `${label}, ${key + 1}`}
          isLabelHidden={typeof key === 'number'}
          path={[...path, key]}
          isText
          isCode
          after={
            <RemoveButton
              what={scalarText(getIn(given, [key]))}
              onClick={() => put([...path, key], undefined)}
            />
          }
        />
      ))}
      <div className="row">
        <Button
          kind="quiet"
          icon={Plus}
          aria-label={`Add to ${label}`}
          onClick={({ currentTarget }) => choose(currentTarget)}
        >
          Add a file
        </Button>
      </div>
    </Field>
  );
}

function ResultRow({ block, module, name }: ModuleFormProps & { name: string }): ReactNode {
  const path = [...module.path, 'results', name];
  const given = getIn(module.value, ['results', name]);
  const source: YamlMap = isMapping(given) ? given : {};
  const set = (key: string, text: string): boolean =>
    changeStudy((data) => setResult(data, module.path, name, { ...source, [key]: text || undefined }));
  const isReturned =
    getIn(module.value, ['function']) !== undefined || getIn(module.value, ['program']) !== undefined;
  const problem = useProblem(path);
  return (
    <div className="result-row">
      <div className="pair">
        <TextField
          label={`Name of the result ${name}`}
          isLabelHidden
          isCode
          value={name}
          validate={checkName}
          onCommit={(to) => changeStudy((data) => renameValue(data, block.name, path, to))}
        />
        <TextField
          label={`Pattern of ${name}`}
          isLabelHidden
          isCode
          value={scalarText(source.pattern)}
          placeholder={isReturned && source.file === undefined ? 'returned' : 'from JSON'}
          error={problem}
          onCommit={(text) => set('pattern', text)}
          after={
            <RemoveButton
              what={name}
              onClick={() => changeStudy((data) => setResult(data, module.path, name, undefined))}
            />
          }
        />
      </div>
      {source.file !== undefined && (
        <div className="pair">
          <span className="hint">in the file</span>
          <TextField
            label={`File of ${name}`}
            isLabelHidden
            isCode
            value={scalarText(source.file)}
            onCommit={(text) => set('file', text)}
          />
        </div>
      )}
    </div>
  );
}

function ResultFields(props: ModuleFormProps): ReactNode {
  const { block, module } = props;
  const names = resultsOf(module.value);
  const stated = useComponent(scalarText(getIn(module.value, ['component'])))?.results;
  const inherited = names.length === 0 ? resultsOf({ results: stated as YamlMap }) : [];
  const hint =
    inherited.length > 0
      ? `The component gives ${inherited.join(', ')}.`
      : 'Click a number in a real output, and it is read from every run.';
  return (
    <Field label="Results" hint={names.length === 0 && hint}>
      {names.map((name, i) => (
        <ResultRow key={i} {...props} name={name} />
      ))}
      <div className="row">
        <Button
          icon={MousePointerClick}
          onClick={() => showDialog(<ResultDialog block={block.name} index={module.key as number} />)}
        >
          Pick from an output…
        </Button>
        <Button
          kind="quiet"
          icon={Plus}
          onClick={() =>
            changeStudy((data) => setResult(data, module.path, freeValueName(data, block.name, 'result'), {}))
          }
        >
          By name
        </Button>
      </div>
    </Field>
  );
}

function Settings(props: ModuleFormProps & { isProgram: boolean }): ReactNode {
  const { module, isProgram } = props;
  const at = (...keys: string[]): YamlPath => [...module.path, ...keys];
  const { data } = useStudy();
  const suggestions = suggestNames(useInputNames(props.block.name, module.key as number), 'hole');
  const held = getIn(data, at('resources', 'licences'));
  const listed = (key: string): string[] => itemsOf(getIn(data, at(key))).map(scalarText);
  const setLicences = (chosen: string[]): boolean => {
    const kept = isMapping(held) ? Object.fromEntries(chosen.map((name) => [name, held[name] ?? 1])) : chosen;
    return put(at('resources', 'licences'), chosen.length > 0 ? kept : undefined);
  };
  return (
    <Section title="More settings" isFolded>
      <div className="pair even">
        <ValueField label="Cores" path={at('resources', 'cores')} placeholder="1" />
        <ValueField label="Memory" path={at('resources', 'memory')} isText placeholder="such as 16GB" />
        <ValueField label="Expected time" path={at('resources', 'time')} placeholder="such as 20min" />
        <ValueField label="Most runs at once" path={at('limit')} placeholder="no limit" />
        <ValueField label="Further tries" path={at('retries')} placeholder="0" />
        {isProgram && <ValueField label="Stop after (seconds)" path={at('timeout')} placeholder="never" />}
      </div>
      <NameChips
        label="Licences that a run holds"
        options={keysOf(data.licences)}
        chosen={isMapping(held) ? keysOf(held) : itemsOf(held).map(scalarText)}
        onChange={setLicences}
      />
      <TextField
        label="Files that a run must leave"
        value={listed('outputs').join(', ')}
        placeholder="final.xyz, log.txt"
        isCode
        onCommit={(text) =>
          put(
            at('outputs'),
            text.trim()
              ? text
                  .trim()
                  .split(/\s*,\s*/)
                  .filter(Boolean)
              : undefined,
          )
        }
      />
      <FileList
        label="Run again when these change"
        hint="Files that a run reads are noticed without this."
        path={at('depends')}
        add={(file) => put([...at('depends'), listed('depends').length], file)}
      />
      {isProgram && (
        <>
          <ValueField
            label="Conda environment"
            path={at('conda')}
            isText
            isCode
            placeholder="a name, or env.yaml"
          />
          <ValueField
            label="Container"
            path={at('container')}
            isText
            isCode
            placeholder="docker://debian:12"
          />
          <Field label="Environment">
            <div className="stack">
              <NamedValues path={at('env')} noun="variable" firstName="NAME" suggestions={suggestions} />
            </div>
          </Field>
        </>
      )}
      <ValueField
        label="Only on hosts where"
        path={at('requires')}
        isText
        isCode
        placeholder="host.memoryGb >= 8"
      />
    </Section>
  );
}

export function ComputationForm(props: ModuleFormProps): ReactNode {
  const { block, module, remove } = props;
  const found = useComponents();
  const sharers = sharersOf(useStudy(), block, 'compute');
  const way = WAYS.find((key) => getIn(module.value, [key]) !== undefined) ?? 'command';
  const file = scalarText(getIn(module.value, ['component']));
  const options = [
    { value: 'command', label: 'A command' },
    ...found.map((each) => ({ value: each.file, label: `The component ${each.component.name}` })),
    { value: 'function', label: 'A TypeScript function' },
    { value: 'program', label: 'A TypeScript program with tasks' },
  ];
  const choose = (chosen: string): boolean =>
    changeStudy((data) => {
      const next = WAYS.find((each) => each === chosen) ?? 'component';
      const called =
        getIn(module.value, ['function']) ?? getIn(module.value, ['program']) ?? './analysis.ts#main';
      for (const key of [way, 'with', ...OWN_KEYS[way].filter((each) => !OWN_KEYS[next].includes(each))])
        setValue(data, [...module.path, key], undefined);
      if (next !== 'command') setValue(data, [...module.path, next], next === 'component' ? chosen : called);
      reachFiles(
        data,
        block.name,
        module.path,
        knownFiles(),
        found.find((each) => each.file === chosen)?.component,
      );
    });
  const own = [...block.path, 'compute'];
  return (
    <>
      {sharers.length > 0 && (
        <Callout severity="note" message={`Changes here also apply to ${sharers.join(' and ')}.`}>
          <Button onClick={() => changeStudy((data) => setValue(data, own, copyOf(getIn(data, own))))}>
            Separate
          </Button>
        </Callout>
      )}
      <SelectField
        label="Each run starts"
        value={way === 'component' ? file : way}
        options={options}
        onCommit={choose}
        after={remove}
      />
      {way === 'command' ? (
        <CommandFields {...props} />
      ) : way === 'component' ? (
        <ComponentForm {...props} />
      ) : (
        <FunctionFields {...props} way={way} />
      )}
      <ResultFields {...props} />
      <FileList
        label="Files copied to each run"
        hint="A run has a folder of its own."
        path={[...module.path, 'inputs']}
        add={(name) => changeStudy((data) => void addInput(data, block.name, module.path, name))}
      />
      <Settings {...props} isProgram={way === 'command' || way === 'component'} />
    </>
  );
}
