// Predicts which calls are of `Math.random`, under any name. Each finds out as it runs whether it is.
import { callOf, changeOf, inner, isAccess, isThis, keyOf } from '../syntax.js';
import { ts } from '../typescript.js';
import { dotted } from './builtins.js';
import type { Symbols } from './symbols.js';

export interface Draw {
  /** The variable that is called, or the object whose `key` is. */
  readonly node: ts.Node;
  readonly key: string | undefined;
}

function isRandom(node: ts.Node, symbols: Symbols): boolean {
  const foreign = symbols.foreign(node);
  return foreign !== undefined && dotted(foreign) === 'Math.random';
}

function handsRandomOn(symbols: Symbols): boolean {
  return symbols
    .accessesNamed('random')
    .some((use) => !callOf(use) && !changeOf(use) && isRandom(use, symbols));
}

export function drawOf(call: ts.Node, symbols: Symbols): Draw | undefined {
  if (!ts.isCallExpression(call) || call.arguments.length > 0 || ts.isOptionalChain(call)) return undefined;
  const callee = inner(call.expression);
  if (isAccess(callee) && isRandom(callee, symbols)) return { node: callee.expression, key: 'random' };
  if (!handsRandomOn(symbols) && symbols.bindingsNamed('random').length === 0) return undefined;
  const { flags } = symbols.checker.getTypeAtLocation(call);
  if (!(flags & (ts.TypeFlags.Number | ts.TypeFlags.Any))) return undefined;
  if (ts.isIdentifier(callee)) {
    const variable = symbols.named(callee);
    return variable && !symbols.functionOf(variable) && !symbols.importOf(variable)
      ? { node: callee, key: undefined }
      : undefined;
  }
  // It is read twice, which only a plain field cannot tell.
  if (!ts.isPropertyAccessExpression(callee) || !isThis(callee.expression)) return undefined;
  const field = ts.isIdentifier(callee.name) ? symbols.of(callee.name)?.valueDeclaration : undefined;
  const isField =
    field && (ts.isPropertyDeclaration(field) || ts.isParameter(field) || ts.isBinaryExpression(field));
  return isField ? { node: callee.expression, key: keyOf(callee) } : undefined;
}

/** The draw whose `node` this is. */
export function drawAt(node: ts.Node, symbols: Symbols): Draw | undefined {
  const call = callOf(node) ?? (isAccess(node.parent) ? callOf(node.parent) : undefined);
  const draw = call && drawOf(call, symbols);
  return draw?.node === node ? draw : undefined;
}
