// What the names of a workflow refer to, and renaming.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  type GelCall,
  type GelExpression,
  type GelName,
  HOLE,
  type Statement,
  type Term,
  termsOf,
} from '../../../../compiler/frontends/gel/model.js';
import { printImport, printTerm } from '../../../../compiler/frontends/gel/print.js';
import { KEYWORDS } from '../../../../compiler/frontends/gel/tokens.js';
import { freeName, nameFrom } from '../names.js';
import { type GelDocument, type GelStep, lineageOf } from './document.js';
import { changed, replacing, rewriting } from './splice.js';

export type GelLoop = Extract<Statement, { variable: unknown }>;
export type VariableTerm = Extract<Term, { kind: 'variable' }>;

/** With those that the parser takes for keywords only in some places. */
export const WORDS = [...KEYWORDS, ...'foreach endforeach into endinto import as in table'.split(' ')];

/** What is wrong with a new name, if anything. */
export function faultOfName(name: string, taken: readonly string[]): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name) || HOLE.test(name))
    return 'Use the letters A to Z, digits and _, and begin with a letter.';
  if (WORDS.includes(name)) return `${name} is a word of the language.`;
  return taken.includes(name) ? `The name ${name} is taken.` : undefined;
}

/** A name made from any text. Its number stands apart, since those of programs such as `bowtie2` end in one. */
export function usableName(wish: string, taken: readonly string[]): string {
  return freeName(nameFrom(HOLE.test(wish) ? '' : wish, 'job'), [...taken, ...WORDS], '_');
}

/** The call that a step makes itself, which for a container is its test. */
export function callOf({ statement }: GelStep): GelCall | undefined {
  return statement.kind === 'call' ? statement : 'test' in statement ? statement.test : undefined;
}

export function stepsCalling({ steps }: GelDocument, name: string): GelStep[] {
  return [...steps.values()].filter((step) => callOf(step)?.name === name);
}

/** Those of its head. */
export function valuesOfStep(step: GelStep): readonly GelExpression[] {
  const { statement } = step;
  if ('items' in statement) return statement.items;
  if ('from' in statement) return [statement.from, statement.to];
  return statement.kind === 'into' ? [statement.folder] : (callOf(step)?.args ?? []);
}

/** From the inside out. */
export function loopsAround(step: GelStep): GelLoop[] {
  return lineageOf(step.parent).flatMap(({ statement }) => ('variable' in statement ? statement : []));
}

export function jobNames({ script }: GelDocument): string[] {
  return [...script.jobs, ...(script.imports ?? [])].map(({ name }) => name);
}

export function variablesIn(values: readonly GelExpression[]): VariableTerm[] {
  return values.flatMap(termsOf).filter((term) => term.kind === 'variable');
}

/** Each use of a variable, with the names that can be seen there, the nearest first. */
function usesOfVariables({
  script,
  steps,
}: GelDocument): { term: VariableTerm; visible: readonly GelName[] }[] {
  const { variables, jobs } = script;
  const uses = (values: readonly GelExpression[], visible: readonly GelName[]) =>
    variablesIn(values).map((term) => ({ term, visible }));
  return [
    ...variables.flatMap(({ value }, i) => uses([value], variables.slice(0, i))),
    ...jobs.flatMap(({ attributes, parameters }) =>
      uses(
        attributes.flatMap(({ values }) => values),
        [...parameters, ...variables],
      ),
    ),
    ...[...steps.values()].flatMap((step) =>
      uses(valuesOfStep(step), [...loopsAround(step).map(({ variable }) => variable), ...variables]),
    ),
  ];
}

/** `declared` is a variable, a job's parameter or a loop's variable. */
export function usesOf(document: GelDocument, declared: GelName): VariableTerm[] {
  return usesOfVariables(document).flatMap(({ term, visible }) =>
    visible.find(({ name }) => name === term.name) === declared ? term : [],
  );
}

/** Renames a variable, a job's parameter or a loop's variable with its uses, unless a use would then mean another. */
export function renameVariable(document: GelDocument, declared: GelName, name: string): GelDocument {
  const { variables, jobs } = document.script;
  const owner = jobs.find(({ parameters }) => parameters.includes(declared));
  const siblings = owner?.parameters ?? (variables.some((each) => each === declared) ? variables : []);
  const meanings = (renamed?: GelName): (GelName | undefined)[] =>
    usesOfVariables(document).map(({ term, visible }) => {
      const meant = visible.find((each) => each.name === term.name);
      const spelling = (each: GelName): string => (each === renamed ? name : each.name);
      return meant && visible.find((each) => spelling(each) === spelling(meant));
    });
  const before = meanings();
  const isClash = meanings(declared).some((meant, i) => meant !== before[i]);
  const fault = faultOfName(name, isClash ? [name] : siblings.map((each) => each.name));
  if (fault) throw new Failure(fault, 'Choose another name.');
  const labels = (owner ? stepsCalling(document, owner.name) : []).flatMap((step) =>
    callOf(step)!.args.flatMap(({ parameter }) => (parameter?.name === declared.name ? parameter : [])),
  );
  return changed(document, [
    ...[declared, ...labels].map(({ span }) => replacing(span, name)),
    ...usesOf(document, declared).map((term) => replacing(term.span, printTerm({ ...term, name }))),
  ]);
}

/** Renames a job or an import, with its calls. */
export function renameJob(document: GelDocument, old: string, name: string): GelDocument {
  const fault = faultOfName(name, jobNames(document));
  if (fault) throw new Failure(fault, 'Choose another name.');
  const { jobs, imports = [] } = document.script;
  const uses = [
    ...jobs.filter((job) => job.name === old),
    ...stepsCalling(document, old).map((step) => callOf(step)!),
  ];
  return changed(document, [
    ...uses.map(({ span: { start } }) => replacing({ start, end: start + old.length }, name)),
    ...imports
      .filter((each) => each.name === old)
      .map(({ span, file }) => rewriting(document.text, span, printImport({ name, file }))),
  ]);
}
