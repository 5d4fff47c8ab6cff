// What is copied is a workflow of its own, so it can be pasted into any other, or into any text editor.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { GelName } from '../../../../compiler/frontends/gel/model.js';
import { printExpression, printJob } from '../../../../compiler/frontends/gel/print.js';
import { addDefinition, type DefinitionKind, removeDefinition } from './definitions.js';
import { GelDocument } from './document.js';
import { usableName, jobNames, renameJob, renameVariable, stepsCalling, usesOf } from './names.js';
import { type GelOutcome, type GelPlace, insertSteps, sourceOfSteps } from './steps.js';

function sourceOf(document: GelDocument, { span }: GelName): string {
  const { start, end } = document.definitionAt(span);
  return document.text.slice(start, end);
}

/** The steps, after the definitions that they need. */
export function copySteps(document: GelDocument, ids: readonly string[]): string {
  const steps = sourceOfSteps(document, ids);
  const { imports = [], variables, jobs } = document.script;
  const alone = new GelDocument(steps);
  const isCalled = ({ name }: GelName): boolean => stepsCalling(alone, name).length > 0;
  const definitions = [...imports.filter(isCalled), ...variables, ...jobs.filter(isCalled)];
  let copy = new GelDocument(
    `${definitions.map((each) => `${sourceOf(document, each)}\n`).join('')}\n${steps}\n`,
  );
  for (let i = variables.length - 1; i >= 0; i--) {
    const variable = copy.script.variables[i];
    if (usesOf(copy, variable).length === 0) copy = removeDefinition(copy, variable);
  }
  return copy.text.trimStart();
}

/** What a definition says, whatever its name and its spacing. */
function meaningOf({ script }: GelDocument, kind: DefinitionKind, index: number): string {
  if (kind === 'imports') return script.imports![index].file;
  return kind === 'jobs'
    ? printJob({ ...script.jobs[index], name: '' })
    : printExpression(script.variables[index].value);
}

/** A definition that is there already is not repeated. One whose name means something else here gets a new name. */
export function pasteSteps(into: GelDocument, place: GelPlace, text: string): GelOutcome {
  let pasted = GelDocument.read(text);
  if (!pasted || (pasted.tokens.length === 2 && pasted.root.role === 'hole'))
    throw new Failure(
      'The clipboard holds no steps of a GEL workflow.',
      'Copy some on a canvas, or as text.',
    );
  let document = into;
  for (const kind of ['imports', 'variables', 'jobs'] as const) {
    for (let i = 0; i < (pasted.script[kind]?.length ?? 0); i++) {
      const { name } = pasted.script[kind]![i];
      const same = document.script[kind]?.findIndex((each) => each.name === name) ?? -1;
      if (same >= 0 && meaningOf(document, kind, same) === meaningOf(pasted, kind, i)) continue;
      if (kind === 'variables' && same >= 0) {
        const words: string[] = [...document.tokens, ...pasted.tokens].map(({ value }) => value);
        pasted = renameVariable(pasted, pasted.script.variables[i], usableName(name, words));
      } else if (kind !== 'variables' && document.defines(name)) {
        pasted = renameJob(pasted, name, usableName(name, [...jobNames(document), ...jobNames(pasted)]));
      }
      document = addDefinition(document, kind, sourceOf(pasted, pasted.script[kind]![i]));
    }
  }
  if (pasted.root.role === 'hole') return { document, added: [] };
  const start = pasted.tokenBefore(pasted.root.outer)?.end ?? 0;
  return insertSteps(document, place, pasted.text.slice(start));
}
