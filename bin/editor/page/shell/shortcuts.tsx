// The keys that work anywhere on the page, and the list of all keys.
import { Fragment, type ReactNode } from 'react';
import { Dialog } from '../controls/dialog.js';
import { redoEdit, undoEdit } from '../state/document.js';
import { showDialog } from '../state/layout.js';
import { save } from './save-state.js';

const KEYS = [
  ['↑ ↓ ← →', 'Select the next step on the canvas. With Shift, add it to the selection.'],
  ['Enter', 'Open the selected block, or go to its form'],
  ['Esc', 'Go back to the canvas, clear the selection, or leave a block'],
  ['A', 'Add a step after the selection'],
  ['P', 'Add a step in parallel with it, in a workflow'],
  ['M', 'Move it to another place, in a workflow'],
  ['C', 'Connect it to another block, in a study'],
  ['Del', 'Delete it'],
  ['Ctrl+C, X, V', 'Copy, cut and paste, also between files'],
  ['Ctrl+D', 'Duplicate'],
  ['Ctrl+F', 'Find a step on the canvas, or search the text'],
  ['Ctrl+Z', 'Undo. With Shift, redo.'],
  ['Esc, Tab', 'Leave the text pane'],
  ['?', 'Show this list'],
];

function Shortcuts(): ReactNode {
  return (
    <Dialog title="Keyboard">
      <dl className="facts">
        {KEYS.map(([keys, meaning]) => (
          <Fragment key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </Fragment>
        ))}
      </dl>
      <p className="hint">
        On a Mac, ⌘ stands for Ctrl. Scroll or drag to move the canvas, and hold Ctrl to zoom.
      </p>
    </Dialog>
  );
}

export const showShortcuts = (): void => showDialog(<Shortcuts />);

export function onPageKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const key = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.key.toLowerCase()}`;
  // A field with text that is not yet in the file has a history of its own.
  const isOwnHistory = target.closest('dialog, [data-draft], [type=search], .cm-editor') !== null;
  const isTyping = isOwnHistory || target.matches('input, textarea, select');
  const commands: Partial<Record<string, false | (() => void)>> = {
    'Ctrl+s': () => (target.matches('[data-draft]') && (target.blur(), target.focus()), save()),
    'Ctrl+z': !isOwnHistory && (event.shiftKey ? redoEdit : undoEdit),
    'Ctrl+y': !isOwnHistory && redoEdit,
    '?': !isTyping && showShortcuts,
  };
  const command = commands[key];
  if (!command || event.defaultPrevented) return;
  event.preventDefault();
  command();
}
