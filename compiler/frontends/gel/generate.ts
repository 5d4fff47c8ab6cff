import path from 'node:path';
import type { Component } from '../../../runtime/workflows/component.js';
import { GeneratedSource, literal } from '../code.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import {
  attributeOf,
  constantOf,
  type GelCall,
  type GelExpression,
  type GelJob,
  type GelScript,
  LISTS,
  RESOURCES,
  type Statement,
  type Term,
  valuesFor,
} from './model.js';

/** JavaScript's own words, and the names that the generated module uses. */
const TAKEN = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum export extends false
  finally for function if implements import in instanceof interface let new null package private protected public
  return static super switch this throw true try typeof var void while with yield require module exports
  gel workflow perform mergeBranches step steps directory directories`.split(/\s+/),
);

/** A job or a component that runs a program. Within a component's workflow, its name begins with the component's. */
export interface GelTask {
  readonly name: string;
  /** In the file of the workflow that is run. */
  readonly span: TextSpan;
  readonly parameters: readonly string[];
  readonly requires: string | undefined;
  readonly hasResources: boolean;
}

export function tasksOf({ jobs, imports = [] }: GelScript): GelTask[] {
  const ofJob = (job: GelJob): GelTask => ({
    name: job.name,
    span: job.span,
    parameters: job.parameters.map(({ name }) => name),
    requires: attributeOf(job, 'requires').map(constantOf).at(0),
    hasResources: RESOURCES.some((name) => attributeOf(job, name).length > 0),
  });
  const imported = imports.flatMap(({ name, span, component, workflow }): GelTask[] => {
    if (workflow) return tasksOf(workflow).map((task) => ({ ...task, name: `${name}.${task.name}`, span }));
    const { parameters = {}, requires } = component ?? {};
    const hasResources = RESOURCES.some((key) => component?.[key] !== undefined);
    return [{ name, span, parameters: Object.keys(parameters), requires, hasResources }];
  });
  return [...jobs.map(ofJob), ...imported];
}

/** No name in GEL has a `$`, so one that is added makes no two alike. */
function functionName(job: string): string {
  return TAKEN.has(job) || job in globalThis ? `${job}$` : job.replaceAll('.', '$');
}

function variableName(name: string): string {
  return /^ss(_|$)/.test(name) ? `$$${name}` : `$${name}`;
}

/** Writes the generator function of one file. `prefix` begins the names of its jobs. */
function writeFlow(
  code: GeneratedSource,
  script: GelScript,
  prefix: string,
  lineOf: (span: TextSpan) => number,
): void {
  const { variables, jobs, imports = [] } = script;
  const flowName = (name: string): string => `workflow$$${name.replaceAll('.', '$')}`;
  const componentName = (name: string): string => `component$$${(prefix + name).replaceAll('.', '$')}`;

  function termCode(term: Term): string {
    if (term.kind !== 'variable') return literal(term.value);
    const name = variableName(term.name);
    return term.column === undefined
      ? name
      : `gel.cell(${lineOf(term.span)}, ${name}, ${literal(term.column)})`;
  }

  function valueCode({ first, rest }: GelExpression): string {
    return rest.reduce(
      (left, { operator, term }) =>
        operator === '.' ? `${left} + ${termCode(term)}` : `gel.strip(${left}, ${termCode(term)})`,
      termCode(first),
    );
  }

  function callCode(call: GelCall): string {
    const { name, span } = call;
    const component = imports.find((each) => each.name === name)?.component;
    if (component) {
      const names = Object.keys(component.parameters);
      const given = valuesFor(call, names);
      const values = names.flatMap((key) =>
        given.has(key) ? `${literal(key)}: ${valueCode(given.get(key)!)}` : [],
      );
      return `${lineOf(span)}, { name: ${literal(prefix + name)}, component: ${componentName(name)}, values: { ${values.join(', ')} } }`;
    }
    const names = jobs.find((each) => each.name === name)?.parameters.map((each) => each.name) ?? [];
    const given = valuesFor(call, names);
    const args = names.flatMap((key) => given.get(key) ?? []);
    return `${lineOf(span)}, jobs.${functionName(name)}(${args.map(valueCode).join(', ')})`;
  }

  function writeBlock(head: string, body: Statement, variable?: string, tail = '});'): void {
    const parameters = variable === undefined ? 'branch' : `branch, ${variableName(variable)}`;
    code.block(`${head}function* (${parameters}) {`, () => writeStatement(body), undefined, tail);
  }

  function writeStatement(statement: Statement): void {
    const line = lineOf(statement.span);
    switch (statement.kind) {
      case 'call':
        return imports.some(({ name, workflow }) => workflow && name === statement.name)
          ? code.line(`yield* branch.include(${callCode(statement)}, ${flowName(prefix + statement.name)});`)
          : code.line(`yield* branch.run(${callCode(statement)});`);
      case 'sequence':
        return statement.parts.forEach(writeStatement);
      case 'parallel': {
        const writeParts = (): void => {
          code.line(`${line},`);
          for (const part of statement.parts) writeBlock('', part, undefined, '},');
        };
        return code.block('yield* branch.parallel(', writeParts, undefined, ');');
      }
      case 'if':
        writeBlock(
          `yield* branch.if(${callCode(statement.test)}, `,
          statement.yes,
          undefined,
          statement.no ? '' : '});',
        );
        return statement.no && writeBlock('}, ', statement.no);
      case 'while':
        return writeBlock(`yield* branch.while(${callCode(statement.test)}, `, statement.body);
      case 'into':
        return writeBlock(`yield* branch.into(${line}, ${valueCode(statement.folder)}, `, statement.body);
      default: {
        const method =
          'over' in statement
            ? { files: 'overFiles', values: 'overValues', table: 'overRows' }[statement.over]
            : 'overRange';
        const list = ('over' in statement ? statement.items : [statement.from, statement.to])
          .map(valueCode)
          .join(', ');
        const inputs = [
          line,
          statement.kind.startsWith('p'),
          method === 'overValues' ? `[${list}]` : list,
        ].join(', ');
        return writeBlock(`yield* branch.${method}(${inputs}, `, statement.body, statement.variable.name);
      }
    }
  }

  function writeJob(job: GelJob): void {
    const parameters = job.parameters.map(({ name }) => variableName(name));
    const head = `${functionName(job.name)}: (${parameters.map((name) => `${name}: string`).join(', ')}): gel.Job => ({`;
    const writeFields = (): void => {
      code.line(`name: ${literal(prefix + job.name)},`);
      code.line(`given: [${parameters.join(', ')}],`);
      for (const { name, values } of job.attributes) {
        const list = values.map(valueCode).join(', ');
        code.line(`${name}: ${LISTS.includes(name) ? `[${list}]` : list},`);
      }
    };
    code.block(head, writeFields, undefined, '}),');
  }

  for (const { name, span, component, workflow } of imports) {
    const data: Component | undefined = component && { ...component, results: undefined };
    if (data) code.line(`const ${componentName(name)}: gel.Component = ${literal(data)};\n`);
    if (workflow) writeFlow(code, workflow, `${prefix}${name}.`, () => lineOf(span));
  }
  code.line(
    '/** Lists the steps, as far as they are known without a result. The numbers are lines of the workflow. */',
  );
  const head = `function* ${prefix ? flowName(prefix.slice(0, -1)) : 'workflow'}(branch: gel.Branch): gel.Flow {`;
  const writeBody = (): void => {
    for (const { name, value } of variables)
      code.line(`const ${variableName(name)} = branch.variable(${literal(name)}, ${valueCode(value)});`);
    code.block('const jobs = {', () => jobs.forEach(writeJob), undefined, '};\n');
    writeStatement(script.body);
  };
  code.block(head, writeBody, undefined, '}\n');
}

export function generate(
  script: GelScript,
  source: Pick<WorkflowSource, 'file' | 'lineOf'>,
  home: string,
): GeneratedSource {
  const code = new GeneratedSource();
  const tasks = tasksOf(script);
  // Only the calls that have the tag are counted, so all jobs have it or none.
  const resources = tasks.some(({ hasResources }) => hasResources) ? ' @resources call.resources' : '';

  function writeTask({ name, span, requires }: GelTask): void {
    // A quick run of a program says nothing of the next, so a stated cost keeps jobs from being taken for small.
    const requirement = requires === undefined ? '' : ` @requires ${requires}`;
    code.line(`/** @task @in input, call @in {dir} call.inherits @cost 1${resources}${requirement} */`, span);
    code.block(
      `function ${functionName(name)}(input: gel.Directory, call: gel.Call): gel.Directory {`,
      () => code.line('return gel.runJob(input, call);', span),
      span,
      '}\n',
    );
  }

  function writeDispatch(): void {
    code.line('let directory: gel.Directory;');
    code.block('switch (step.job) {', () => {
      for (const { name, span } of tasks) {
        const call = `directory = ${functionName(name)}(directories[step.input], step.call);`;
        code.block(`case ${literal(name)}:`, () => code.line(`${call}\nbreak;`, span), undefined, '');
      }
      const merge =
        'directory = mergeBranches(step.inputs.map((place) => directories[place]), step.joining);';
      code.block('default:', () => code.line(merge), undefined, '');
    });
    code.line('directories.push(directory);\ngel.retire();');
  }

  code.line("import * as gel from 'superscalar/gel';\n");
  writeFlow(code, script, '', ({ start }) => source.lineOf(start));
  tasks.forEach(writeTask);
  code.line('/** @task @in branches, joining */');
  code.block('function mergeBranches(branches: gel.Directory[], joining: gel.Joining): gel.Directory {', () =>
    code.line('return gel.merge(branches, joining);'),
  );
  code.line('\n/** Makes the calls in order. Each waits only for the directories that it is given. */');
  code.block('function perform(steps: gel.Step[], directories: gel.Directory[]): void {', () =>
    code.block('for (const step of steps) {', writeDispatch),
  );
  const writeFields = (): void => {
    code.line(`name: ${literal(path.basename(source.file))},`);
    code.line(`home: new URL(${literal(home)}, import.meta.url),`);
    code.line(`variables: [${script.variables.map(({ name }) => literal(name)).join(', ')}],`);
    code.line(`jobs: [${tasks.map(({ name }) => literal(name)).join(', ')}],`);
    code.line('flow: workflow,\nperform,');
  };
  code.block('\nprocess.exitCode = gel.main({', writeFields, undefined, '});');
  return code;
}
