// Finds the callbacks that do nothing but call one piece, so that no code of the program need run between its calls.
import { contains, inner, isFn, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Analysis } from '../analysis.js';

/** As in `list.map(callback)`. Whether `list` is a plain array, and its method the built-in one, is checked at run time. */
export interface AdjacentRounds {
  readonly list: ts.Identifier;
  readonly method: string;
  readonly callback: ts.Node;
  readonly task: number;
}

export function adjacentRoundsOf(call: ts.Node, analysis: Analysis): AdjacentRounds | undefined {
  const { symbols, drivers, annotations } = analysis;
  if (!ts.isCallExpression(call) || call.arguments.length !== 1) return undefined;
  const [callee, callback] = [call.expression, call.arguments[0]];
  if (!ts.isPropertyAccessExpression(callee) || !/^(map|forEach)$/.test(callee.name.text)) return undefined;
  // It is read twice, which only a getter could tell.
  const list = callee.expression;
  const symbol = ts.isIdentifier(list) ? symbols.named(list) : undefined;
  if (symbol === undefined || symbols.importOf(symbol) || !isFn(callback)) return undefined;
  const isSimple = ({ name, initializer }: ts.ParameterDeclaration): boolean =>
    ts.isIdentifier(name) && initializer === undefined;
  if (callback.modifiers || callback.asteriskToken || !callback.parameters.every(isSimple)) return undefined;

  const isOwnVariable = (node: ts.Node): boolean => {
    const named = ts.isIdentifier(node) ? symbols.named(node) : undefined;
    return named !== undefined && contains(callback, symbols.declarationOf(named)!);
  };
  const pieces: number[] = [];
  let doesMore = false;
  walk(callback.body, (node) => {
    const isBareCall = ts.isCallExpression(node) && node.arguments.length === 0;
    const id = isBareCall ? drivers.tasks.get(inner(node.expression)) : undefined;
    if (id !== undefined && annotations.tasks[id].piece === 'called') pieces.push(id);
    else if (!isOutlinersOwn(node) && !isOwnVariable(node)) doesMore = true;
    else return !ts.isPropertyAccessExpression(node);
    return false;
  });
  return pieces.length === 1 && !doesMore
    ? { list: list as ts.Identifier, method: callee.name.text, callback, task: pieces[0] }
    : undefined;
}

/** What stands round the call of a piece: its result is kept, and may say what to return. */
function isOutlinersOwn(node: ts.Node): boolean {
  const isResult = (part: ts.Node): boolean => ts.isIdentifier(part) && part.text.startsWith('$ss_piece');
  if (ts.isPropertyAccessExpression(node)) return isResult(node.expression);
  if (ts.isVariableDeclarationList(node)) return (node.flags & ts.NodeFlags.Using) === 0;
  return isResult(node) || INERT.has(node.kind);
}

const INERT: ReadonlySet<ts.SyntaxKind> = new Set([
  ts.SyntaxKind.Block,
  ts.SyntaxKind.EmptyStatement,
  ts.SyntaxKind.ExpressionStatement,
  ts.SyntaxKind.ReturnStatement,
  ts.SyntaxKind.IfStatement,
  ts.SyntaxKind.VariableStatement,
  ts.SyntaxKind.VariableDeclaration,
  ts.SyntaxKind.ParenthesizedExpression,
  // Its operator is a node too, and only this one is listed.
  ts.SyntaxKind.BinaryExpression,
  ts.SyntaxKind.EqualsEqualsEqualsToken,
  ts.SyntaxKind.NumericLiteral,
]);
