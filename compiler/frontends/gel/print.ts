import {
  type GelCall,
  type GelExpression,
  type GelImport,
  type GelJob,
  type GelScript,
  nameOfImport,
  type Statement,
  type Term,
} from './model.js';

/** The text of a model. Parsing it gives the model back. */
export function print({ imports = [], variables, jobs, body }: GelScript): string {
  const definitions = [
    ...imports.map((each) => `${printImport(each)};`),
    ...variables.map(({ name, value }) => `${name} = ${printExpression(value)};`),
    ...jobs.map((job) => printJob(job)),
  ];
  return `${[...definitions, printStatement(body)].join('\n')}\n`;
}

export function printImport({ name, file }: Pick<GelImport, 'name' | 'file'>): string {
  return `import ${JSON.stringify(file)}${name === nameOfImport(file) ? '' : ` as ${name}`}`;
}

export function printExpression({ first, rest }: GelExpression): string {
  return printTerm(first) + rest.map(({ operator, term }) => ` ${operator} ${printTerm(term)}`).join('');
}

export function printCall({ name, args }: GelCall): string {
  return withList(
    name,
    args.map((arg) => `${arg.parameter ? `${arg.parameter.name} = ` : ''}${printExpression(arg)}`),
  );
}

/** The first line of a loop that has a variable, without its `do`. */
export function printLoopHead(loop: Extract<Statement, { variable: unknown }>): string {
  const head = `${loop.kind} ${loop.variable.name}`;
  if (!('over' in loop)) return `${head} = ${printExpression(loop.from)} to ${printExpression(loop.to)}`;
  return `${head} ${{ files: 'of', values: 'in', table: 'in table' }[loop.over]} ${loop.items.map(printExpression).join(', ')}`;
}

export function printTerm(term: Term): string {
  if (term.kind === 'variable') return `$${term.name}${term.column === undefined ? '' : `.${term.column}`}`;
  return term.kind === 'string' ? JSON.stringify(term.value) : term.value;
}

function withList(name: string, items: readonly string[]): string {
  return items.length > 0 ? `${name}(${items.join(', ')})` : name;
}

/** With an indent, each attribute has a line of its own. */
export function printJob({ name, parameters, attributes }: GelJob, indent?: string): string {
  const head = withList(
    name,
    parameters.map((parameter) => parameter.name),
  );
  const body = attributes.map((each) => `${each.name} = ${each.values.map(printExpression).join(', ')}`);
  if (indent === undefined) return `${head} := { ${body.join('; ')} }`;
  return `${head} := {\n${body.map((line) => indent + line).join(';\n')}\n}`;
}

function printStatement(statement: Statement): string {
  const block = (body: Statement): string => `\n  ${printStatement(body).replaceAll('\n', '\n  ')}\n`;
  switch (statement.kind) {
    case 'call':
      return printCall(statement);
    case 'sequence':
    case 'parallel': {
      const { kind, parts } = statement;
      const part = (each: Statement): string =>
        each.kind === 'sequence' || each.kind === kind ? `(${block(each)})` : printStatement(each);
      return parts.map(part).join(kind === 'sequence' ? ';\n' : ' || ');
    }
    case 'if':
      return `if ${printCall(statement.test)} then${block(statement.yes)}${statement.no ? `else${block(statement.no)}` : ''}endif`;
    case 'while':
      return `while ${printCall(statement.test)} do${block(statement.body)}endwhile`;
    case 'into':
      return `into ${printExpression(statement.folder)} do${block(statement.body)}endinto`;
    default:
      return `${printLoopHead(statement)} do${block(statement.body)}end${statement.kind}`;
  }
}
