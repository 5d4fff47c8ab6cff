import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { isPrimitive, isView } from './builtins.js';
import { packageDeclaring } from './instances.js';

const HIDDEN_STATE = /^(Promise|Weak(Map|Set|Ref)|(Async)?Generator|SharedArrayBuffer)$/;
const CONTAINERS = /^(Readonly)?(Array|Map|Set)$/;
const PLAIN_CLASSES = /^(Date|RegExp|URL|\w*Error)$/;
/** A generic type can lead to ever new ones. */
const MOST_TYPES = 200;

/** Whether a package's type shows private fields, or the members of one of Node's classes, as a stream has. */
function hidesState(type: ts.Type): boolean {
  return type
    .getProperties()
    .some(
      ({ name, declarations: [declaration] = [] }) =>
        name.startsWith('#') || declaration?.getSourceFile().fileName.includes('/@types/node/'),
    );
}

export function whatCannotTravel(type: ts.Type, analysis: Analysis): string | undefined {
  return findStranded(type, analysis)?.what;
}

/** The fields of one of the program's types. The methods of a class stay with the class. */
function fieldsOf(type: ts.Type, keys: readonly string[] | undefined): ts.Symbol[] {
  return type
    .getProperties()
    .filter(({ flags, name }) => !(flags & ts.SymbolFlags.Accessor) && (keys?.includes(name) ?? true))
    .filter(({ valueDeclaration: at }) => !(at && ts.isMethodDeclaration(at) && ts.isClassLike(at.parent)));
}

/** The path to a part of the type that does not show whether its values can go to another thread. */
export function findUncertain(
  type: ts.Type,
  analysis: Analysis,
  keys?: readonly string[],
  seen = new Set<ts.Type>(),
): string | undefined {
  const { symbols } = analysis;
  const { checker } = symbols;
  if (type.flags & ts.TypeFlags.ESSymbolLike) return '';
  if (isPrimitive(type) || seen.has(type)) return undefined;
  if (seen.add(type).size > MOST_TYPES) return '';
  const among = (parts: readonly (readonly [step: string, part: ts.Type])[]): string | undefined => {
    for (const [step, part] of parts) {
      const path = findUncertain(part, analysis, step ? undefined : keys, seen);
      if (path !== undefined) return step + path;
    }
    return undefined;
  };
  if (type.isUnionOrIntersection()) return among(type.types.map((part) => ['', part]));
  if (!(type.flags & ts.TypeFlags.Object)) return '';
  if (type.getCallSignatures().length + type.getConstructSignatures().length > 0) return '';
  const name = type.symbol?.name ?? '';
  const declaration = type.symbol?.declarations?.[0];
  const isOwn = declaration === undefined || symbols.isOwn(declaration) || name.startsWith('__');
  if (checker.isTupleType(type) || (!isOwn && CONTAINERS.test(name)))
    return among(checker.getTypeArguments(type as ts.TypeReference).map((part) => ['[...]', part]));
  if (!isOwn) return isView(type) || PLAIN_CLASSES.test(name) ? undefined : '';
  const isInherited = ({ declarations }: ts.Symbol): boolean =>
    declarations?.[0] !== undefined && !symbols.isOwn(declarations[0]) && !name.startsWith('__');
  const fields = fieldsOf(type, keys).filter((field) => !isInherited(field));
  return among([
    ...fields.map((field) => [`.${field.name}`, checker.getTypeOfSymbol(field)] as const),
    ...checker.getIndexInfosOfType(type).map((index) => ['[...]', index.type] as const),
  ]);
}

/** Something that every value of the type holds, among `keys` if given, and that cannot go to another thread. */
export function findStranded(
  type: ts.Type,
  analysis: Analysis,
  keys?: readonly string[],
  isPortable: (type: ts.Type) => boolean = () => false,
  depth = 0,
): { what: string; path: string } | undefined {
  const { symbols } = analysis;
  const { checker } = symbols;
  if (isPrimitive(type) || type.isUnion() || depth > 3) return undefined;
  if (type.getCallSignatures().length > 0 && isPortable(type)) return undefined;
  if (type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0)
    return { what: 'a function', path: '' };
  const name = type.symbol?.name ?? '';
  const declaration = type.symbol?.declarations?.[0];
  if (declaration === undefined) return undefined;
  const within = (step: string, part: ts.Type): ReturnType<typeof findStranded> => {
    const found = findStranded(part, analysis, undefined, isPortable, depth + 1);
    return found && { ...found, path: step + found.path };
  };
  if (checker.isArrayType(type)) return within('[0]', type.getNumberIndexType()!);
  if (!symbols.isOwn(declaration)) {
    if (HIDDEN_STATE.test(name)) return { what: `a ${name}`, path: '' };
    if (packageDeclaring(declaration) !== undefined && !hidesState(type)) return undefined;
    return ts.isClassDeclaration(declaration) && name !== 'URL'
      ? { what: `an instance of ${name}`, path: '' }
      : undefined;
  }
  // An interface may describe a class.
  return fieldsOf(type, keys)
    .filter(
      ({ flags, valueDeclaration: at }) =>
        !(flags & ts.SymbolFlags.Optional) && !(at && ts.isMethodSignature(at)),
    )
    .map((field) => within(`.${field.name}`, checker.getTypeOfSymbol(field)))
    .find(Boolean);
}
