// A worker's typed array lies in another buffer, at another offset, unless its task is known to look at those.
import { accessOn, callTaking, isThis, keyOf } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { dotted, mayBeView } from '../builtins.js';
import type { Symbols } from '../symbols.js';

export function namesBuffer(key: string | undefined): boolean {
  return key === 'buffer' || key === 'byteOffset';
}

/** For the `a` of `a.buffer`, whose type may be wrong in saying that it is no view. */
export function mayHideView(node: ts.Node, { checker }: Symbols): boolean {
  const access = accessOn(node);
  if (access?.expression !== node || !namesBuffer(keyOf(access)) || isThis(node)) return false;
  return !isInChain(access) && !mayBeView(checker.getTypeAtLocation(node));
}

/** A guard would end the short circuit of `a?.b.buffer`. */
export function isInChain(access: ts.AccessExpression): boolean {
  return ts.isOptionalChain(access.expression) && access.questionDotToken === undefined;
}

function bitsOf(name: string | undefined): number {
  return /^(DataView|Buffer(\.from)?|buffer\.Buffer\.from)$/.test(name ?? '')
    ? 8
    : Number(/^[A-Za-z]+(\d+)(Clamped)?Array$/.exec(name ?? '')?.[1]);
}

/** In `new DataView(a.buffer, a.byteOffset, a.byteLength)` the rest of the buffer cannot be seen. */
export function isWithinView(access: ts.AccessExpression, symbols: Symbols): boolean {
  const call = callTaking(access);
  const callee = call && symbols.foreign(call.expression);
  if (!callee) return false;
  const [buffer, offset, length] = call.arguments!.map((argument) => argument.getText().replace(/\s+/g, ''));
  const view = access.expression.getText().replace(/\s+/g, '');
  const bits = bitsOf(dotted(callee));
  const fits =
    length === `${view}.length`
      ? bits === 8 || bits <= bitsOf(symbols.checker.getTypeAtLocation(access.expression).symbol?.name)
      : bits === 8 && length === `${view}.byteLength`;
  return fits && buffer === `${view}.buffer` && offset === `${view}.byteOffset`;
}
