import { ts } from '../typescript.js';
import { isPrimitive } from './builtins.js';
import type { Symbols } from './symbols.js';

/**
 * Visits `root` and the object types that its values may hold, the nearest first. Only the program's own types are
 * followed into their fields, and only for those is `visit` given the declaration. Where it gives false, it goes no deeper.
 */
export function walkHeldTypes(
  root: ts.Type,
  symbols: Symbols,
  deepest: number,
  fieldsOf: (type: ts.Type) => readonly ts.Symbol[],
  visit: (type: ts.Type, declaration: ts.Declaration | undefined) => boolean | void,
): void {
  const { checker } = symbols;
  const types = new Map([[root, 0]]);
  for (const [type, depth] of types) {
    if (isPrimitive(type) || depth > deepest) continue;
    const first = type.symbol?.declarations?.[0];
    const declaration = first && symbols.isOwn(first) ? first : undefined;
    if (visit(type, declaration) === false) continue;
    const isReference =
      type.flags & ts.TypeFlags.Object && (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference;
    const held = [
      ...(type.isUnionOrIntersection() ? type.types : []),
      ...(isReference ? checker.getTypeArguments(type as ts.TypeReference) : (type.aliasTypeArguments ?? [])),
      ...(declaration ? fieldsOf(type).map((field) => checker.getTypeOfSymbol(field)) : []),
      type.getStringIndexType(),
      type.getConstraint(),
    ];
    for (const next of held) if (next && !types.has(next)) types.set(next, depth + 1);
  }
}
