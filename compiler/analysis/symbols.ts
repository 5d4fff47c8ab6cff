import { isBuiltin } from 'node:module';
import { addTo, groupBy, memoised } from '../collections.js';
import {
  calledName,
  changeOf,
  inner,
  isAccess,
  isErased,
  isFn,
  isPlainAssignment,
  isReference,
  isStatic,
  keyOf,
  nameOfMember,
  scopeOf,
  walk,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';

/** What an import of a package or a built-in module stands for. */
export interface ExternalImport {
  readonly file: ts.SourceFile;
  readonly specifier: string;
  /** `*` for the namespace, `=` for what `require` gives. */
  readonly name: string;
}

/** Something of a package, a built-in module or the globals, such as `fs` and `promises.readFile`. */
export interface ForeignName {
  /** Empty for a global. */
  readonly module: string;
  readonly path: readonly string[];
}

const VARIABLE = ts.SymbolFlags.Variable | ts.SymbolFlags.Alias;
const DECLARED =
  VARIABLE |
  ts.SymbolFlags.Function |
  ts.SymbolFlags.Class |
  ts.SymbolFlags.Enum |
  ts.SymbolFlags.ValueModule;

/** To TypeScript, what `export default` makes of an expression is only a property of its module. */
function isDeclared({ flags, valueDeclaration: node }: ts.Symbol): boolean {
  return (
    (flags & DECLARED) !== 0 || (node !== undefined && ts.isExportAssignment(node) && !node.isExportEquals)
  );
}

export function packageOf(specifier: string): string {
  const parts = specifier.replace(/^node:/, '').split('/');
  return parts.slice(0, specifier.startsWith('@') ? 2 : 1).join('/');
}

export function isPackage({ module }: ForeignName): boolean {
  return module !== '' && !isBuiltin(`node:${module}`);
}

/** Answers what the names in the program's own files mean, and where each thing is mentioned. */
export class Symbols {
  readonly checker: ts.TypeChecker;
  readonly files: readonly ts.SourceFile[];
  readonly #classes: ts.ClassLikeDeclaration[] = [];
  readonly classes: readonly ts.ClassLikeDeclaration[] = this.#classes;
  readonly #ranks: ReadonlyMap<ts.SourceFile, number>;
  readonly #byText = new Map<string, ts.MemberName[]>();
  /** Only the identifiers that stand for variables. */
  readonly #byFile = new Map<ts.SourceFile, Map<string, ts.MemberName[]>>();
  readonly #members = new Map<string, ts.ClassElement[]>();
  readonly #bindings = new Map<string, ts.BindingElement[]>();
  /** The other names under which a thing is imported. */
  readonly #aliases = new Map<ts.Symbol, string[]>();

  /** The names of namespace imports, and the specifiers of `require` and `import()`. */
  readonly #wholeModules: ts.Node[] = [];
  readonly #isLibrary: boolean;
  #hasUnseenUses: boolean | undefined;

  constructor(checker: ts.TypeChecker, files: readonly ts.SourceFile[], isLibrary: boolean) {
    this.#isLibrary = isLibrary;
    this.checker = checker;
    this.files = files;
    this.#ranks = new Map(files.map((file, rank) => [file, rank]));
    for (const file of files) {
      const references = new Map<string, ts.MemberName[]>();
      this.#byFile.set(file, references);
      walk(file, (node) => {
        if (isReference(node)) addTo(references, node.text, node);
        this.#index(node);
      });
    }
  }

  /** Whether one of the program's modules is handled as an object, so that uses of its exports cannot be listed. */
  get hasUnseenUses(): boolean {
    return (this.#hasUnseenUses ??= this.#wholeModules.some((node) => {
      if (ts.isStringLiteralLike(node)) return !this.isExternal(node) && !node.text.endsWith('.json');
      // A computed name may be that of a module which was not compiled with the program, and imports its modules.
      if (ts.isCallExpression(node.parent)) return true;
      const symbol = this.of(node);
      return (
        !!symbol &&
        !this.importOf(symbol) &&
        this.referencesTo(symbol).some((use) => !ts.isPropertyAccessExpression(use.parent))
      );
    }));
  }

  /** Whether the program may get hold of functions that were not compiled with it, and are no package's. */
  get loadsComputedPath(): boolean {
    return this.#wholeModules.some(
      (node) => ts.isCallExpression(node.parent) && !ts.isStringLiteralLike(node),
    );
  }

  /** Whether `referencesTo` may leave some out. Code that was not compiled can import a library's modules. */
  mayBeUsedUnseen(symbol: ts.Symbol): boolean {
    return this.hasUnseenUses || (this.#isLibrary && this.isTopLevel(symbol) && this.#isExported(symbol));
  }

  isOwn(node: ts.Node): boolean {
    return this.#ranks.has(node.getSourceFile());
  }

  /** Its place in the order in which the files are evaluated. */
  rankOf(file: ts.SourceFile): number {
    return this.#ranks.get(file) ?? -1;
  }

  /** The name in the user's source, if it has one. */
  nameOf(symbol: ts.Symbol): string | undefined {
    return nameOfMember(this.declarationOf(symbol) as { name?: ts.Node });
  }

  isStaticField(symbol: ts.Symbol): boolean {
    const declaration = this.declarationOf(symbol)!;
    return ts.isPropertyDeclaration(declaration) && isStatic(declaration);
  }

  /** Whether the main program reaches it through a registered accessor, and not by its name. */
  readonly isShared = memoised(
    (symbol: ts.Symbol): boolean => this.isStaticField(symbol) || this.isTopLevel(symbol),
  );

  /** Whether its name means it at `node`. */
  isVisibleAt(symbol: ts.Symbol, node: ts.Node): boolean {
    const found = this.checker.resolveName(this.nameOf(symbol) ?? '', node, ts.SymbolFlags.Value, true);
    return found !== undefined && this.resolve(found) === symbol;
  }

  /** The thing that a name means, through imports of the program's own modules. `undefined` for a global. */
  readonly of = memoised((name: ts.Node): ts.Symbol | undefined => {
    const shorthand = ts.isShorthandPropertyAssignment(name.parent) && name.parent.name === name;
    const symbol = shorthand
      ? this.checker.getShorthandAssignmentValueSymbol(name.parent)
      : this.checker.getSymbolAtLocation(name);
    return symbol && this.resolve(symbol);
  });

  resolve(symbol: ts.Symbol): ts.Symbol | undefined {
    if (symbol.flags & ts.SymbolFlags.Alias) {
      const target = this.checker.getAliasedSymbol(symbol);
      const isOwn =
        isDeclared(target) && this.declarationOf(target) && !ts.isSourceFile(target.valueDeclaration!);
      // `module.exports = {}` gives no name, nor does a function there, so the importer's variable holds it as a value.
      const made = this.declarationOf(target);
      const isNameless =
        made !== undefined &&
        isPlainAssignment(made) &&
        (isFn(inner(made.right)) || ts.isObjectLiteralExpression(inner(made.right)));
      return isOwn && !isNameless ? this.resolve(target) : symbol;
    }
    const declaration = this.declarationOf(symbol);
    // The symbols of exports, generic members and unions are copies.
    return declaration && ((declaration as { symbol?: ts.Symbol }).symbol ?? symbol);
  }

  /** The variable, function or class that an identifier or a `namespace.member` stands for. */
  readonly named = memoised((node: ts.Node): ts.Symbol | undefined => {
    if (ts.isIdentifier(node)) {
      const symbol = this.of(node);
      // TypeScript declares `module` in a CommonJS file, where the program does not.
      if (symbol && symbol.flags & ts.SymbolFlags.ModuleExports) return undefined;
      // A parameter property is two things with one name.
      return symbol && (isDeclared(symbol) || ts.isParameter(symbol.valueDeclaration ?? node))
        ? symbol
        : undefined;
    }
    if (!ts.isPropertyAccessExpression(node)) return undefined;
    const holder = this.named(node.expression);
    const target =
      holder &&
      (holder.flags & ts.SymbolFlags.Alias
        ? this.checker.getAliasedSymbol(holder)
        : (this.#importedInto(holder) ?? holder));
    if (!target || !(target.flags & ts.SymbolFlags.ValueModule) || !this.declarationOf(target))
      return undefined;
    const member = this.of(node.name);
    return member && isDeclared(member) ? member : undefined;
  });

  /** The module in `const name = await import('./module.js')`. */
  #importedInto({ valueDeclaration: variable }: ts.Symbol): ts.Symbol | undefined {
    const isConst =
      variable && ts.isVariableDeclaration(variable) && variable.parent.flags & ts.NodeFlags.Const;
    const value = isConst ? variable.initializer : undefined;
    const call = value && ts.isAwaitExpression(value) ? value.expression : undefined;
    const isImport =
      call && ts.isCallExpression(call) && call.expression.kind === ts.SyntaxKind.ImportKeyword;
    return isImport && ts.isStringLiteralLike(call.arguments[0])
      ? this.checker.getSymbolAtLocation(call.arguments[0])
      : undefined;
  }

  /** The declaration in the program's own code that makes the value. */
  readonly declarationOf = memoised((symbol: ts.Symbol): ts.Declaration | undefined => {
    // In JavaScript, TypeScript takes the `Math` in `Math.random = seeded` for a declaration.
    const isCode = (node: ts.Node): boolean =>
      this.isOwn(node) && !ts.isIdentifier(node) && !ts.findAncestor(node, isErased);
    const declarations = (symbol.declarations ?? []).filter(isCode);
    return (
      // Of two functions with one name, the later one counts.
      declarations.findLast((node) => ts.isFunctionDeclaration(node) && isFn(node)) ??
      declarations.find(isFn) ??
      declarations.find((node) => node === symbol.valueDeclaration) ??
      declarations[0]
    );
  });

  /** Whether there is one of it in the whole run. */
  readonly isTopLevel = memoised((symbol: ts.Symbol): boolean => {
    const declaration = this.declarationOf(symbol)!;
    if (!ts.isSourceFile(scopeOf(declaration) ?? declaration)) return false;
    if (symbol.flags & (ts.SymbolFlags.FunctionScopedVariable | ts.SymbolFlags.Alias)) {
      return !ts.isCatchClause(declaration.parent);
    }
    const variable = ts.findAncestor(declaration, ts.isVariableDeclarationList);
    const holder =
      ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration)
        ? variable?.parent
        : declaration;
    if (holder === undefined || !(ts.isStatement(holder) || ts.isExportAssignment(holder))) return false;
    return (
      !ts.isIterationStatement(holder, false) &&
      (ts.isSourceFile(holder.parent) || ts.isModuleBlock(holder.parent))
    );
  });

  /** The identifiers and property accesses that stand for `symbol`, apart from its declarations. */
  readonly referencesTo = memoised((symbol: ts.Symbol): readonly ts.Node[] => {
    const declared = nameOfMember((this.declarationOf(symbol) ?? {}) as { name?: ts.Node });
    const texts = new Set([declared ?? symbol.name, symbol.name, ...(this.#aliases.get(symbol) ?? [])]);
    const declaration = this.declarationOf(symbol);
    const home = declaration?.getSourceFile();
    const isPrivate =
      declaration && isDeclared(symbol) && !(this.isTopLevel(symbol) && this.#isExported(symbol));
    return [...texts]
      .map((text) => (isPrivate ? this.#byFile.get(home!)!.get(text) : this.#byText.get(text)))
      .flatMap((names) => (names && this.#byMeaning(names).get(symbol)) ?? [])
      .map((name) => (isReference(name) ? name : name.parent));
  });

  /** A large file has hundreds of variables called `i`. */
  readonly #byMeaning = memoised((names: readonly ts.MemberName[]) => groupBy(names, this.of));

  readonly isReassigned = memoised((symbol: ts.Symbol): boolean =>
    this.referencesTo(symbol).some((reference) => changeOf(reference) !== undefined),
  );

  /** Every `x.name` in the program. */
  accessesNamed(name: string): ts.PropertyAccessExpression[] {
    return (this.#byText.get(name) ?? [])
      .filter((found) => !isReference(found))
      .map(({ parent }) => parent as ts.PropertyAccessExpression);
  }

  /** Every `{ name }` and `{ name: other }` that binds a variable. */
  bindingsNamed(name: string): readonly ts.BindingElement[] {
    return this.#bindings.get(name) ?? [];
  }

  membersNamed(name: string): readonly ts.ClassElement[] {
    return this.#members.get(name) ?? [];
  }

  /** The function that a name always stands for. */
  functionOf(symbol: ts.Symbol): Fn | undefined {
    const declaration = this.declarationOf(symbol);
    if (declaration === undefined) return undefined;
    if (isFn(declaration)) return declaration;
    const value = this.initialiserOf(symbol);
    return value && isFn(value) && !this.isReassigned(symbol) ? value : undefined;
  }

  initialiserOf(symbol: ts.Symbol): ts.Node | undefined {
    const declaration = this.declarationOf(symbol);
    if (declaration && ts.isExportAssignment(declaration)) return inner(declaration.expression);
    const value =
      declaration &&
      !ts.isParameter(declaration) &&
      !ts.isBindingElement(declaration) &&
      (declaration as ts.VariableDeclaration).initializer;
    return value ? inner(value) : undefined;
  }

  /** What an import stands for, if it leads out of the program to a package or a built-in module. */
  readonly importOf = memoised((symbol: ts.Symbol): ExternalImport | undefined => {
    const declaration = symbol.flags & ts.SymbolFlags.Alias ? this.declarationOf(symbol) : undefined;
    const statement = ts.findAncestor(declaration, ts.isStatement);
    const specifier = statement && specifierOf(statement);
    if (!declaration || !specifier) return undefined;
    if (!this.isExternal(specifier)) {
      const next = this.checker.getImmediateAliasedSymbol(symbol);
      return next && next !== symbol ? this.importOf(next) : undefined;
    }
    const named = ts.isImportSpecifier(declaration) || ts.isExportSpecifier(declaration);
    const whole = ts.isImportEqualsDeclaration(declaration) ? '=' : '*';
    const name = named
      ? (declaration.propertyName ?? declaration.name).text
      : ts.isImportClause(declaration)
        ? 'default'
        : whole;
    return { file: declaration.getSourceFile(), specifier: specifier.text, name };
  });

  /** Whether a worker can load the module without running any of the program again. */
  isExternal(specifier: ts.StringLiteralLike): boolean {
    if (/^[./]|\.json$/.test(specifier.text)) return false;
    const module = this.checker.getSymbolAtLocation(specifier)?.valueDeclaration;
    return module === undefined || !ts.isSourceFile(module) || !this.isOwn(module);
  }

  /** Follows imports, `require` and constant aliases to something that is not the program's own. */
  readonly foreign = memoised((expression: ts.Node): ForeignName | undefined =>
    this.#foreign(inner(expression), 0),
  );

  #foreign(node: ts.Node, depth: number): ForeignName | undefined {
    if (depth > 8) return undefined;
    const below = (base: ForeignName | undefined, key: string | undefined): ForeignName | undefined =>
      base && (key === 'default' ? base : { module: base.module, path: [...base.path, key ?? '*'] });
    const symbol = this.named(node);
    if (symbol === undefined) {
      if (ts.isIdentifier(node))
        return { module: '', path: /^global(This)?$/.test(node.text) ? [] : [node.text] };
      if (isAccess(node)) return below(this.#foreign(inner(node.expression), depth), keyOf(node));
      if (ts.isAwaitExpression(node)) return this.#foreign(inner(node.expression), depth);
      if (!ts.isCallExpression(node) || node.arguments.length === 0) return undefined;
      const [first] = node.arguments;
      if (calledName(node) === 'promisify') return this.#foreign(inner(first), depth + 1);
      const loads = calledName(node) === 'require' || node.expression.kind === ts.SyntaxKind.ImportKeyword;
      return loads && ts.isStringLiteralLike(first) && this.isExternal(first)
        ? { module: packageOf(first.text), path: [] }
        : undefined;
    }
    const imported = this.importOf(symbol);
    if (imported) {
      const base = { module: packageOf(imported.specifier), path: [] };
      return imported.name === '*' || imported.name === '=' ? base : below(base, imported.name);
    }
    const declaration = this.declarationOf(symbol)!;
    const element = ts.isBindingElement(declaration) ? declaration : undefined;
    const variable = element ? element.parent.parent : declaration;
    if (!ts.isVariableDeclaration(variable) || !variable.initializer || this.isReassigned(symbol))
      return undefined;
    const base = this.#foreign(inner(variable.initializer), depth + 1);
    // `const started = process.env.START` is a value of the program's, and no other name for a module.
    const isNamespace = base && !element && (base.path.length === 0 || base.path.at(-1) === 'prototype');
    if ((base?.module === '' || base?.module === 'process') && !isNamespace) return undefined;
    return element ? below(base, nameOfMember({ name: element.propertyName ?? element.name })) : base;
  }

  /** Whether another file may mention it. Only in a TypeScript module is that plain from the text. */
  #isExported(symbol: ts.Symbol): boolean {
    const declaration = this.declarationOf(symbol)!;
    const file = declaration.getSourceFile();
    if (!ts.isExternalModule(file) || this.#aliases.has(symbol) || ts.isExportAssignment(declaration))
      return true;
    const isPassedOn = this.#byFile
      .get(file)!
      .get(symbol.name)
      ?.some(({ parent }) => ts.isExportAssignment(parent) || ts.isShorthandPropertyAssignment(parent));
    return isPassedOn || (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export) !== 0;
  }

  #index(node: ts.Node): void {
    if (ts.isMemberName(node) && (isReference(node) || ts.isPropertyAccessExpression(node.parent))) {
      addTo(this.#byText, node.text, node);
    } else if (ts.isNamespaceImport(node) || ts.isImportEqualsDeclaration(node)) {
      this.#wholeModules.push(node.name);
    } else if (
      ts.isCallExpression(node) &&
      (calledName(node) === 'require' || node.expression.kind === ts.SyntaxKind.ImportKeyword)
    ) {
      this.#wholeModules.push(...node.arguments.slice(0, 1));
    } else if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) {
      addTo(this.#bindings, nameOfMember({ name: node.propertyName ?? node.name }) ?? '', node);
    } else if (ts.isClassLike(node)) {
      this.#classes.push(node);
      for (const member of node.members) addTo(this.#members, nameOfMember(member) ?? '', member);
    } else if (ts.isImportSpecifier(node) || ts.isImportClause(node) || ts.isExportSpecifier(node)) {
      const symbol = node.name && this.of(node.name);
      if (symbol) addTo(this.#aliases, symbol, node.name.text);
    }
  }
}

function specifierOf(statement: ts.Node): ts.StringLiteralLike | undefined {
  const reference = ts.isImportEqualsDeclaration(statement) ? statement.moduleReference : undefined;
  const specifier =
    reference && ts.isExternalModuleReference(reference)
      ? reference.expression
      : (statement as ts.ImportDeclaration).moduleSpecifier;
  return specifier && ts.isStringLiteralLike(specifier) ? specifier : undefined;
}
