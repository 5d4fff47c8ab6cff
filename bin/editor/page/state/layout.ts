// Which parts of the page are shown.
import type { ReactNode } from 'react';
import { createStore } from './store.js';

export const DESIGN_VIEW = 'design';
export const TEXT_PANEL = 'text';

/** The id of the view. */
export const shownView = createStore(DESIGN_VIEW);
/** The id of the panel below the canvas, unless that is folded away. */
export const shownPanel = createStore<string | undefined>(TEXT_PANEL);
/** A `Dialog`, which closes itself by `closeDialog`. */
export const shownDialog = createStore<ReactNode>(undefined);

export function showPanel(id: string): void {
  shownView.set(DESIGN_VIEW);
  shownPanel.set(id);
}

export const showDialog = shownDialog.set;
export const closeDialog = (): void => shownDialog.set(undefined);
