// GriCoL for the editor's page: a study's control flow, and the data flow of the solver block that is open.
import { yaml } from '@codemirror/lang-yaml';
import { FlaskConical } from 'lucide-react';
import { connect, moveBlocks, removeBlocks } from '../../model/gricol/blocks.js';
import {
  copyBlocks,
  copyModules,
  duplicateBlocks,
  kindOfPasted,
  pasteBlocks,
  pasteModules,
} from '../../model/gricol/clipboard.js';
import { mapLinks } from '../../model/gricol/links.js';
import { removeModules } from '../../model/gricol/modules.js';
import { readStudy, type StudyModel } from '../../model/gricol/study.js';
import { EmptyState } from '../controls/messages.js';
import type { EditorFeature } from '../feature.js';
import type { CanvasPlace, LanguageAdapter, TextEdit } from '../language.js';
import { showDialog } from '../state/layout.js';
import { drawControlFlow } from './control-flow.js';
import { drawDataFlow } from './data-flow.js';
import { blockId, blocksIn, linkId, moduleId, modulesIn } from './ids.js';
import { StudyInspector } from './inspector.js';
import { placeIn, usePalette } from './palette.js';
import { followSweeps, studyEdit } from './state.js';
import { TableDialog } from './table-dialog.js';
import './gricol.css';

function paste(model: StudyModel, place: CanvasPlace, text: string): TextEdit {
  const [inside] = place.scope;
  const selected = place.slot === undefined ? blocksIn(place.selection) : [];
  const solver = inside ?? selected.find((name) => model.blocks.get(name)!.kind === 'solver');
  const kind = kindOfPasted(text);
  if (solver !== undefined && kind === undefined && text.trim().includes('\n')) {
    showDialog(<TableDialog block={solver} pasted={text} />);
    return { text: model.text };
  }
  return studyEdit(model, (data) => {
    // Behind themselves, their parameters would be swept twice.
    if (selected.length > 0 && text === copyBlocks(model.text, selected))
      return duplicateBlocks(data, model.text, selected).map(blockId);
    if (solver === undefined || (inside === undefined && kind !== 'modules'))
      return pasteBlocks(data, text, placeIn(model, place)).map(blockId);
    const added = pasteModules(data, text, solver);
    return inside === undefined ? undefined : added.map(moduleId);
  });
}

export const sweeps: EditorFeature = { start: followSweeps };

export const gricol: LanguageAdapter<StudyModel> = {
  noun: 'study',
  syntax: yaml(),
  read: readStudy,
  draw(model, [inside]) {
    const block = inside === undefined ? undefined : model.blocks.get(inside);
    return inside === undefined
      ? drawControlFlow(model)
      : block?.kind === 'solver'
        ? drawDataFlow(model, block)
        : undefined;
  },
  usePalette,
  Inspector: StudyInspector,
  remove: (model, { scope: [inside], selection }) =>
    studyEdit(model, (data) => {
      if (inside !== undefined) removeModules(data, inside, modulesIn(model.blocks.get(inside)!, selection));
      else {
        mapLinks(data, (link) => (selection.includes(linkId(link)) ? undefined : link.value));
        removeBlocks(data, blocksIn(selection));
      }
      return [];
    }),
  copy({ text, blocks }, { scope: [inside], selection }) {
    if (inside !== undefined) return copyModules(text, inside, modulesIn(blocks.get(inside)!, selection));
    return blocksIn(selection).length > 0 ? copyBlocks(text, blocksIn(selection)) : '';
  },
  paste,
  move: (model, place) =>
    studyEdit(
      model,
      (data) => (moveBlocks(data, blocksIn(place.selection), placeIn(model, place)), place.selection),
    ),
  connect: (model, _, from, to) =>
    studyEdit(model, (data) => [linkId(connect(data, blocksIn([from])[0], blocksIn([to])[0]))]),
  Welcome: () => (
    <EmptyState icon={FlaskConical} title="Design a study">
      <p>
        A study runs a program many times, with different values. Choose your program from the palette, say
        what varies, and pick its results.
      </p>
    </EmptyState>
  ),
};
