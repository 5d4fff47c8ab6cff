import type { LucideIcon } from 'lucide-react';
import type { ButtonHTMLAttributes, ReactNode } from 'react';

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  readonly icon?: LucideIcon;
  readonly kind?: 'plain' | 'primary' | 'quiet' | 'danger';
}

export function Button({ icon: Icon, kind = 'plain', children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${kind}`} {...rest}>
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  readonly icon: LucideIcon;
  readonly label: string;
  /** Such as "Ctrl+Z". */
  readonly keys?: string;
}

export function IconButton({ icon: Icon, label, keys, ...rest }: IconButtonProps): ReactNode {
  const title = keys ? `${label} (${keys})` : label;
  return (
    <button type="button" className="icon-button" aria-label={label} title={title} {...rest}>
      <Icon size={15} aria-hidden />
    </button>
  );
}

export interface ChoiceOption<Value extends string = string> {
  readonly value: Value;
  readonly label?: string;
}

/** A few choices side by side. */
export function Segments<Value extends string>(props: {
  label: string;
  value: Value;
  options: readonly ChoiceOption<Value>[];
  onChange: (value: Value) => void;
}): ReactNode {
  return (
    <div className="group segments" role="group" aria-label={props.label}>
      {props.options.map(({ value, label = value }) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
