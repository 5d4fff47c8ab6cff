// The form of a computation: a command, a component or a function, with its files, results and settings.
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { addInput, stagedFiles } from '../../model/gricol/modules.js';
import { setValue } from '../../model/gricol/study.js';
import { reachFiles, readCommand, setCommand, showCommand } from '../../model/gricol/typing.js';
import { entriesOf, getIn, itemsOf, scalarText, typedScalar } from '../../model/yaml/data.js';
import { SelectField, TextField } from '../controls/fields.js';
import { mistakeIn } from '../tools/attempt.js';
import { ComponentFields } from '../tools/component-fields.js';
import { knownFiles, useComponent, useComponents } from '../tools/components.js';
import { FileList, Settings } from './compute-settings.js';
import {
  type ModuleFormProps,
  NameChips,
  put,
  suggestNames,
  useFileSuggestions,
  useProblem,
  ValueField,
} from './fields.js';
import { ResultFields } from './result-fields.js';
import { changeStudy, useInputNames } from './state.js';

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

export function ComputationForm(props: ModuleFormProps): ReactNode {
  const { block, module, remove } = props;
  const found = useComponents();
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
  return (
    <>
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
