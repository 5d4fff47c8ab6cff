// The text as the language reads and draws it, the selection in that drawing, and edits of it.
import { ChangeSet } from '@codemirror/state';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { changedCharacters } from '../../model/changes.js';
import type { FileChange } from '../../model/study-protocol.js';
import type { Diagram, DiagramNode } from '../canvas/diagram.js';
import type { CanvasPlace, LanguageAdapter, TextEdit } from '../language.js';
import { documentText, replaceText } from './document.js';
import { notice, notifyOfError } from './notices.js';
import { createStore } from './store.js';

export interface EditorDrawing {
  /** The last text that could be read, and its model. */
  readonly text: string;
  readonly model: unknown;
  readonly scope: readonly string[];
  readonly diagram: Diagram;
  /** The document has moved on to a text that cannot be drawn. */
  readonly isLocked: boolean;
}

/** Typing goes first. */
const PAUSE_MS = 60;

export let language: LanguageAdapter;
export const drawing = createStore<EditorDrawing>(undefined!);
/** The ids of nodes and edges. */
export const selection = createStore<readonly string[]>([]);

export function select(ids: readonly string[]): void {
  const old = selection.get();
  if (old.length !== ids.length || old.some((id, i) => id !== ids[i])) selection.set(ids);
}

/** The nodes with the smallest span or definition around an offset. Several may share a definition. */
export function nodesAt({ nodes }: Diagram, offset: number): DiagramNode[] {
  const size = (span?: TextSpan): number =>
    span && span.start <= offset && offset <= span.end ? span.end - span.start : Infinity;
  const sizes = nodes.map(({ span, definition }) => Math.min(size(span), size(definition)));
  const least = Math.min(...sizes);
  return least === Infinity ? [] : nodes.filter((_, i) => sizes[i] === least);
}

/** An id may say only where a node stands, so a node is followed by its text. */
function followSelection(before: EditorDrawing, { text, diagram }: EditorDrawing): string[] {
  if (selection.get().length === 0) return [];
  const changes = ChangeSet.of(changedCharacters(before.text, text), before.text.length);
  return selection.get().flatMap((id) => {
    const old = before.diagram.nodes.find((node) => node.id === id);
    const start = old?.span && changes.mapPos(old.span.start, 1);
    const moved = diagram.nodes.find(({ span, title }) => span?.start === start && title === old?.title);
    return (moved ?? [...diagram.nodes, ...diagram.edges].find((each) => each.id === id))?.id ?? [];
  });
}

function draw(model: unknown, scope: readonly string[]): Pick<EditorDrawing, 'scope' | 'diagram'> {
  const diagram = language.draw(model, scope);
  return diagram ? { scope, diagram } : draw(model, scope.slice(0, -1));
}

function catchUp(selected?: readonly string[]): EditorDrawing {
  const [before, text] = [drawing.get(), documentText.get()];
  const model = text === before.text ? before.model : language.read(text);
  if (model === undefined || text === before.text) {
    if (before.isLocked !== (model === undefined)) drawing.set({ ...before, isLocked: !before.isLocked });
  } else {
    drawing.set({ text, model, isLocked: false, ...draw(model, before.scope) });
    selected ??= followSelection(before, drawing.get());
  }
  if (selected) select(selected);
  return drawing.get();
}

/** For when the drawing depends on something besides the text, and that has changed. */
export function drawAgain(): void {
  const current = drawing.get();
  drawing.set({ ...current, ...draw(current.model, current.scope) });
}

export function showScope(scope: readonly string[], selected: readonly string[] = []): void {
  drawing.set({ ...drawing.get(), ...draw(drawing.get().model, scope) });
  select(selected);
}

/** Does an operation as one step of the history. If that throws, it shows why and gives false. */
export function applyEdit<Model>(
  operate: (model: Model, place: CanvasPlace) => TextEdit | undefined,
  written?: FileChange,
): boolean {
  try {
    const { model, scope, isLocked } = catchUp();
    if (isLocked)
      throw new Failure('The text has a mistake that keeps it from being drawn.', 'Correct it, or undo.');
    const edit = operate(model as Model, { scope, selection: selection.get() });
    if (!edit) return true;
    if (notice.get()?.isError) notice.set(undefined);
    replaceText(edit.text, written);
    catchUp(edit.select);
    return true;
  } catch (error) {
    notifyOfError(error);
    if (!(error instanceof Failure)) reportError(error);
    return false;
  }
}

export function startDrawing(adapter: LanguageAdapter): void {
  language = adapter;
  const model = adapter.read('');
  drawing.set({ text: '', model, isLocked: false, ...draw(model, []) });
  catchUp();
  let timer: number | undefined;
  documentText.subscribe(() => {
    clearTimeout(timer);
    timer = window.setTimeout(() => catchUp(), PAUSE_MS);
  });
}
