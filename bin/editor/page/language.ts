// What a workflow language gives the page.
import type { Extension } from '@codemirror/state';
import type { LucideIcon } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import type { Diagram } from './canvas/diagram.js';

/** The new text of the file. An operation that cannot be done throws a `Failure`, which the page shows. */
export interface TextEdit {
  readonly text: string;
  /** The ids to select afterwards. Without them the selection stays. */
  readonly select?: readonly string[];
}

/** Where the user is. */
export interface CanvasPlace {
  /** Empty for the whole workflow, and otherwise what a node's `opens` gave. */
  readonly scope: readonly string[];
  /** The ids of nodes and edges. */
  readonly selection: readonly string[];
  /** The slot that was clicked or dropped on, if any. */
  readonly slot?: string | undefined;
}

export interface PaletteItem<Model = unknown> {
  readonly id: string;
  /** The heading that it stands under. */
  readonly group: string;
  readonly title: string;
  readonly description: string;
  readonly icon: LucideIcon;
  readonly colour: string;
  /** It may open a dialog instead, and give nothing. */
  add(model: Model, place: CanvasPlace): TextEdit | undefined;
}

export interface LanguageAdapter<Model = unknown> {
  /** "workflow" or "study". */
  readonly noun: string;
  /** For the text pane: highlighting, and perhaps completion. */
  readonly syntax: Extension;
  /** Undefined while the text cannot be drawn. The canvas then keeps the last drawing, and is locked. An empty text has a model. */
  read(text: string): Model | undefined;
  /** Undefined if the scope is no longer there. */
  draw(model: Model, scope: readonly string[]): Diagram | undefined;
  /** A hook, so that it can follow stores. */
  usePalette(model: Model, scope: readonly string[]): readonly PaletteItem<Model>[];
  /** The form for the selection, or for the whole scope if nothing is selected. */
  Inspector(this: void, props: { model: Model; place: CanvasPlace }): ReactNode;
  remove(model: Model, place: CanvasPlace): TextEdit;
  /** The selection as text of the language, with what it needs. */
  copy(model: Model, place: CanvasPlace): string;
  paste(model: Model, place: CanvasPlace, text: string): TextEdit;
  /** Moves the selection to the slot. */
  move?(model: Model, place: CanvasPlace): TextEdit;
  connect?(model: Model, place: CanvasPlace, from: string, to: string): TextEdit;
  /** Shown on a canvas without cards. */
  readonly Welcome?: ComponentType;
}
