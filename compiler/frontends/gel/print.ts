import type { GelCall, GelExpression, GelJob, GelScript, Statement, Term } from './model.js';

/** The text of a model. Parsing it gives the model back. */
export function print({ variables, jobs, body }: GelScript): string {
  const definitions = [
    ...variables.map(({ name, value }) => `${name} = ${printExpression(value)};`),
    ...jobs.map(printJob),
  ];
  return `${[...definitions, printStatement(body)].join('\n')}\n`;
}

export function printExpression({ first, rest }: GelExpression): string {
  return printTerm(first) + rest.map(({ operator, term }) => ` ${operator} ${printTerm(term)}`).join('');
}

export function printCall({ name, args }: GelCall): string {
  return withList(name, args.map(printExpression));
}

/** The first line of a counted loop or a `pforeach`, without its `do`. */
export function printLoopHead(loop: Extract<Statement, { variable: unknown }>): string {
  return loop.kind === 'pforeach'
    ? `pforeach ${loop.variable.name} of ${printExpression(loop.pattern)}`
    : `${loop.kind} ${loop.variable.name} = ${printExpression(loop.from)} to ${printExpression(loop.to)}`;
}

function printTerm(term: Term): string {
  if (term.kind === 'variable') return `$${term.name}`;
  return term.kind === 'string' ? JSON.stringify(term.value) : term.value;
}

function withList(name: string, items: readonly string[]): string {
  return items.length > 0 ? `${name}(${items.join(', ')})` : name;
}

function printJob({ name, parameters, attributes }: GelJob): string {
  const head = withList(
    name,
    parameters.map((parameter) => parameter.name),
  );
  const body = attributes.map((each) => `${each.name} = ${each.values.map(printExpression).join(', ')}`);
  return `${head} := { ${body.join('; ')} }`;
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
    default:
      return `${printLoopHead(statement)} do${block(statement.body)}end${statement.kind}`;
  }
}
