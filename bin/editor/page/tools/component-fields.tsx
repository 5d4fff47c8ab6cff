// The form for a component's parameters, in either language.
import { type ReactNode, useState } from 'react';
import type { Component } from '../../../../runtime/workflows/component.js';
import { type ComponentParameter, wantedInstead } from '../../../../runtime/workflows/component-parts.js';
import { Button } from '../controls/buttons.js';
import { CheckField, type FieldSuggestion, SelectField, TextField } from '../controls/fields.js';
import { folderEntries } from '../state/files.js';
import { useStore } from '../state/store.js';

export interface ComponentFieldsProps {
  readonly component: Component;
  /** Those that are given, as the user types them. */
  readonly values: ReadonlyMap<string, string>;
  /** Undefined goes back to the default. */
  readonly onChange: (name: string, value: string | undefined) => unknown;
  /** The language's own variables, which any parameter may take. */
  readonly variables: readonly FieldSuggestion[];
  /** Such a value is checked when it is known. */
  readonly isComputed: (value: string) => boolean;
  /** Offered for a parameter that is a file, in place of the files of the workflow's folder. */
  readonly files?: readonly FieldSuggestion[];
}

/** With more parameters than this, those that need no value are folded away. */
const MOST_UNFOLDED = 7;
const LONG_HINT = 140;

function isRequired({ default: value, optional }: ComponentParameter): boolean {
  return value === undefined && !optional;
}

/** A description may explain the choices, as in "Code to use. 0: Standard; 2: Vertebrate". */
function explainChoices({ choices = [], description = '' }: ComponentParameter): {
  hint: string;
  labels: string[];
} {
  const parts = description.split(/(?<=^|[.;] )(?=\S+: )/);
  const meaningOf = (choice: string): string | undefined =>
    parts.find((part) => part.startsWith(`${choice}: `));
  return {
    hint: parts.filter((part) => !choices.some((choice) => part === meaningOf(choice))).join(''),
    labels: choices.map((choice) => meaningOf(choice)?.replace(/; $/, '') ?? choice),
  };
}

function ParameterField(
  props: ComponentFieldsProps & { name: string; parameter: ComponentParameter },
): ReactNode {
  const { name, parameter, values, onChange, variables, isComputed } = props;
  const { type, choices, default: usual } = parameter;
  const entries = useStore(folderEntries);
  const given = values.get(name);
  const explained = explainChoices(parameter);
  const hint = explained.hint && (
    <span title={explained.hint}>
      {explained.hint.length > LONG_HINT ? `${explained.hint.slice(0, LONG_HINT)}…` : explained.hint}
    </span>
  );
  const error = given === undefined && isRequired(parameter) ? 'It needs a value.' : undefined;
  const common = { label: name, hint, error };
  const set = (value: string): unknown => onChange(name, value === '' ? undefined : value);

  if (type === 'boolean' && usual !== undefined && variables.length === 0 && !isComputed(given ?? ''))
    return (
      <CheckField
        {...common}
        value={/^true$/i.test(given ?? usual)}
        onCommit={(isOn) => set(String(isOn) === usual.toLowerCase() ? '' : String(isOn))}
      />
    );
  if (type === 'boolean' || type === 'choice') {
    const own = choices?.map((value, i) => ({ value, label: explained.labels[i] })) ?? [
      { value: 'true', label: 'yes' },
      { value: 'false', label: 'no' },
    ];
    const shown = own.find(({ value }) => value === usual)?.label ?? usual;
    const blank = {
      value: '',
      label: shown ? `${shown} (default)` : parameter.optional ? 'not set' : 'Choose…',
    };
    return (
      <SelectField
        {...common}
        value={given ?? ''}
        options={[blank, ...own, ...variables.map(({ value }) => value)]}
        onCommit={set}
      />
    );
  }
  const nearby = entries.filter(({ kind }) => (kind === 'folder') === (type === 'folder'));
  const files = props.files ?? nearby.map(({ path }) => ({ value: path, group: 'Files' }));
  const validate = (value: string): string | undefined => {
    const wanted = value === '' || isComputed(value) ? undefined : wantedInstead(parameter, value);
    return wanted && `Give ${wanted}.`;
  };
  return (
    <TextField
      {...common}
      value={given ?? ''}
      placeholder={usual ?? (parameter.optional ? 'not set' : undefined)}
      suggestions={[...variables, ...(type === 'file' || type === 'folder' ? files : [])]}
      validate={validate}
      onCommit={set}
    />
  );
}

export function ComponentFields(props: ComponentFieldsProps): ReactNode {
  const { component, values, onChange } = props;
  const all = Object.entries(component.parameters);
  const isMain = ([name, each]: (typeof all)[number]): boolean =>
    all.length <= MOST_UNFOLDED || isRequired(each) || each.type === 'output' || values.has(name);
  // A field does not move away while it is being changed.
  const findMain = (): Set<string> => new Set(all.filter(isMain).map(([name]) => name));
  const [main, setMain] = useState(findMain);
  const [isUnfolded, setUnfolded] = useState(false);
  const rest = all.filter(([name]) => !main.has(name));
  const unknown = [...values.keys()].filter((name) => !Object.hasOwn(component.parameters, name));
  const field = ([name, parameter]: (typeof all)[number]): ReactNode => (
    <ParameterField key={name} {...props} name={name} parameter={parameter} />
  );
  return (
    <>
      {all.filter(([name]) => main.has(name)).map(field)}
      {unknown.map((name) => (
        <Button key={name} kind="danger" onClick={() => onChange(name, undefined)}>
          Remove {name}, which {component.name} does not take
        </Button>
      ))}
      {rest.length > 0 && (
        <Button
          kind="quiet"
          aria-expanded={isUnfolded}
          onClick={() => (setMain(findMain), setUnfolded(!isUnfolded))}
        >
          {isUnfolded ? 'Hide' : 'Show'} {rest.length} more {rest.length === 1 ? 'option' : 'options'}
        </Button>
      )}
      {isUnfolded && rest.map(field)}
    </>
  );
}
