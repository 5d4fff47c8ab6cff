import { FileCode, Plus } from 'lucide-react';
import { useMemo } from 'react';
import type { GelCall } from '../../../../compiler/frontends/gel/model.js';
import { printCall } from '../../../../compiler/frontends/gel/print.js';
import { addImport, addJob } from '../../model/gel/definitions.js';
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { usableName, loopsAround } from '../../model/gel/names.js';
import { noteAt } from '../../model/gel/notes.js';
import { containerSource, insertSteps } from '../../model/gel/steps.js';
import { constantValue, fromTemplate, named } from '../../model/gel/values.js';
import type { CanvasPlace, PaletteItem, TextEdit } from '../language.js';
import { folderEntries } from '../state/files.js';
import { showDialog } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { useComponents } from '../tools/components.js';
import { asEdit, loopNamesAround, placeFor, stepAt } from './edits.js';
import { COMPONENT, type ContainerKind, CONTAINERS, describeJob, JOB } from './looks.js';
import { NewJobDialog } from './new-job.js';
import { patternsIn, tablesIn } from './suggestions.js';

/** The head of a new container at this step, with values that suit the files at hand. */
export function newHead(document: GelDocument, kind: ContainerKind, step: GelStep): string {
  const taken = [...loopNamesAround(step), ...document.script.variables.map(({ name }) => name)];
  const variable = usableName(CONTAINERS[kind].variable, taken);
  const entries = folderEntries.get();
  const loop = loopsAround(step).find((each) => !('over' in each) || each.over !== 'table');
  const heads: Record<ContainerKind, string> = {
    files: `pforeach ${variable} of ${JSON.stringify(patternsIn(entries).at(0)?.value ?? '*.txt')}`,
    table: `pforeach ${variable} in table ${JSON.stringify(tablesIn(entries).at(0) ?? 'samples.csv')}`,
    values: `pforeach ${variable} in "a", "b"`,
    range: `pfor ${variable} = 1 to 3`,
    while: `while ${document.hole}`,
    if: `if ${document.hole}`,
    into: loop ? `into "results/" . $${loop.variable.name}` : 'into "results"',
  };
  return heads[kind];
}

/** Each parameter gets a variable of its own name, or else that of the nearest loop if it is the only one. */
export function newCall(document: GelDocument, name: string, step: GelStep): GelCall {
  const parameters = document.script.jobs.find((job) => job.name === name)?.parameters ?? [];
  const loops = loopsAround(step).flatMap((loop) =>
    'over' in loop && loop.over === 'table' ? [] : loop.variable.name,
  );
  const visible = [...loops, ...document.script.variables.map((each) => each.name)];
  const args = parameters.map((parameter) => {
    const variable = visible.includes(parameter.name)
      ? parameter.name
      : parameters.length === 1 && loops.at(0);
    return fromTemplate(variable ? `\${${variable}}` : '');
  });
  return { kind: 'call', ...named(name), args };
}

function adding(make: (document: GelDocument, step: GelStep) => { document: GelDocument; source: string }) {
  return (current: GelDocument, at: CanvasPlace): TextEdit => {
    const place = placeFor(current, at);
    const { document, source } = make(current, stepAt(current, place));
    return asEdit(insertSteps(document, place, source));
  };
}

const NEW_JOB: PaletteItem<GelDocument> = {
  id: 'new',
  group: 'Steps',
  title: 'New job',
  description: 'Runs any command',
  icon: Plus,
  colour: JOB.colour,
  add(document, at) {
    const place = placeFor(document, at);
    const use = (next: GelDocument, call: GelCall): TextEdit =>
      asEdit(insertSteps(next, place, printCall(call)));
    showDialog(<NewJobDialog document={document} step={stepAt(document, place)} use={use} />);
    return undefined;
  },
};

const STRUCTURES = Object.entries(CONTAINERS).map(([kind, look]): PaletteItem<GelDocument> => ({
  id: kind,
  group: 'Steps',
  ...look,
  add: adding((document, step) => ({
    document,
    source: containerSource(newHead(document, kind as ContainerKind, step), document.hole),
  })),
}));

export function useGelPalette(workflow: GelDocument): PaletteItem<GelDocument>[] {
  const [found, entries] = [useComponents(), useStore(folderEntries)];
  return useMemo(() => {
    const { jobs, imports = [] } = workflow.script;
    const calling = (name: string) =>
      adding((document, step) => ({ document, source: printCall(newCall(document, name, step)) }));
    const commands = jobs.map(({ name }) => describeJob(workflow, name));
    const programs = entries.filter(
      ({ kind, path }) =>
        kind === 'program' && !commands.some((command) => command.includes(path.replace(/^.*\//, ''))),
    );
    return [
      NEW_JOB,
      ...STRUCTURES,
      ...jobs.map(({ name, span }, i) => ({
        id: `job ${name} ${i}`,
        group: 'Jobs in this file',
        title: name,
        description: noteAt(workflow, span) || commands[i],
        ...JOB,
        add: calling(name),
      })),
      ...found.map(({ file, component }) => ({
        id: file,
        group: 'Components',
        title: imports.find((each) => each.file === file)?.name ?? component.name,
        description: component.description,
        ...COMPONENT,
        add: adding((current) => {
          const { document, name } = addImport(current, file);
          return { document, source: name };
        }),
      })),
      ...programs.map(({ path }) => ({
        id: path,
        group: 'Programs in this folder',
        title: path.replace(/^.*\//, ''),
        description: path,
        icon: FileCode,
        colour: JOB.colour,
        add: adding((current) => {
          const exec = [constantValue(path.includes('/') ? path : `./${path}`)];
          const { document, call } = addJob(current, path.replace(/^.*\/|\.\w+$/g, ''), { exec });
          return { document, source: printCall(call) };
        }),
      })),
    ];
  }, [workflow, found, entries]);
}
