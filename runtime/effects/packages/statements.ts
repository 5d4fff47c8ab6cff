// Part of the bundle with the parser.
import { parse } from 'acorn';
import type * as ES from 'estree';

type StatementNode = ES.Node & { start: number; end: number };

function callIn(expression: ES.Expression): ES.Expression {
  if (expression.type === 'AwaitExpression') return callIn(expression.argument);
  if (expression.type === 'UnaryExpression' && expression.operator === 'void')
    return callIn(expression.argument);
  return expression;
}

/** V8 places a call at the name of its function, or else at the bracket that opens its arguments. */
function rangeOf({
  callee,
  arguments: [first],
  end,
}: ES.SimpleCallExpression & StatementNode): [number, number] {
  const name =
    callee.type === 'Identifier'
      ? callee
      : callee.type === 'MemberExpression' && !callee.computed && callee.property;
  return [
    name ? (name as StatementNode).start : (callee as StatementNode).end,
    (first as StatementNode | undefined)?.start ?? end,
  ];
}

/** Where the calls stand that are whole statements, so that nothing uses their results. */
export function findCallStatements(source: string): [start: number, end: number][] {
  const options = { ecmaVersion: 'latest', allowReturnOutsideFunction: true, allowHashBang: true } as const;
  let tree: unknown;
  try {
    tree = parse(source, { ...options, sourceType: 'module' });
  } catch {
    tree = parse(source, { ...options, sourceType: 'script' });
  }
  const found: [number, number][] = [];
  for (const rest = [tree]; rest.length > 0;) {
    const node = rest.pop() as StatementNode;
    const call = node.type === 'ExpressionStatement' ? callIn(node.expression) : undefined;
    if (call?.type === 'CallExpression') found.push(rangeOf(call as ES.SimpleCallExpression & StatementNode));
    for (const child of Object.values(node))
      if (typeof child === 'object' && child !== null) rest.push(child);
  }
  return found;
}
