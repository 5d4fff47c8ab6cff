import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from 'react';

export interface ListChoice {
  readonly id: string;
  readonly content: ReactNode;
  /** It is opened by a click or Enter, and not by moving onto it. */
  readonly open?: () => void;
}

/** A list with one stop for Tab, in which the arrows choose. */
export function ChoiceList(props: {
  label: string;
  choices: readonly ListChoice[];
  chosen: string | undefined;
  onChoose: (id: string) => void;
}): ReactNode {
  const { label, choices, chosen, onChoose } = props;
  const [prefix, list] = [useId(), useRef<HTMLDivElement>(null)];
  const index = choices.findIndex(({ id }) => id === chosen);
  useEffect(() => {
    if (document.activeElement === list.current)
      list.current!.children[index]?.scrollIntoView({ block: 'nearest' });
  }, [index]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: choices.length - 1 }[event.key];
    if (event.key === 'Enter') choices[index]?.open?.();
    else if (to === undefined) return;
    else if (choices[to]) onChoose(choices[to].id);
    event.preventDefault();
  };
  return (
    <div
      ref={list}
      className="choices"
      role="listbox"
      aria-label={label}
      tabIndex={0}
      aria-activedescendant={index < 0 ? undefined : prefix + index}
      onKeyDown={onKeyDown}
    >
      {choices.map(({ id, content, open }, i) => (
        <div
          key={id}
          id={prefix + i}
          className="item"
          role="option"
          aria-selected={i === index}
          onClick={open ?? (() => onChoose(id))}
        >
          {content}
        </div>
      ))}
    </div>
  );
}
