// What can be done to the selection, from the keyboard, a menu or a button.
import { ClipboardPaste, Copy, CopyPlus, FolderOpen, Scissors, TextCursor, Trash2 } from 'lucide-react';
import { type MenuItem, showMenu } from '../controls/menu.js';
import type { PaletteItem } from '../language.js';
import { showInText } from '../shell/text-pane.js';
import { applyEdit, drawing, language, selection, showScope } from '../state/drawing.js';
import { notifyOfError } from '../state/notices.js';
import { createStore } from '../state/store.js';
import type { CanvasPoint, DiagramNode } from './diagram.js';

/** Set by the palette. */
export const paletteItems = createStore<readonly PaletteItem[]>([]);

export function selectedNodes(): DiagramNode[] {
  return drawing.get().diagram.nodes.filter(({ id }) => selection.get().includes(id));
}

export function focusCanvas(): void {
  document.getElementById('canvas')?.focus({ preventScroll: true, focusVisible: false });
}

export function addItem(item: PaletteItem, slot?: string): void {
  applyEdit((model, place) => item.add(model, { ...place, slot }));
}

export function removeSelection(): void {
  if (selection.get().length > 0) applyEdit((model, place) => language.remove(model, place));
}

/** Undefined if nothing is selected, or it cannot be copied. */
export function selectionAsText(): string | undefined {
  let text: string | undefined;
  if (selection.get().length > 0) applyEdit((model, place) => void (text = language.copy(model, place)));
  return text;
}

export function pasteText(text: string, slot?: string): void {
  applyEdit((model, place) => language.paste(model, { ...place, slot }, text.replaceAll(/\r\n?/g, '\n')));
}

export function duplicateSelection(): void {
  const text = selectionAsText();
  if (text) pasteText(text);
}

function pasteItem(slot?: string): MenuItem {
  const run = (): void =>
    void navigator.clipboard.readText().then((text) => pasteText(text, slot), notifyOfError);
  return { title: 'Paste', icon: ClipboardPaste, keys: 'Ctrl+V', run };
}

export function showAddMenu(at: Element | CanvasPoint, slot?: string, label = 'Add'): void {
  const { groups } = drawing.get().diagram.slots.find(({ id }) => id === slot) ?? {};
  const items = paletteItems
    .get()
    .filter(({ group }) => groups?.includes(group) ?? true)
    .map((item) => ({ ...item, detail: item.description, run: () => addItem(item, slot) }));
  showMenu(label, at, [...items, { ...pasteItem(slot), group: 'Clipboard' }]);
}

export function showSelectionMenu(at: Element | CanvasPoint): void {
  const [node] = selectedNodes() as (DiagramNode | undefined)[];
  const copy = (then?: () => void): void => {
    const text = selectionAsText();
    if (text) void navigator.clipboard.writeText(text).then(then, notifyOfError);
  };
  const { opens, span } = node ?? {};
  showMenu('Selection', at, [
    ...(opens ? [{ title: 'Open', icon: FolderOpen, keys: 'Enter', run: () => showScope(opens) }] : []),
    { title: 'Cut', icon: Scissors, keys: 'Ctrl+X', run: () => copy(removeSelection) },
    { title: 'Copy', icon: Copy, keys: 'Ctrl+C', run: () => copy() },
    pasteItem(),
    { title: 'Duplicate', icon: CopyPlus, keys: 'Ctrl+D', run: duplicateSelection },
    ...(span ? [{ title: 'Show in the text', icon: TextCursor, run: () => showInText(span) }] : []),
    { title: 'Delete', icon: Trash2, keys: 'Del', run: removeSelection },
  ]);
}
