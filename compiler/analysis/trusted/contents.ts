// What a constant holds, read from the text that makes it. Its types could say anything, and results depend on this.
import { inner, isAccess, isFn, isReference, isShortCircuit, keyOf, nameOfMember } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';

export type HeldValue =
  | { readonly kind: 'primitive' | 'unknown' }
  /** One of the program's own, or else anything of a package or of Node. */
  | { readonly kind: 'function'; readonly isOwn: boolean }
  /** An object with hidden state, such as a regular expression. */
  | { readonly kind: 'builtIn'; readonly name: string }
  /** An array, a typed array, a set or a map. */
  | { readonly kind: 'list'; readonly elements: HeldValues }
  | { readonly kind: 'record'; readonly node: ts.ObjectLiteralExpression };

/** All that an expression may give. */
export type HeldValues = readonly HeldValue[];

const PRIMITIVE: HeldValues = [{ kind: 'primitive' }];
const FUNCTION: HeldValues = [{ kind: 'function', isOwn: true }];
const FOREIGN: HeldValues = [{ kind: 'function', isOwn: false }];
const UNKNOWN: HeldValues = [{ kind: 'unknown' }];

export function arePrimitive(contents: HeldValues): boolean {
  return contents.every(({ kind }) => kind === 'primitive');
}

/** Neither a primitive nor a function is a way to change the table that holds it, though a function can itself be changed. */
export function areInert(contents: HeldValues): boolean {
  return contents.every(({ kind }) => kind === 'primitive' || kind === 'function');
}

/** What a loop over them, or a method such as `get`, gives. */
export function elementsOf(contents: HeldValues): HeldValues {
  return [
    ...new Set(
      contents.flatMap((content) =>
        content.kind === 'list' ? content.elements : arePrimitive([content]) ? PRIMITIVE : UNKNOWN,
      ),
    ),
  ];
}

/** Their properties under `key`, or under any key. What they inherit is a method or a size. */
export function membersOf(contents: HeldValues, key: string | undefined, symbols: Symbols): HeldValues {
  const members = contents.flatMap((content): HeldValues => {
    if (content.kind === 'primitive') return PRIMITIVE;
    if (content.kind === 'builtIn')
      return /^(source|flags|lastIndex|encoding)$/.test(key ?? '') ? PRIMITIVE : UNKNOWN;
    if (content.kind === 'list')
      return key === 'buffer' ? UNKNOWN : /^(length|size)$/.test(key ?? '') ? PRIMITIVE : content.elements;
    if (content.kind !== 'record') return UNKNOWN;
    return content.node.properties.flatMap((property) => {
      const name = nameOfMember(property);
      if (name === '__proto__') return UNKNOWN;
      if (key !== undefined && name !== undefined && name !== key) return [];
      if (ts.isPropertyAssignment(property)) return contentsOf(property.initializer, symbols);
      if (ts.isShorthandPropertyAssignment(property)) return contentsOf(property.name, symbols);
      // What a getter does with `this` is a use of the table like any other.
      return isFn(property) ? FUNCTION : UNKNOWN;
    });
  });
  return [...new Set(members)];
}

/** For an expression that `Constants.isPure` accepts. */
export function contentsOf(expression: ts.Node, symbols: Symbols): HeldValues {
  const node = inner(expression);
  const of = (...parts: readonly ts.Node[]): HeldValues => [
    ...new Set(parts.flatMap((part) => contentsOf(part, symbols))),
  ];
  if (isFn(node)) return FUNCTION;
  if (ts.isRegularExpressionLiteral(node)) return [{ kind: 'builtIn', name: 'RegExp' }];
  if (ts.isObjectLiteralExpression(node)) return [{ kind: 'record', node }];
  if (ts.isArrayLiteralExpression(node)) return [{ kind: 'list', elements: of(...node.elements) }];
  if (ts.isConditionalExpression(node)) return of(node.whenTrue, node.whenFalse);
  if (ts.isMetaProperty(node)) return UNKNOWN;
  if (isShortCircuit(node)) return of(node.left, node.right);
  if (ts.isBinaryExpression(node))
    return node.operatorToken.kind === ts.SyntaxKind.CommaToken ? of(node.right) : PRIMITIVE;
  if (ts.isCallExpression(node) || ts.isNewExpression(node))
    return resultOf(node, of(...(node.arguments ?? [])), symbols);
  if (!isReference(node) && !isAccess(node)) return PRIMITIVE;
  const foreign = symbols.foreign(node);
  if (foreign?.module === '')
    return /^(Math|Number|console)\.[a-z]/.test(dotted(foreign)) ? FOREIGN : PRIMITIVE;
  // The state of packages is not the table's.
  if (foreign) return FOREIGN;
  const symbol = symbols.named(node);
  if (symbol === undefined) {
    const holder = isAccess(node) ? inner(node.expression) : undefined;
    if (holder === undefined) return UNKNOWN;
    const isEnum = (symbols.named(holder)?.flags ?? 0) & ts.SymbolFlags.Enum;
    return isEnum || ts.isMetaProperty(holder)
      ? PRIMITIVE
      : membersOf(of(holder), keyOf(node as ts.AccessExpression), symbols);
  }
  if (symbol.flags & ts.SymbolFlags.EnumMember) return PRIMITIVE;
  const declaration = symbols.declarationOf(symbol)!;
  if (symbols.functionOf(symbol)) return FUNCTION;
  if (ts.isBindingElement(declaration)) return FOREIGN;
  const value = symbols.initialiserOf(symbol);
  return value && !ts.isClassLike(value) ? of(value) : UNKNOWN;
}

function resultOf(
  call: ts.CallExpression | ts.NewExpression,
  given: HeldValues,
  symbols: Symbols,
): HeldValues {
  const callee = symbols.foreign(call.expression);
  const name = callee ? dotted(callee) : 'require';
  if (name === 'Object.freeze') return given;
  if (name === 'Set') return [{ kind: 'list', elements: elementsOf(given) }];
  if (name === 'Map') return [{ kind: 'list', elements: elementsOf(elementsOf(given)) }];
  if (/\d+Array(\.\w+)?$/.test(name)) return [{ kind: 'list', elements: PRIMITIVE }];
  if (ts.isNewExpression(call) || name.startsWith('Intl.')) return [{ kind: 'builtIn', name }];
  return /(promisify|createRequire|require)$/.test(name) ? FOREIGN : PRIMITIVE;
}
