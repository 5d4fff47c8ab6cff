// The file as text. Its cursor and the canvas's selection follow each other.
import { autocompletion, closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { highlightSelectionMatches, search, searchKeymap } from '@codemirror/search';
import { EditorSelection, type Extension, StateEffect, StateField } from '@codemirror/state';
import {
  Decoration,
  type DecorationSet,
  EditorView,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import type { ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { documentText, textView } from '../state/document.js';
import { drawing, nodesAt, select, selection } from '../state/drawing.js';
import { showPanel, TEXT_PANEL } from '../state/layout.js';
import { checked } from '../state/problems.js';

const selectedText = Decoration.mark({ class: 'cm-selected-node' });
const setMarked = StateEffect.define<readonly TextSpan[]>();
const marked = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes }) {
    const spans = effects.find((effect) => effect.is(setMarked))?.value as TextSpan[] | undefined;
    return spans
      ? Decoration.set(
          spans.map(({ start, end }) => selectedText.range(start, end)),
          true,
        )
      : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

function selectNodeAtCursor(): void {
  const { text, diagram } = drawing.get();
  if (text !== documentText.get()) return;
  const ids = nodesAt(diagram, textView.state.selection.main.head).map(({ id }) => id);
  if (!ids.some((id) => selection.get().includes(id))) select(ids.slice(0, 1));
}

export function textPaneExtensions(syntax: Extension): Extension {
  return [
    syntax,
    lineNumbers(),
    lintGutter(),
    marked,
    search({ top: true }),
    highlightSelectionMatches(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ icons: false }),
    syntaxHighlighting(classHighlighter),
    placeholder('What you draw appears here as text, and what you type here is drawn.'),
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
    EditorView.contentAttributes.of({ 'aria-label': 'Text of the file' }),
    EditorView.updateListener.of(({ transactions }) => {
      if (transactions.some((each) => each.isUserEvent('select'))) queueMicrotask(selectNodeAtCursor);
    }),
  ];
}

function markSelection(): void {
  const { text, diagram } = drawing.get();
  if (text !== documentText.get()) return;
  const spans = [...diagram.nodes, ...diagram.edges].flatMap(({ id, span }) =>
    span && span.end > span.start && selection.get().includes(id) ? span : [],
  );
  const scroll =
    spans.length > 0 && !textView.hasFocus
      ? [EditorView.scrollIntoView(EditorSelection.range(spans[0].end, spans[0].start), { yMargin: 20 })]
      : [];
  textView.dispatch({ effects: [setMarked.of(spans), ...scroll] });
}

function markProblems(): void {
  const { text, problems } = checked.get();
  const diagnostics = problems.map(({ span, severity, message, fix }) => ({
    from: Math.min(span.start, text.length),
    to: Math.min(span.end, text.length),
    severity,
    message: `${message}\n${fix}`,
  }));
  textView.dispatch(setDiagnostics(textView.state, diagnostics));
}

export function startTextPane(): void {
  selection.subscribe(markSelection);
  drawing.subscribe(markSelection);
  checked.subscribe(markProblems);
}

export function showInText({ start }: TextSpan): void {
  flushSync(() => showPanel(TEXT_PANEL));
  const anchor = Math.min(start, textView.state.doc.length);
  textView.dispatch({
    selection: { anchor },
    effects: EditorView.scrollIntoView(anchor, { y: 'center' }),
    userEvent: 'select',
  });
  textView.focus();
}

const attach = (element: HTMLElement | null): void => element?.append(textView.dom);

export function TextPane(): ReactNode {
  return <div className="text-pane" ref={attach} />;
}
