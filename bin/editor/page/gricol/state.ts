// Edits of the study from its forms, and what the compiler knows of its sweeps.
import { type KnownNames, namesAfter, resultsOf } from '../../model/gricol/expressions.js';
import { editStudy, type StudyModel } from '../../model/gricol/study.js';
import type { FileChange, SolverPreview } from '../../model/study-protocol.js';
import { entriesOf, getIn, itemsOf, type YamlMap } from '../../model/yaml/data.js';
import type { TextEdit } from '../language.js';
import { opened } from '../state/document.js';
import { applyEdit, drawAgain, drawing } from '../state/drawing.js';
import { checked } from '../state/problems.js';
import { request } from '../state/server.js';
import { changeFile, reversed } from '../state/side-files.js';
import { createStore, useStore } from '../state/store.js';

/** It changes the data, and may give the ids to select. */
export type StudyChange = (data: YamlMap) => readonly string[] | void;

/** By the names of the solver blocks. */
export const previews = createStore<ReadonlyMap<string, SolverPreview>>(new Map());

export function studyEdit({ text }: StudyModel, change: StudyChange): TextEdit {
  let select: TextEdit['select'];
  return { text: editStudy(text, (data) => void (select = change(data) ?? undefined)), select };
}

/** Gives false if it was refused, which the page then shows. */
export function changeStudy(change: StudyChange): boolean {
  return applyEdit<StudyModel>((model) => studyEdit(model, change));
}

/** Writes a file and changes the study, as one step of the history. */
export async function changeStudyAndFile(file: FileChange, change: StudyChange): Promise<void> {
  await changeFile(file);
  if (!applyEdit<StudyModel>((model) => studyEdit(model, change), file)) await changeFile(reversed(file));
}

export function useStudy(): StudyModel {
  return useStore(drawing).model as StudyModel;
}

/** The names that the points have which leave a block. */
export function useNames(block: string | undefined): KnownNames {
  return namesAfter(useStudy().data, block ?? '', Object.fromEntries(useStore(previews)));
}

/** Those that a block's skeletons can use, or else its computation of this place. Its later results are not among them. */
export function useInputNames(block: string, index = 0): KnownNames {
  const names = useNames(block);
  const { body = {} } = useStudy().blocks.get(block) ?? {};
  const selected = entriesOf(body.select).flatMap(([name, each]) =>
    getIn(each, ['value']) === undefined ? [] : name,
  );
  const later = itemsOf(body.compute).slice(index).flatMap(resultsOf);
  return { ...names, results: [...selected, ...names.results.filter((name) => !later.includes(name))] };
}

/** The counts follow each check, and so also a change to a table. */
export function followSweeps(): void {
  if (opened.get().language !== 'gricol') return;
  checked.subscribe(() => {
    const asked = checked.get();
    const show = (found: Record<string, SolverPreview>): void => {
      if (
        asked !== checked.get() ||
        JSON.stringify([...previews.get()]) === JSON.stringify(Object.entries(found))
      )
        return;
      previews.set(new Map(Object.entries(found)));
      drawAgain();
    };
    request('study.preview', { text: asked.text }).then(show, () => show({}));
  });
}
