// What is known, before a study runs, of the points on one of its connections.
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { adviseOnName, namesIn, PI } from '../../../runtime/workflows/gricol/expression.js';
import { HOME } from '../../../runtime/workflows/gricol/modules.js';
import { holesIn, unclosedHole } from '../../../runtime/workflows/gricol/template.js';
import type { Value } from '../../../runtime/workflows/values.js';
import type { Complain, KeyPath } from './model.js';

type NameList = readonly string[];

export interface StudyScope {
  /** Every point has these. Results are there as `name` and as `block.name`. */
  readonly parameters: NameList;
  readonly results: NameList;
  /** The results from before the last barrier. */
  readonly settled: NameList;
  /** Some points have these. */
  readonly someParameters: NameList;
  readonly someResults: NameList;
  /** The constants that earlier runs were given. */
  readonly uses: NameList;
  /** The solver blocks that some points have passed. */
  readonly upstream: NameList;
  /** Those that every point has passed since the last barrier. */
  readonly piped: NameList;
  /** Those of which every run gives a point here. */
  readonly fedBy: NameList;
}

export const START: StudyScope = {
  parameters: [],
  results: [],
  settled: [],
  someParameters: [],
  someResults: [],
  uses: [],
  upstream: [],
  piped: [],
  fedBy: [],
};

export function union(...lists: NameList[]): string[] {
  return [...new Set(lists.flat())];
}

export function intersection(...lists: NameList[]): string[] {
  return lists[0].filter((name) => lists.every((list) => list.includes(name)));
}

export function withParameters(scope: StudyScope, names: NameList): StudyScope {
  return {
    ...scope,
    parameters: union(scope.parameters, names),
    someParameters: union(scope.someParameters, names),
  };
}

/** Checks the names that a study's texts use and define. */
export class NameChecker {
  /** All that have been checked so far. */
  readonly used = new Set<string>();
  readonly #constants: NameList;
  readonly #complain: Complain;

  constructor(constants: NameList, complain: Complain) {
    this.#constants = constants;
    this.#complain = complain;
  }

  visibleIn({ parameters, results }: StudyScope): string[] {
    return [...this.#constants, ...parameters, ...results];
  }

  /** Reports what `action` refuses. */
  attempt<T>(at: KeyPath, code: string, action: () => T, prefix = ''): T | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof ExperimentError)) throw error;
      this.#complain(at, code, prefix + error.message, error.fix);
      return undefined;
    }
  }

  /** Gives the names that it uses. Without `visible`, any name will do. */
  expression(
    text: string | undefined,
    at: KeyPath,
    scope: StudyScope,
    visible: NameList | undefined,
    prefix = '',
  ): string[] {
    const names =
      text === undefined ? [] : (this.attempt(at, 'expression', () => namesIn(text), prefix) ?? []);
    if (visible) for (const name of union(names)) this.name(name, at, scope, visible, prefix);
    return names;
  }

  name(name: string, at: KeyPath, scope: StudyScope, visible: NameList, prefix = ''): void {
    this.used.add(name);
    if (visible.includes(name) || name === PI) return;
    const [message, fix] = this.#explain(name, scope, visible);
    this.#complain(at, 'unknown-name', prefix + message, fix);
  }

  /** With `file`, the text is that of a skeleton. */
  template(
    text: Value | undefined,
    at: KeyPath,
    scope: StudyScope,
    visible: NameList,
    file?: string,
  ): string[] {
    if (typeof text !== 'string') return [];
    let [line, counted] = [1, 0];
    return holesIn(text).flatMap(({ expression, offset, isClosed }) => {
      line += text.slice(counted, offset).split('\n').length - 1;
      counted = offset;
      const prefix = file === undefined ? '' : `${file}, line ${line}: `;
      if (isClosed) return this.expression(expression, at, scope, visible, prefix);
      const { message, fix } = unclosedHole();
      this.#complain(at, 'expression', prefix + message, fix);
      return [];
    });
  }

  /** A result may take the name of an earlier result. Nothing else may be named twice. */
  define(
    name: string,
    at: KeyPath,
    scope: StudyScope,
    role: 'constant' | 'parameter' | 'result' | 'selection' | 'message',
  ): void {
    const owners = [
      name === HOME && "the study's folder",
      name === 'run' && "a run's id",
      role !== 'constant' && this.#constants.includes(name) && 'a constant',
      scope.someParameters.includes(name) && 'a parameter of these points',
      role !== 'result' && scope.someResults.includes(name) && 'a result of an earlier block',
    ];
    const owner = owners.find(Boolean);
    const isSweptAgain = role === 'parameter' && scope.parameters.includes(name);
    if (owner)
      this.#complain(
        at,
        'duplicate',
        `${name} is already the name of ${owner}.`,
        `Give this ${role} another name.${isSweptAgain ? ' Only a cycle may sweep one anew, once in each round.' : ''}`,
        true,
      );
  }

  #explain(name: string, scope: StudyScope, visible: NameList): [string, string] {
    if (scope.results.includes(name))
      return [
        `${name} is a result that comes through a pipe, so parameters cannot depend on it.`,
        'Make the connection a barrier, or use it in the command or a skeleton.',
      ];
    const makers = scope.results.filter((each) => each.endsWith(`.${name}`));
    if (makers.length > 1)
      return [`${name} is a result of more than one block.`, `Write ${makers.join(' or ')}.`];
    if (scope.someParameters.includes(name) || scope.someResults.includes(name))
      return [`Not every point here has ${name}.`, 'Give it to every way that leads here.'];
    const escape = /^[A-Z_]+$/.test(name) ? ' For the text ${NAME} itself, write $${NAME}.' : '';
    return [`Nothing here is called ${name}.`, adviseOnName(name, visible) + escape];
  }
}
