import { X } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { closeDialog } from '../state/layout.js';
import { IconButton } from './buttons.js';

/** Give it to `showDialog`. `actions` are the buttons at its foot. */
export function Dialog(props: {
  title: string;
  isWide?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.querySelector<HTMLElement>('.stack :is(input, textarea, select)')?.focus();
    return () => element.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={props.isWide ? 'dialog wide' : 'dialog'}
      aria-label={props.title}
      onCancel={({ target }) => target === dialog.current && closeDialog()}
    >
      <header>
        <h2>{props.title}</h2>
        <IconButton icon={X} label="Close" keys="Esc" onClick={closeDialog} />
      </header>
      <div className="stack">{props.children}</div>
      {props.actions && <footer>{props.actions}</footer>}
    </dialog>
  );
}
