import { Workflow } from 'lucide-react';
import { copySteps, pasteSteps } from '../../model/gel/clipboard.js';
import { GelDocument } from '../../model/gel/document.js';
import { moveSteps, removeSteps } from '../../model/gel/steps.js';
import { EmptyState } from '../controls/messages.js';
import type { LanguageAdapter } from '../language.js';
import { drawWorkflow } from './draw.js';
import { asEdit, placeFor } from './edits.js';
import { GelInspector } from './inspector.js';
import { useGelPalette } from './palette.js';
import { gelSyntax } from './syntax.js';

export const gelAdapter: LanguageAdapter<GelDocument> = {
  noun: 'workflow',
  syntax: gelSyntax,
  read: (text) => GelDocument.read(text),
  draw: drawWorkflow,
  usePalette: useGelPalette,
  Inspector: GelInspector,
  remove: (document, { selection }) => ({ text: removeSteps(document, selection).text, select: [] }),
  copy: (document, { selection }) => copySteps(document, selection),
  paste: (document, place, text) => asEdit(pasteSteps(document, placeFor(document, place), text)),
  move: (document, place) => asEdit(moveSteps(document, place.selection, placeFor(document, place))),
  Welcome: () => (
    <EmptyState icon={Workflow} title="Build a workflow">
      <p>
        Each step gets the files that the one before it has left. Drag a job from the palette, or click one.
        Drop the next below it to run after it, or beside it to run at the same time.
      </p>
    </EmptyState>
  ),
};
