// The parts of a form.
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import { type ChoiceOption, IconButton } from './buttons.js';
import { showMenu } from './menu.js';

export interface FieldProps {
  readonly label: string;
  /** For a row of a list or a table. The label is then for screen readers alone. */
  readonly isLabelHidden?: boolean;
  readonly hint?: ReactNode;
  readonly error?: string | undefined;
}

export function Field(props: FieldProps & { id?: string; children: ReactNode }): ReactNode {
  const { id, label, isLabelHidden, hint, error, children } = props;
  return (
    <div className="field">
      <label htmlFor={id} className={isLabelHidden ? 'unseen' : undefined}>
        {label}
      </label>
      {children}
      {error ? (
        <p className="hint error" role="alert">
          {error}
        </p>
      ) : (
        hint && <p className="hint">{hint}</p>
      )}
    </div>
  );
}

export interface FieldSuggestion {
  readonly value: string;
  readonly detail?: string | undefined;
  readonly group?: string;
  /** It goes in at the cursor. Without one it goes at the end, or replaces a text that is one variable. */
  readonly isInserted?: boolean;
}

export interface TextFieldProps extends FieldProps {
  readonly value: string;
  /** Called on Enter and on leaving the field, if the text has changed and is valid. Escape puts the value back. */
  readonly onCommit: (value: string) => unknown;
  /** Called at each key too. This suits the state of a dialog, but not the file. */
  readonly isLive?: boolean;
  /** Says what is wrong with a text, as it is typed. */
  readonly validate?: (value: string) => string | undefined;
  /** Offered in a menu, so that the mouse is enough. */
  readonly suggestions?: readonly FieldSuggestion[];
  readonly placeholder?: string | undefined;
  readonly isCode?: boolean;
  /** With rows, Enter makes a new line, and Ctrl+Enter commits. */
  readonly rows?: number | undefined;
  /** Follows the input, such as a button that removes its row. */
  readonly after?: ReactNode;
}

export function TextField(props: TextFieldProps): ReactNode {
  const { value, onCommit, isLive, validate, suggestions = [], placeholder, isCode, after } = props;
  // An input of one line would drop the line ends of its value.
  const rows = props.rows ?? (value.includes('\n') ? 3 : undefined);
  const id = useId();
  const [draft, setDraft] = useState<string>();
  const text = draft ?? value;
  const mistake = draft === undefined ? undefined : validate?.(draft);
  const commit = (next: string): void => {
    if (next !== value && validate?.(next) !== undefined) return setDraft(next);
    setDraft(undefined);
    if (next !== value) onCommit(next);
  };
  const suggest = (): void => {
    const input = document.getElementById(id) as HTMLInputElement;
    const [start, end] =
      document.activeElement === input
        ? [input.selectionStart!, input.selectionEnd!]
        : [/^\$\{[^}]*\}$/.test(text) ? 0 : text.length, text.length];
    const items = suggestions.map(({ value: title, detail, group, isInserted }) => ({
      title,
      detail,
      group,
      run: () => commit(isInserted ? text.slice(0, start) + title + text.slice(end) : title),
    }));
    showMenu(`Choose ${props.label}`, input, items);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && (!rows || event.ctrlKey || event.metaKey)) commit(text);
    else if (event.key === 'ArrowDown' && (!rows || event.altKey) && suggestions.length > 0) suggest();
    else if (event.key === 'Escape' && draft !== undefined && !isLive) {
      event.preventDefault();
      setDraft(undefined);
    }
  };
  const Input = rows ? 'textarea' : 'input';
  return (
    <Field {...props} id={id} error={mistake ?? props.error}>
      <div className="row">
        <div className={suggestions.length > 0 ? 'input with-menu' : 'input'}>
          <Input
            id={id}
            className={isCode ? 'code' : undefined}
            value={text}
            rows={rows}
            placeholder={placeholder}
            spellCheck={false}
            autoComplete="off"
            aria-invalid={Boolean(mistake ?? props.error)}
            data-draft={draft !== undefined || isLive || undefined}
            onChange={({ target }) => (isLive ? commit : setDraft)(target.value)}
            onBlur={() => draft !== undefined && commit(draft)}
            onKeyDown={onKeyDown}
          />
          {suggestions.length > 0 && (
            <IconButton
              icon={ChevronDown}
              label={`Choose ${props.label}`}
              keys="↓"
              tabIndex={-1}
              onMouseDown={(event) => event.preventDefault()}
              onClick={suggest}
            />
          )}
        </div>
        {after}
      </div>
    </Field>
  );
}

export function SelectField<Value extends string>(
  props: FieldProps & {
    value: Value;
    options: readonly (Value | ChoiceOption<Value>)[];
    onCommit: (value: Value) => unknown;
    after?: ReactNode;
  },
): ReactNode {
  const id = useId();
  const options = props.options.map((each) =>
    typeof each === 'string' ? { value: each } : each,
  ) as ChoiceOption[];
  if (!options.some(({ value }) => value === props.value)) options.unshift({ value: props.value });
  return (
    <Field {...props} id={id}>
      <div className="row">
        <select id={id} value={props.value} onChange={({ target }) => props.onCommit(target.value as Value)}>
          {options.map(({ value, label = value }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        {props.after}
      </div>
    </Field>
  );
}

export function CheckField(
  props: FieldProps & { value: boolean; onCommit: (value: boolean) => unknown },
): ReactNode {
  return (
    <div className="field">
      <label className="check">
        <input
          type="checkbox"
          checked={props.value}
          onChange={({ target }) => props.onCommit(target.checked)}
        />
        <span className={props.isLabelHidden ? 'unseen' : undefined}>{props.label}</span>
      </label>
      {props.error ? (
        <p className="hint error">{props.error}</p>
      ) : (
        props.hint && <p className="hint">{props.hint}</p>
      )}
    </div>
  );
}

/** A titled part of a form, which can be folded. */
export function Section(props: {
  title: string;
  isFolded?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(!props.isFolded);
  return (
    <section className="section" aria-label={props.title}>
      <header>
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <ChevronRight size={13} aria-hidden />
          {props.title}
        </button>
        {isOpen && props.actions}
      </header>
      {isOpen && <div className="stack">{props.children}</div>}
    </section>
  );
}
