// Turns each piece into an arrow function that is called where it stands. No line moves.
import type { Element } from '../analysis/trusted/elements.js';
import { isJump, jumpsOutOf, type Jump } from '../analysis/jumps.js';
import { awaits, type MovedVariables, type Run } from '../analysis/trusted/moves.js';
import type { Splice } from '../rewriting.js';
import { inner, isFn } from '../syntax.js';
import { ts } from '../typescript.js';
import { guardFor } from './quotes.js';
import { splicesOfStride } from './strides.js';
import type { Piece } from './types.js';

interface CallText {
  readonly parameters: string;
  readonly given: string;
}

/** The first splice holds the start of the arrow. `id` is unique in the piece's file. */
export function splicesOf(piece: Piece, id: number, elements: readonly Element[]): Splice[] {
  if (piece.kind === 'stride') return splicesOfStride(piece.counting, id);
  // A record with the one element takes the name of its list.
  const call: CallText = {
    parameters: elements.map(({ expression }) => expression.text).join(', '),
    given: elements
      .map(
        ({ expression: { text: list }, argumentExpression: { text: key } }) =>
          `{ [${key}]: ${list}[${key}] }`,
      )
      .join(', '),
  };
  if (piece.kind === 'statements')
    return wrapStatements(piece.nodes, piece.variables, `$ss_piece${id}`, call);
  const [node] = piece.nodes;
  const statement = ts.findAncestor(node, ts.isStatement)!;
  const start = node.getStart();
  // A bracket would continue a line that has no semicolon.
  const before = statement.getStart() === start && 'statements' in statement.parent ? ';' : '';
  if (piece.kind === 'call') {
    const given = piece.nodes[0].arguments;
    const list = given.map((_, index) => `$ss_given${index}`).join(', ');
    return [insert(start, `${before}((${list}) => `), insert(given.pos - 1, `(${list}))`)];
  }
  const after = statement.end === node.end ? ';' : '';
  const [opening, closing] = guardFor(node)!;
  const head = awaits(node) ? 'await (async ' : `${before}(`;
  return [
    insert(start, `${head}(${call.parameters}) => (${opening}`),
    insert(node.end, `${closing}))(${call.given})${after}`),
  ];
}

function insert(at: number, text: string): Splice {
  return { start: at, end: at, text };
}

/**
 * The arrow returns a record of the variables that later statements need. For a jump out of the run it returns the
 * jump's number, and the jump is made after the call.
 */
function wrapStatements(
  run: Run,
  { outputs, privates, hoisted }: MovedVariables,
  result: string,
  call: CallText,
): Splice[] {
  const [first, last] = [run[0], run.at(-1)!];
  const isAsync = run.some(awaits);
  const jumps = run.flatMap(jumpsOutOf);
  const textOf = (jump: Jump): string => {
    if (ts.isReturnStatement(jump)) return jump.expression ? `return ${result}.value;` : 'return;';
    return `${ts.isBreakStatement(jump) ? 'break' : 'continue'}${jump.label ? ` ${jump.label.text}` : ''};`;
  };
  const exits = [...new Set(jumps.map(textOf))];
  // If the run ends with a jump, the scout need not know which was taken before it knows that one was.
  const certain = isJump(last) ? textOf(last) : undefined;
  const isBare = !isAsync && exits.length === 0 && outputs.length === 1;
  const valueOf = (index: number): string => (isBare ? result : `${result}.value${index}`);
  const fields = [
    ...(exits.length > 0 ? ['exit: 0'] : []),
    ...outputs.map(({ name }, index) => `value${index}: ${name}`),
  ];
  const returned = isBare ? outputs[0].name : fields.length > 0 ? `{ ${fields.join(', ')} }` : undefined;
  const needsBraces = !('statements' in first.parent);

  const opening = [
    needsBraces && '{',
    `const ${result} = ${isAsync ? 'await (async ' : '('}(${call.parameters}) => {`,
    privates.length > 0 ? `let ${privates.join(', ')};` : ';',
  ];
  const closing = [
    `;${returned && !certain ? ` return ${returned};` : ''} })(${call.given});`,
    ...exits.map((exit, index) => exit !== certain && `if (${result}.exit === ${index + 1}) ${exit}`),
    certain,
    ...outputs.map(({ name, keyword }, index) => `${keyword} ${name} = ${valueOf(index)};`),
    hoisted.length > 0 && `var ${hoisted.join(', ')};`,
    needsBraces && '}',
  ];
  return [
    insert(first.getStart(), `${opening.filter(Boolean).join(' ')} `),
    ...jumps.flatMap((jump) => returnInstead(jump, exits.indexOf(textOf(jump)) + 1)),
    insert(last.end, closing.filter(Boolean).join(' ')),
  ];
}

function returnInstead(jump: Jump, exit: number): Splice[] {
  const [start, value] = [jump.getStart(), ts.isReturnStatement(jump) ? jump.expression : undefined];
  if (value === undefined) {
    const lineBreaks = jump.getText().replace(/./g, '');
    return [{ start, end: jump.end, text: `return { exit: ${exit} };${lineBreaks}` }];
  }
  return [
    // The comma keeps a function from being named after the property.
    {
      start,
      end: start + 'return'.length,
      text: `return { exit: ${exit}, value: (${isAnonymous(value) ? '0, ' : ''}`,
    },
    insert(value.end, `) }${value.end === jump.end ? ';' : ''}`),
  ];
}

function isAnonymous(value: ts.Node): boolean {
  const node = inner(value);
  return isFn(node) || ts.isClassExpression(node);
}
