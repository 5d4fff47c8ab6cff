// What a part of the editor that belongs to no one language adds to the page.
import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { DiagramNode } from './canvas/diagram.js';

export interface EditorTab {
  readonly id: string;
  readonly title: string;
  readonly icon: LucideIcon;
  readonly Content: ComponentType;
  /** Follows the title, such as a count. */
  readonly Mark?: ComponentType;
}

export interface EditorFeature {
  /** Called once, when the file is open. */
  readonly start?: () => void;
  /** Each fills the window, in place of the canvas. */
  readonly views?: readonly EditorTab[];
  /** Each is a tab below the canvas, beside the text. */
  readonly panels?: readonly EditorTab[];
  /** At the right end of the header. */
  readonly Toolbar?: ComponentType;
  /** At the foot of the palette. */
  readonly PaletteFooter?: ComponentType;
  /** Below the language's own form. It has a node if exactly one is selected. */
  readonly InspectorSection?: ComponentType<{ node: DiagramNode | undefined }>;
}
