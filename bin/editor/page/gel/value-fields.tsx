import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GelExpression } from '../../../../compiler/frontends/gel/model.js';
import { printExpression } from '../../../../compiler/frontends/gel/print.js';
import { faultOfName } from '../../model/gel/names.js';
import { fromSource, fromTemplate, toTemplate } from '../../model/gel/values.js';
import { IconButton } from '../controls/buttons.js';
import { Field, TextField, type TextFieldProps } from '../controls/fields.js';

type Shared = Omit<TextFieldProps, 'value' | 'onCommit'>;

const LONG = 60;

/** An empty field gives undefined. A value that has no template is shown in the language's own syntax. */
export function ValueField({
  value,
  onChange,
  ...shared
}: Shared & {
  value: GelExpression | undefined;
  onChange: (value: GelExpression | undefined) => unknown;
}): ReactNode {
  const template = value ? toTemplate(value) : '';
  if (template !== undefined) {
    const rows = template.length > LONG ? Math.min(6, Math.ceil(template.length / 34)) : undefined;
    return (
      <TextField
        isCode
        rows={rows}
        {...shared}
        value={template}
        onCommit={(text) => onChange(text === '' ? undefined : fromTemplate(text))}
      />
    );
  }
  const faultOf = (source: string): string | undefined => {
    const read = source === '' ? undefined : fromSource(source);
    return typeof read === 'string' ? read : undefined;
  };
  return (
    <TextField
      {...shared}
      isCode
      suggestions={[]}
      hint="This value is written as in the text."
      value={printExpression(value!)}
      validate={faultOf}
      onCommit={(source) => onChange(source === '' ? undefined : (fromSource(source) as GelExpression))}
    />
  );
}

/** A field for each value, and an empty one after them. `noun` names one of them. */
export function ValueList(
  props: Shared & {
    noun: string;
    values: readonly GelExpression[];
    onChange: (values: readonly GelExpression[]) => unknown;
  },
): ReactNode {
  const {
    label,
    hint,
    noun,
    values,
    onChange,
    suggestions,
    placeholder = `Add ${/^[aeiou]/i.test(noun) ? 'an' : 'a'} ${noun.toLowerCase()}`,
  } = props;
  return (
    <Field label={label} hint={hint}>
      {[...values, undefined].map((value, i) => (
        <ValueField
          key={i}
          label={`${noun} ${i + 1}`}
          isLabelHidden
          value={value}
          suggestions={suggestions}
          placeholder={value ? undefined : placeholder}
          onChange={(next) => onChange(values.toSpliced(i, 1, ...(next ? [next] : [])))}
          after={
            <IconButton
              icon={X}
              label={`Remove ${noun.toLowerCase()} ${i + 1}`}
              tabIndex={-1}
              style={value ? undefined : { visibility: 'hidden' }}
              onClick={() => onChange(values.toSpliced(i, 1))}
            />
          }
        />
      ))}
    </Field>
  );
}

export function NameField({
  taken = [],
  ...props
}: TextFieldProps & { taken?: readonly string[] }): ReactNode {
  return (
    <TextField
      {...props}
      validate={(name) => (name === props.value ? undefined : faultOfName(name, taken))}
    />
  );
}
