import type { KeyboardEvent, ReactNode } from 'react';
import type { EditorTab } from '../feature.js';

export function Tabs(props: {
  label: string;
  tabs: readonly Omit<EditorTab, 'Content'>[];
  shown: string | undefined;
  onShow: (id: string) => void;
}): ReactNode {
  const { label, tabs, shown, onShow } = props;
  const index = Math.max(
    0,
    tabs.findIndex(({ id }) => id === shown),
  );
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent): void => {
    const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[key];
    if (step === undefined) return;
    const next = (index + step) % tabs.length;
    onShow(tabs[next].id);
    (currentTarget.children[next] as HTMLElement).focus();
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, title, icon: Icon, Mark }, i) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === shown}
          tabIndex={i === index ? 0 : -1}
          onClick={() => onShow(id)}
        >
          <Icon size={14} aria-hidden />
          {title}
          {Mark && <Mark />}
        </button>
      ))}
    </div>
  );
}
