import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { isPrimitive } from './builtins.js';
import { packageDeclaring } from './instances.js';

const HIDDEN_STATE = /^(Promise|Weak(Map|Set|Ref)|(Async)?Generator|SharedArrayBuffer)$/;

/** Whether a package's type shows private fields, or the members of one of Node's classes, as a stream has. */
function hidesState(type: ts.Type): boolean {
  return type
    .getProperties()
    .some(
      ({ name, declarations: [declaration] = [] }) =>
        name.startsWith('#') || declaration?.getSourceFile().fileName.includes('/@types/node/'),
    );
}

/** Something that every value of the type holds, among `keys` if given, and that cannot go to another thread. */
export function whatCannotTravel(
  type: ts.Type,
  analysis: Analysis,
  keys?: readonly string[],
  isPortable: (type: ts.Type) => boolean = () => false,
  depth = 0,
): string | undefined {
  const { symbols } = analysis;
  const { checker } = symbols;
  if (isPrimitive(type) || type.isUnion() || depth > 3) return undefined;
  if (type.getCallSignatures().length > 0 && isPortable(type)) return undefined;
  if (type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0) return 'a function';
  const name = type.symbol?.name ?? '';
  const declaration = type.symbol?.declarations?.[0];
  if (declaration === undefined) return undefined;
  if (checker.isArrayType(type))
    return whatCannotTravel(type.getNumberIndexType()!, analysis, undefined, isPortable, depth + 1);
  if (!symbols.isOwn(declaration)) {
    if (HIDDEN_STATE.test(name)) return `a ${name}`;
    if (packageDeclaring(declaration) !== undefined && !hidesState(type)) return undefined;
    return ts.isClassDeclaration(declaration) && name !== 'URL' ? `an instance of ${name}` : undefined;
  }
  const fields = type
    .getProperties()
    .filter(
      (field) =>
        !(field.flags & (ts.SymbolFlags.Optional | ts.SymbolFlags.Accessor)) &&
        (keys?.includes(field.name) ?? true),
    );
  // The methods of a class stay with the class, and an interface may describe one.
  const own = fields.filter(
    ({ valueDeclaration }) =>
      !valueDeclaration ||
      !(
        ts.isMethodSignature(valueDeclaration) ||
        (ts.isMethodDeclaration(valueDeclaration) && ts.isClassLike(valueDeclaration.parent))
      ),
  );
  return own
    .map((field) =>
      whatCannotTravel(checker.getTypeOfSymbol(field), analysis, undefined, isPortable, depth + 1),
    )
    .find(Boolean);
}
