// Predicts which packages the program's values come from, so that other threads load those, and which of their
// objects each worker had best make for itself. No result rests on it: the runtime compares the threads' packages.
import { memoised } from '../collections.js';
import {
  accessOn,
  ancestorsOf,
  callOf,
  changeOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isInvocation,
  isLoop,
  isReference,
  isThis,
  keyOf,
  outer,
  parametersOf,
  scopeOf,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { isPrimitive } from './builtins.js';
import type { Callees } from './callees.js';
import type { Drivers } from './drivers.js';
import { walkHeldTypes } from './held-types.js';
import { isPackage, packageOf, type Symbols } from './symbols.js';
import type { Constants } from './trusted/constants.js';

const PLAIN_METHODS = new Set(
  [Object, Array, String, Number, Map, Set, Date, Promise, Function, Uint8Array].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  ),
);

/** The package whose types declare the node. */
export function packageDeclaring(node: ts.Node): string | undefined {
  const path = /.*\/node_modules\/(.*)/.exec(node.getSourceFile().fileName)?.[1];
  const name =
    path &&
    packageOf(path)
      .replace(/^@types\/(.*)__/, '@$1/')
      .replace('@types/', '');
  return name === 'node' || name === 'typescript' || name === 'undici-types' ? undefined : name;
}

/** Where a value may have been made. */
interface Origins {
  /** The names by which the program has those packages. */
  readonly imports: Set<ts.Symbol>;
  isConstructed: boolean;
  /** By a variable that each worker has for itself, and which leads to its package. */
  isFromLocal: boolean;
  /** By a package that has no name in the program, as in `require('markdown-it')()`. */
  isFromRequire: boolean;
}

interface InstanceFacts {
  readonly symbols: Symbols;
  readonly callees: Callees;
  readonly constants: Constants;
  readonly drivers: Drivers;
}

export class PackageInstances {
  /** The top-level constants that hold a renderer, a template or the like, which tasks use and do not change. */
  readonly shared = new Set<ts.Symbol>();
  readonly #facts: InstanceFacts;
  readonly #locals: ReadonlySet<ts.Symbol>;
  /** The top-level names for packages and their parts. */
  readonly #imports = new Map<ts.Symbol, string>();

  /** `tagged` has all that memory tags name, and `locals` those that `@local` does. */
  constructor(facts: InstanceFacts, tagged: ReadonlySet<ts.Symbol>, locals: ReadonlySet<ts.Symbol>) {
    const { symbols, constants } = facts;
    this.#facts = facts;
    this.#locals = locals;
    const declared = symbols.files
      .flatMap(({ statements }) => statements)
      .filter((statement) => ts.isImportDeclaration(statement) || ts.isVariableStatement(statement))
      .flatMap((statement) => findOwn(statement, isDeclaredName))
      .flatMap((name) => {
        const symbol = symbols.named(name);
        return symbol ? { symbol, foreign: symbols.foreign(name) } : [];
      });
    for (const { symbol, foreign } of declared) {
      if (!foreign || !isPackage(foreign) || !constants.isCode(symbol)) continue;
      // An import that only types use is not there when the program runs.
      if (symbols.referencesTo(symbol).length > 0) this.#imports.set(symbol, foreign.module);
    }
    // What `export default` makes is among them under the names that it is imported by.
    const candidates = [...new Set(declared.map(({ symbol }) => symbol))].filter(
      (symbol) => !tagged.has(symbol) && this.#canBeShared(symbol),
    );
    for (const symbol of candidates) if (this.#isUsedByHelpers(symbol)) this.shared.add(symbol);
    // So is what has made one, as in `ajv.compile(schema)`.
    for (const symbol of this.shared) {
      for (const use of findOwn(symbols.initialiserOf(symbol)!, isReference)) {
        const maker = symbols.named(use)!;
        if (candidates.includes(maker) && this.#runsCode(use)) this.shared.add(maker);
      }
    }
  }

  /** The imports that a thread needs to make this access, if it is to an instance of a package's class. */
  importsBehind(access: ts.AccessExpression): ts.Symbol[] {
    if (this.#imports.size === 0) return [];
    const { symbols } = this.#facts;
    if (symbols.foreign(access.expression) || !this.#mayBeInstanceMember(access)) return [];
    const { imports, isConstructed, isFromLocal } = this.#originsOf(access.expression);
    if (isFromLocal) return [];
    const member = this.#memberOf(access);
    if (member === undefined) return isConstructed || callsOwnMethod(access) ? [...imports] : [];
    const own = this.#importsOf(packageDeclaring(member));
    const exact = own.filter((symbol) => imports.has(symbol));
    return exact.length > 0 ? exact : own.length > 0 ? own : [...imports];
  }

  /** The same for the instances that a value of this type may hold. */
  importsHeldBy(root: ts.Type): ts.Symbol[] {
    const found: ts.Symbol[] = [];
    if (this.#imports.size === 0) return found;
    const fieldsOf = (type: ts.Type): ts.Symbol[] => type.getProperties();
    walkHeldTypes(root, this.#facts.symbols, 3, fieldsOf, ({ symbol }) => {
      const declaration = symbol?.declarations?.find(ts.isClassDeclaration);
      if (declaration) found.push(...this.#importsOf(packageDeclaring(declaration)));
    });
    return found;
  }

  /** The same for the outer variables of the pieces of one task, which hand instances on to each other without types. */
  importsSharedBy(pieces: readonly ts.Node[]): ts.Symbol[] {
    const { symbols } = this.#facts;
    if (this.#imports.size === 0) return [];
    const origins = pieces.flatMap((piece) =>
      findOwn(piece, isReference).flatMap((use) => {
        const symbol = symbols.named(use);
        const isOuter =
          symbol && !contains(piece, symbols.declarationOf(symbol)!) && !symbols.functionOf(symbol);
        if (!isOuter || this.#imports.has(symbol) || isPrimitive(symbols.checker.getTypeOfSymbol(symbol)))
          return [];
        const { imports, isConstructed } = this.#originsOf(use);
        const { parent } = outer(use);
        return isConstructed || (ts.isNewExpression(parent) && parent.expression === outer(use))
          ? [...imports]
          : [];
      }),
    );
    return [...new Set(origins)];
  }

  #importsOf(module: string | undefined): ts.Symbol[] {
    return [...this.#imports].flatMap(([symbol, from]) => (from === module ? symbol : []));
  }

  #memberOf(access: ts.AccessExpression): ts.Declaration | undefined {
    const name = ts.isPropertyAccessExpression(access) ? access.name : access;
    return this.#facts.symbols.checker.getSymbolAtLocation(name)?.declarations?.[0];
  }

  #mayBeInstanceMember(access: ts.AccessExpression): boolean {
    const member = this.#memberOf(access);
    if (member === undefined)
      return (
        (this.#facts.symbols.checker.getTypeAtLocation(access.expression).flags & ts.TypeFlags.Any) !== 0
      );
    const isCode = ts.isClassElement(member) || callOf(access) !== undefined;
    return isCode && packageDeclaring(member) !== undefined;
  }

  /** Whether it is a constant that a package has made, and that a worker could make too. */
  #canBeShared(symbol: ts.Symbol): boolean {
    const { symbols, constants, drivers } = this.#facts;
    const declaration = symbols.declarationOf(symbol)!;
    const isConstant = ts.isVariableDeclaration(declaration) || ts.isExportAssignment(declaration);
    const value = isConstant ? symbols.initialiserOf(symbol) : undefined;
    if (!value || !isInvocation(value) || symbols.isReassigned(symbol) || constants.isCode(symbol))
      return false;
    if (
      drivers.bears(value) ||
      findOwn(value, (node) => isThis(node) || ts.isAwaitExpression(node)).length > 0
    )
      return false;
    const { imports, isFromLocal, isFromRequire } = this.#originsOf(value);
    if (imports.size === 0 && !isFromLocal && !isFromRequire) return false;
    const type = symbols.checker.getTypeOfSymbol(symbol);
    const home = type.symbol?.declarations?.[0];
    const isForeign = type.flags & ts.TypeFlags.Any || !home || packageDeclaring(home) !== undefined;
    return !isPrimitive(type) && !!isForeign && !symbols.referencesTo(symbol).some(isFilledInLoop);
  }

  #isUsedByHelpers(symbol: ts.Symbol): boolean {
    const { symbols, drivers } = this.#facts;
    const uses = symbols.referencesTo(symbol).filter((use) => {
      const scope = scopeOf(use);
      return isFn(scope) && (drivers.tasks.has(scope) || !drivers.isDriver(scope));
    });
    return uses.some((use) => this.#runsCode(use)) && !uses.some(isWrittenThrough);
  }

  #runsCode(use: ts.Node): boolean {
    const access = accessOn(use);
    if (access === undefined) return callOf(use) !== undefined;
    return this.#memberOf(access) ? callOf(access) !== undefined : callsOwnMethod(access);
  }

  #originsOf(expression: ts.Node): Origins {
    const { symbols, callees } = this.#facts;
    const origins: Origins = {
      imports: new Set(),
      isConstructed: false,
      isFromLocal: false,
      isFromRequire: false,
    };
    const nodes = new Set([expression]);
    const follow = (...next: readonly (ts.Node | undefined)[]): void => {
      for (const node of next) if (node) nodes.add(node);
    };
    for (const each of nodes) {
      const node = inner(each);
      const symbol = isReference(node) || isAccess(node) ? symbols.named(node) : undefined;
      if (symbol && this.#imports.has(symbol)) origins.imports.add(symbol);
      else if (symbol && (this.#locals.has(symbol) || this.shared.has(symbol))) origins.isFromLocal = true;
      else if (symbol) follow(...this.#sourcesOf(symbol));
      else if (isFn(node)) follow(...resultsOf(node));
      else if (isInvocation(node)) {
        const foreign = symbols.foreign(node.expression);
        const isOfPackage = foreign !== undefined && isPackage(foreign);
        origins.isFromRequire ||= isOfPackage && ts.isCallExpression(headOfAccess(node.expression));
        origins.isConstructed ||= isOfPackage && ts.isNewExpression(node);
        follow(node.expression, ...callees.of(node));
        const callee = inner(node.expression);
        const passesOn = foreign ? !isOfPackage : isAccess(callee) && PLAIN_METHODS.has(keyOf(callee) ?? '');
        if (passesOn) follow(...(node.arguments ?? []));
      } else if (isAccess(node) || ts.isAwaitExpression(node)) follow(node.expression);
      else if (!isPrimitiveText(node)) ts.forEachChild(node, follow);
    }
    return origins;
  }

  /** The expressions that give a variable its values. */
  readonly #sourcesOf = memoised((symbol: ts.Symbol): (ts.Node | undefined)[] => {
    const { symbols } = this.#facts;
    const fn = symbols.functionOf(symbol);
    if (fn) return [fn];
    if (ts.isExportAssignment(symbols.declarationOf(symbol)!)) return [symbols.initialiserOf(symbol)];
    const declaration = ts.findAncestor(symbols.declarationOf(symbol), (node) =>
      ts.isBindingElement(node) || ts.isBindingName(node) ? false : true,
    );
    if (declaration && ts.isVariableDeclaration(declaration)) {
      const loop = declaration.parent.parent;
      const stored = symbols.referencesTo(symbol).flatMap((use) => {
        const access = accessOn(use);
        if (changeOf(use) === 'assign') return (outer(use).parent as ts.BinaryExpression).right ?? [];
        return (access && /^(push|add|set)$/.test(keyOf(access) ?? '') && callOf(access)?.arguments) || [];
      });
      return [ts.isForOfStatement(loop) ? loop.expression : declaration.initializer, ...stored];
    }
    if (!declaration || !ts.isParameter(declaration)) return [];
    const owner = declaration.parent;
    const { name } = owner.name ? owner : (outer(owner).parent as { name?: ts.Node });
    const callee = name && ts.isIdentifier(name) ? symbols.named(name) : undefined;
    const position = parametersOf(owner).indexOf(declaration);
    // A callback is mostly handed the elements of what its method is called on.
    const { parent } = outer(owner);
    if (callee === undefined) return isInvocation(parent) ? [parent.expression].filter(isAccess) : [];
    return symbols.referencesTo(callee).map((use) => {
      const taker = outer(use).parent;
      return callOf(use)?.arguments?.[position] ?? (isInvocation(taker) ? taker.expression : undefined);
    });
  });
}

function isDeclaredName(node: ts.Node): node is ts.Identifier {
  const { parent } = node;
  const declares =
    ts.isImportClause(parent) ||
    ts.isImportSpecifier(parent) ||
    ts.isNamespaceImport(parent) ||
    ts.isVariableDeclaration(parent) ||
    ts.isBindingElement(parent);
  return declares && parent.name === node && ts.isIdentifier(node);
}

function headOfAccess(expression: ts.Node): ts.Node {
  const node = inner(expression);
  return isAccess(node) ? headOfAccess(node.expression) : node;
}

function isPrimitiveText(node: ts.Node): boolean {
  return ts.isTemplateExpression(node) || ts.isPrefixUnaryExpression(node) || ts.isTypeNode(node);
}

/** For a value of unknown type: whether the access calls what no plain data has. */
function callsOwnMethod(access: ts.AccessExpression): boolean {
  return callOf(access) !== undefined && !PLAIN_METHODS.has(keyOf(access) ?? 'at');
}

function resultsOf({ body }: Fn): (ts.Node | undefined)[] {
  return ts.isBlock(body) ? findOwn(body, ts.isReturnStatement).map(({ expression }) => expression) : [body];
}

function isWrittenThrough(use: ts.Node): boolean {
  const access = accessOn(use);
  return access !== undefined && (changeOf(access) !== undefined || isWrittenThrough(access));
}

/** As in `for (const page of pages) index.add(page)`, which workers do not repeat. */
function isFilledInLoop(use: ts.Node): boolean {
  const access = accessOn(use);
  const call = access && callOf(access);
  const isStatement = call !== undefined && ts.isExpressionStatement(outer(call).parent);
  return isStatement && /^(add|insert|push)/.test(keyOf(access!) ?? '') && ancestorsOf(use).some(isLoop);
}
