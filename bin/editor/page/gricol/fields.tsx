// Fields that show and change one place in the study.
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { KnownNames } from '../../model/gricol/expressions.js';
import type { StudyModule } from '../../model/gricol/modules.js';
import { type BlockEntry, setValue } from '../../model/gricol/study.js';
import { checkName, freeName, requireFreeName } from '../../model/names.js';
import {
  entriesOf,
  getIn,
  keysOf,
  renameKey,
  scalarText,
  typedScalar,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../../model/yaml/data.js';
import { Button, IconButton } from '../controls/buttons.js';
import {
  Field,
  type FieldProps,
  type FieldSuggestion,
  TextField,
  type TextFieldProps,
} from '../controls/fields.js';
import { folderEntries } from '../state/files.js';
import { checked } from '../state/problems.js';
import { useStore } from '../state/store.js';
import { changeStudy, useStudy } from './state.js';

export interface ModuleFormProps {
  readonly block: BlockEntry;
  readonly module: StudyModule;
  /** Gives the ids to select when its key has changed. */
  readonly onRename?: ((key: string) => string[]) | undefined;
  /** Where the form stands among others, a button that removes it. */
  readonly remove?: ReactNode;
}

export function put(path: YamlPath, value: YamlValue | undefined): boolean {
  return changeStudy((data) => setValue(data, path, value));
}

/** What the compiler says of the value at this path. */
export function useProblem(path: YamlPath): string | undefined {
  const [model, { text, problems }] = [useStudy(), useStore(checked)];
  if (text !== model.text || problems.length === 0 || getIn(model.data, path) === undefined) return undefined;
  const { start, end } = model.spanOf(path);
  return problems.find(({ span }) => span.start >= start && span.start < end)?.message;
}

/** As bare names for an expression, or as `${name}` for any other text. */
export function suggestNames(names: KnownNames, form: 'bare' | 'hole', isInserted = true): FieldSuggestion[] {
  const groups = { Results: names.results, Parameters: names.parameters, Constants: names.constants };
  return Object.entries(groups).flatMap(([group, members]) =>
    members.map((name) => ({ group, isInserted, value: form === 'bare' ? name : `\${${name}}` })),
  );
}

export function useFileSuggestions(pattern = /./): FieldSuggestion[] {
  const files = useStore(folderEntries).filter(({ path, kind }) => kind !== 'folder' && pattern.test(path));
  return files.map(({ path }) => ({ value: path, group: 'Files' }));
}

interface ValueFieldProps extends Omit<TextFieldProps, 'value' | 'onCommit'> {
  readonly path: YamlPath;
  /** What is typed stays text, although it may spell a number. */
  readonly isText?: boolean;
  /** Emptying the field keeps the key. */
  readonly isRequired?: boolean;
}

export function ValueField({ path, isText, isRequired, ...rest }: ValueFieldProps): ReactNode {
  const value = scalarText(getIn(useStudy().data, path));
  const commit = (typed: string): boolean => {
    const text = typed.trim();
    return put(path, text === '' && !isRequired ? undefined : isText ? text : typedScalar(text));
  };
  return <TextField error={useProblem(path)} {...rest} value={value} onCommit={commit} />;
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => unknown }): ReactNode {
  return <IconButton icon={X} label={`Remove ${what}`} onClick={onClick} />;
}

/** Any number of names can be switched on. */
export function NameChips(
  props: FieldProps & {
    options: readonly string[];
    chosen: readonly string[];
    onChange: (chosen: string[]) => unknown;
  },
): ReactNode {
  const { options, chosen, onChange } = props;
  const all = [...new Set([...options, ...chosen])];
  const toggle = (name: string): unknown =>
    onChange(chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]);
  return (
    all.length > 0 && (
      <Field {...props}>
        <div className="chips" role="group" aria-label={props.label}>
          {all.map((name) => (
            <button
              key={name}
              type="button"
              aria-pressed={chosen.includes(name)}
              onClick={() => toggle(name)}
            >
              {name}
            </button>
          ))}
        </div>
      </Field>
    )
  );
}

/** A mapping of names to values, with a row for each. */
export function NamedValues(props: {
  path: YamlPath;
  /** Such as "constant". */
  noun: string;
  firstName: string;
  suggestions?: readonly FieldSuggestion[];
  /** In place of changing the key alone. */
  rename?: (data: YamlMap, from: string, to: string) => void;
}): ReactNode {
  const { path, noun } = props;
  const holder = getIn(useStudy().data, path);
  const rename = (from: string, to: string): boolean =>
    changeStudy((data) => {
      requireFreeName(to, keysOf(holder));
      if (props.rename) props.rename(data, from, to);
      else renameKey(getIn(data, path) as YamlMap, from, to);
    });
  return (
    <>
      {entriesOf(holder).map(([name], i) => (
        <div key={i} className="pair">
          <TextField
            label={`Name of the ${noun} ${name}`}
            isLabelHidden
            isCode
            value={name}
            validate={checkName}
            onCommit={(to) => rename(name, to)}
          />
          <ValueField
            label={`Value of ${name}`}
            isLabelHidden
            isRequired
            path={[...path, name]}
            suggestions={props.suggestions}
            after={<RemoveButton what={name} onClick={() => put([...path, name], undefined)} />}
          />
        </div>
      ))}
      <Button
        kind="quiet"
        icon={Plus}
        onClick={() => put([...path, freeName(props.firstName, keysOf(holder))], 1)}
      >
        Add a {noun}
      </Button>
    </>
  );
}
