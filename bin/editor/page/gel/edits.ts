// From the canvas's places and selections to the model's operations.
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { loopsAround } from '../../model/gel/names.js';
import { type GelOutcome, type GelPlace, insertSteps } from '../../model/gel/steps.js';
import type { CanvasPlace, TextEdit } from '../language.js';
import { applyEdit } from '../state/drawing.js';
import { placeOfSlot } from './draw.js';

export function asEdit({ document, added }: GelOutcome): TextEdit {
  return { text: document.text, select: added };
}

export function editWorkflow(operate: (document: GelDocument) => GelDocument): boolean {
  return applyEdit((document: GelDocument) => ({ text: operate(document).text }));
}

/** The slot if there is one. Else an empty place in the selection, or after the selection, or at the end. */
export function placeFor(document: GelDocument, { slot, selection }: CanvasPlace): GelPlace {
  if (slot) return placeOfSlot(slot);
  const step = [...document.steps.values()].findLast(({ id }) => selection.includes(id)) ?? document.root;
  const hole = [step, ...step.children].find(({ role }) => role === 'hole');
  if (hole) return { side: 'instead', id: hole.id };
  return { side: 'after', id: step.id };
}

/** The step that a new one at this place would be. It tells which loops lie round the place. */
export function stepAt(document: GelDocument, place: GelPlace): GelStep {
  const trial = insertSteps(document, place, 'step');
  return trial.document.step(trial.added[0]);
}

export function loopNamesAround(step: GelStep): string[] {
  return loopsAround(step).map(({ variable }) => variable.name);
}
