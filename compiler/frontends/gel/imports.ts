// Reads the components that a workflow imports, and the workflows that those wrap.
import path from 'node:path';
import { importComponent, importText } from '../component.js';
import type { Problem, WorkflowSource } from '../types.js';
import type { GelImport, GelScript } from './model.js';
import { parse } from './parse.js';
import { SyntaxProblem } from './tokens.js';
import { validate } from './validate.js';

type Importer = Pick<WorkflowSource, 'readFile' | 'error' | 'warn'>;

const MOST_LEVELS = 8;
const MOST_IMPORTS = 500;

/** The model with each import's component in it. One that has an error stays without. */
export function resolveImports(script: GelScript, source: Importer): GelScript {
  let count = 0;

  /** `way` holds the workflows that lead here. The last is the one that imports. */
  function resolveAll(importing: GelScript, reporter: Importer, way: readonly string[]): GelScript {
    return { ...importing, imports: importing.imports?.map((each) => resolve(each, reporter, way)) };
  }

  function resolve(given: GelImport, reporter: Importer, way: readonly string[]): GelImport {
    const { span } = given;
    const refuse = (message: string, fix: string): GelImport => {
      reporter.error({ code: 'bad-import', span, message, fix });
      return given;
    };
    const from = (folder: string, name: string): string =>
      path.isAbsolute(name) ? name : path.join(folder, name);
    if (++count > MOST_IMPORTS)
      return refuse(`The limit is ${MOST_IMPORTS} imports, with those of components.`, 'Import fewer.');
    const component = importComponent(reporter, from(path.dirname(way.at(-1) ?? '.'), given.file), span);
    if (component?.workflow === undefined) return { ...given, component };

    const file = from(component.folder, component.workflow);
    if (way.includes(file)) return refuse(`${file} imports itself.`, 'Write the repetition as a loop.');
    if (way.length === MOST_LEVELS)
      return refuse(`The limit is ${MOST_LEVELS} levels of components.`, 'Flatten them.');
    const text = importText(reporter, file, span);
    if (text === undefined) return given;
    const placed = (problem: Problem): Problem => {
      const line = text.slice(0, problem.span.start).split('\n').length;
      return { ...problem, span, message: `${file}:${line}: ${problem.message}` };
    };
    const inner: Importer = {
      readFile: (name) => source.readFile(name),
      error: (problem) => reporter.error(placed(problem)),
      warn: (problem) => reporter.warn(placed(problem)),
    };
    try {
      const workflow = resolveAll(parse(text), inner, [...way, file]);
      validate(workflow, inner);
      const stray = Object.keys(component.parameters).find(
        (name) => !workflow.variables.some((each) => each.name === name),
      );
      if (stray !== undefined)
        return refuse(`${file} has no variable for the parameter ${stray}.`, `Add ${stray} = "" at its top.`);
      return { ...given, component, workflow };
    } catch (error) {
      if (!(error instanceof SyntaxProblem)) throw error;
      inner.error(error.problem);
      return given;
    }
  }

  return resolveAll(script, source, []);
}
