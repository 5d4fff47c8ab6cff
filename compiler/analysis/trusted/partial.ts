import { accessOn, callOf, isFn, keyOf, nameOfMember, outer, usesOfThis } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';

/**
 * The only properties that these uses of an object can touch, through its methods too, or `undefined` if
 * that is not certain. Unlike the rest of the analysis, results depend on this: the other properties are
 * neither sent nor compared.
 */
export function touchedProperties(uses: readonly ts.Node[], symbols: Symbols): string[] | undefined {
  const keys = new Set<string>();
  // A member with a computed name may be any of them.
  const computed = symbols
    .membersNamed('')
    .filter((member) => isFn(member) && member.name?.getText().startsWith('[Symbol.') === false);
  const pending = [...uses, ...computed.flatMap(usesOfThis)];
  for (const use of pending) {
    const touched = keysOf(use);
    if (touched === undefined) return undefined;
    for (const key of touched) {
      const members = symbols.membersNamed(key).filter(isFn);
      const access = accessOn(use);
      // An inherited built-in, such as `hasOwnProperty` or `map`, can look at anything.
      if (key in Object.prototype || (access && callOf(access) && members.length === 0)) return undefined;
      if (!keys.has(key)) pending.push(...members.flatMap(usesOfThis));
      keys.add(key);
    }
  }
  return [...keys];
}

function keysOf(use: ts.Node): string[] | undefined {
  const access = accessOn(use);
  if (access) {
    const key = ts.isDeleteExpression(outer(access).parent) ? undefined : keyOf(access);
    return key === undefined ? undefined : [key];
  }
  const { parent } = outer(use);
  if (!ts.isVariableDeclaration(parent) || !ts.isObjectBindingPattern(parent.name)) return undefined;
  const keys = parent.name.elements.map((element) =>
    element.dotDotDotToken ? undefined : nameOfMember({ name: element.propertyName ?? element.name }),
  );
  return keys.every((key) => key !== undefined) ? keys : undefined;
}
