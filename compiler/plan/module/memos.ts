import { THIS } from '../../analysis/aliases.js';
import { contains, isReference, parametersOf, usesOfThis, walk, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { CodeGuard } from '../code.js';
import type { Copier } from './copier.js';

/** All that `fn` is given, as the arguments of a call. Undefined if its computation may do more than give a value. */
function givenTo(fn: Fn, { side }: Copier): string[] | undefined {
  const { effects, symbols } = side.analysis;
  const { writes, writesFiles, changesContext, reachesOut } = effects.summaryOf(fn);
  const isOwn = (root: ts.Symbol | typeof THIS): boolean =>
    root === THIS || contains(fn, symbols.declarationOf(root)!);
  const parameters = parametersOf(fn);
  if (writesFiles || changesContext || reachesOut || writes.some(({ root, weak }) => !weak && !isOwn(root)))
    return undefined;
  // The values are checked at the look-up, by when a variable could have been given another.
  const keepsItsValue = ({ name }: ts.ParameterDeclaration): boolean =>
    ts.isIdentifier(name) && !symbols.isReassigned(symbols.named(name)!);
  if (!parameters.every(keepsItsValue)) return undefined;
  let hasArguments = false;
  walk(fn, (node) => void (hasArguments ||= isReference(node) && node.text === 'arguments'));
  if (hasArguments && ts.isArrowFunction(fn)) return undefined;
  return [
    ...parameters.map(({ name, dotDotDotToken }) => (dotDotDotToken ? '...' : '') + name.getText()),
    ...(hasArguments ? ['...arguments'] : []),
    ...(usesOfThis(fn).length > 0 ? ['this'] : []),
  ];
}

/** A memo table does not travel. Other threads are sent a handle, which each use must open. */
export function memoGuards(node: ts.Node, copier: Copier): CodeGuard[] {
  const { symbols, memos } = copier.side.analysis;
  const table = isReference(node) ? symbols.named(node) : undefined;
  const owner = table && memos.ownerOf(table);
  if (owner === undefined) return [];
  if (copier.side.role === 'scout') return [{ kind: 'memo', use: 'predicts' }];
  // Whoever makes the table on a worker has the real one, and the guard leaves that as it is.
  return [
    contains(owner, node)
      ? { kind: 'memo', use: 'fills', given: givenTo(owner, copier) }
      : { kind: 'memo', use: 'inspects' },
  ];
}
