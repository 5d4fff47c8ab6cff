import path from 'node:path';
import { GeneratedSource, literal } from '../code.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import {
  attributeOf,
  type GelCall,
  type GelExpression,
  type GelJob,
  type GelScript,
  type Statement,
  type Term,
} from './model.js';
import { constantOf } from './validate.js';

/** JavaScript's own words, and the names that the generated module uses. */
const TAKEN = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum export extends false
  finally for function if implements import in instanceof interface let new null package private protected public
  return static super switch this throw true try typeof var void while with yield require module exports
  gel workflow perform mergeBranches step steps directory directories`.split(/\s+/),
);

/** No name in GEL has a `$`, so one that is added makes no two alike. */
function functionName(job: string): string {
  return TAKEN.has(job) || job in globalThis ? `${job}$` : job;
}

function variableName(name: string): string {
  return /^ss(_|$)/.test(name) ? `$$${name}` : `$${name}`;
}

function termCode(term: Term): string {
  return term.kind === 'variable' ? variableName(term.name) : literal(term.value);
}

function valueCode({ first, rest }: GelExpression): string {
  return rest.reduce(
    (left, { operator, term }) =>
      operator === '.' ? `${left} + ${termCode(term)}` : `gel.strip(${left}, ${termCode(term)})`,
    termCode(first),
  );
}

export function generate(
  script: GelScript,
  source: Pick<WorkflowSource, 'file' | 'lineOf'>,
  home: string,
): GeneratedSource {
  const code = new GeneratedSource();
  const lineOf = ({ start }: TextSpan): number => source.lineOf(start);

  function callCode({ name, args, span }: GelCall): string {
    return `${lineOf(span)}, jobs.${functionName(name)}(${args.map(valueCode).join(', ')})`;
  }

  function writeStatement(statement: Statement): void {
    const line = lineOf(statement.span);
    const writeBlock = (head: string, body: Statement, tail?: string): void =>
      code.block(`${head} {`, () => writeStatement(body), undefined, tail);
    switch (statement.kind) {
      case 'call':
        return code.line(`yield* branch.run(${callCode(statement)});`);
      case 'sequence':
        return statement.parts.forEach(writeStatement);
      case 'parallel': {
        const writeParts = (): void => {
          code.line(`${line},`);
          for (const part of statement.parts) writeBlock('function* (branch)', part, '},');
        };
        return code.block('yield* branch.parallel(', writeParts, undefined, ');');
      }
      case 'if':
        writeBlock(
          `if (yield* branch.test(${callCode(statement.test)}))`,
          statement.yes,
          statement.no ? '' : '}',
        );
        return statement.no && writeBlock('} else', statement.no);
      case 'while':
        return writeBlock(`while (yield* branch.goesOn(${callCode(statement.test)}))`, statement.body);
      default: {
        const variable = variableName(statement.variable.name);
        const over = statement.kind === 'pforeach' ? [statement.pattern] : [statement.from, statement.to];
        const inputs = [line, ...over.map(valueCode)].join(', ');
        return writeBlock(
          `yield* branch.${statement.kind}(${inputs}, function* (branch, ${variable})`,
          statement.body,
          '});',
        );
      }
    }
  }

  function writeJob(job: GelJob): void {
    const parameters = job.parameters.map(({ name }) => variableName(name));
    const head = `${functionName(job.name)}: (${parameters.map((name) => `${name}: string`).join(', ')}): gel.Job => ({`;
    const writeFields = (): void => {
      code.line(`name: ${literal(job.name)},`);
      code.line(`given: [${parameters.join(', ')}],`);
      for (const { name, values } of job.attributes) {
        const list = values.map(valueCode).join(', ');
        code.line(`${name}: ${name === 'args' ? `[${list}]` : list},`);
      }
    };
    code.block(head, writeFields, undefined, '}),');
  }

  function writeTask(job: GelJob): void {
    // A quick run of a program says nothing of the next, so a stated cost keeps jobs from being taken for small.
    const requirements = attributeOf(job, 'requires').map((value) => ` @requires ${constantOf(value)}`);
    code.line(
      `\n/** @task @in input, call @in {dir} call.inherits @cost 1${requirements.join('')} */`,
      job.span,
    );
    code.block(
      `function ${functionName(job.name)}(input: gel.Directory, call: gel.Call): gel.Directory {`,
      () => code.line('return gel.runJob(input, call);', job.span),
      job.span,
    );
  }

  function writeDispatch(): void {
    code.line('let directory: gel.Directory;');
    code.block('switch (step.job) {', () => {
      for (const { name, span } of script.jobs) {
        const call = `directory = ${functionName(name)}(directories[step.input], step.call);`;
        code.block(`case ${literal(name)}:`, () => code.line(`${call}\nbreak;`, span), undefined, '');
      }
      const merge = 'directory = mergeBranches(step.inputs.map((place) => directories[place]), step.depth);';
      code.block('default:', () => code.line(merge), undefined, '');
    });
    code.line('directories.push(directory);\ngel.removeObsolete();');
  }

  code.line("import * as gel from 'superscalar/gel';\n");
  code.line(
    '/** Lists the steps, as far as they are known without a result. The numbers are lines of the workflow. */',
  );
  code.block('function* workflow(branch: gel.Branch): gel.Flow {', () => {
    for (const { name, value } of script.variables)
      code.line(`const ${variableName(name)} = branch.variable(${literal(name)}, ${valueCode(value)});`);
    code.block('const jobs = {', () => script.jobs.forEach(writeJob), undefined, '};\n');
    writeStatement(script.body);
  });
  script.jobs.forEach(writeTask);
  code.line('\n/** @task @in branches */');
  code.block('function mergeBranches(branches: gel.Directory[], depth: number): gel.Directory {', () =>
    code.line('return gel.merge(branches, depth);'),
  );
  code.line('\n/** Makes the calls in order. Each waits only for the directories that it is given. */');
  code.block('function perform(steps: gel.Step[], directories: gel.Directory[]): void {', () =>
    code.block('for (const step of steps) {', writeDispatch),
  );
  const writeFields = (): void => {
    code.line(`name: ${literal(path.basename(source.file))},`);
    code.line(`home: new URL(${literal(home)}, import.meta.url),`);
    code.line(`variables: [${script.variables.map(({ name }) => literal(name)).join(', ')}],`);
    code.line('flow: workflow,\nperform,');
  };
  code.block('\nprocess.exitCode = gel.main({', writeFields, undefined, '});');
  return code;
}
