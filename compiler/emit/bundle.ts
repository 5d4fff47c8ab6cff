import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import type { Portable } from '../analysis/function-values.js';
import type { Import } from '../analysis/symbols.js';
import { addTo, isStatic, isThis, walk, type Fn } from '../analysis/syntax.js';
import type { Layout } from '../types.js';
import { Classes } from './classes.js';
import { asExpression, registrationOf, siteOf } from './function-values.js';
import type { Guard } from './guards.js';
import type { Names } from './names.js';
import { definitionOfRoot, isPackageImport } from './packages.js';
import { Part, Reach, type Mention } from './part.js';
import { Renderer } from './render.js';
import { mayBeSloppy } from './sloppy.js';

/** The code for one kind of thread: the declarations that it reaches, from all modules, in one scope. */
export abstract class Bundle {
  abstract readonly role: 'worker' | 'scout';
  readonly analysis: Analysis;
  readonly names: Names;
  readonly classes: Classes = new Classes(this);
  readonly layout: Layout;
  readonly #declarations = new Map<ts.Symbol, Part>();
  readonly #implied = new Map<string, { name: string; part: Part }>();
  readonly #entries = new Set<Part>();
  readonly #parts: Part[] = [];
  readonly #unwritten: Part[] = [];
  readonly #writers = new Map<Part, (renderer: Renderer) => string>();
  #depth = 0;
  readonly #modules = new Set<ts.SourceFile>();
  #functionSites: Map<ts.Node, Portable[]> | undefined;
  #bareImports: Import[] | undefined;

  constructor(analysis: Analysis, names: Names, layout: Layout) {
    this.analysis = analysis;
    this.names = names;
    this.layout = layout;
  }

  guardOf(_node: ts.Node): Guard | undefined {
    return undefined;
  }

  /** The portable functions that the scout registers as it evaluates `node`. Workers only receive them. */
  functionsMadeAt(node: ts.Node): readonly Portable[] {
    if (this.role === 'worker') return [];
    if (this.#functionSites === undefined) {
      this.#functionSites = new Map();
      // Those at the top level are registered where they are defined.
      for (const portable of this.names.functions.values())
        if (!portable.symbol || !this.names.isShared(portable.symbol))
          addTo(this.#functionSites, siteOf(portable), portable);
    }
    return this.#functionSites.get(node) ?? [];
  }

  /** Whether a worker would run this code in strict mode although the program may not. */
  tightens(node: ts.Node): boolean {
    return this.role === 'worker' && this.layout.isCommonJs(node.getSourceFile()) && mayBeSloppy(node);
  }

  declares(symbol: ts.Symbol, among: ReadonlySet<Part>): boolean {
    return among.has(this.#declarations.get(symbol)!);
  }

  /** A block to stand in place of the function's own body. */
  bodyOf(_fn: Fn, _renderer: Renderer): string | undefined {
    return undefined;
  }

  catchOf(_clause: ts.CatchClause, _renderer: Renderer): string | undefined {
    return undefined;
  }

  /** The first statement of a method. */
  guardFor(_method: Part): string {
    return '';
  }

  /** A part whose text is written when it is first needed, so that long chains of calls need no deep stack. */
  later(root: ts.Node, write: (renderer: Renderer) => string): Part {
    const part = new Part(root);
    this.#parts.push(part);
    this.#unwritten.push(part);
    this.#writers.set(part, write);
    return part;
  }

  /** As `later`, for a function's body that is run without its own parameter list. */
  entry(root: ts.Node, write: (renderer: Renderer) => string): Part {
    const part = this.later(root, write);
    this.#entries.add(part);
    return part;
  }

  isEntry(part: Part): boolean {
    return this.#entries.has(part);
  }

  /** The part that makes a function, class, constant or import. */
  declare(symbol: ts.Symbol): Part {
    let part = this.#declarations.get(symbol);
    if (part) return part;
    const { symbols } = this.analysis;
    const declaration = symbols.declarationOf(symbol)!;
    const type = [declaration, symbols.initialiserOf(symbol)].find(
      (node) => node !== undefined && ts.isClassLike(node),
    );
    part = type
      ? this.classes.define(type)
      : this.later(declaration, (renderer) => this.#definitionOf(symbol, renderer));
    this.#declarations.set(symbol, part);
    return part;
  }

  /** The part for an import that is not in the source: `element` implies that of the automatic JSX runtime. */
  declareImplied(imported: Import, element: ts.Node): { name: string; part: Part } {
    const key = JSON.stringify([imported.file.fileName, imported.specifier, imported.name]);
    if (!this.#implied.has(key)) {
      const name = `$ss_import${this.#implied.size}`;
      const part = this.later(element, ({ part }) =>
        this.#loadRoot(imported, name, this.#load(imported), part),
      );
      part.implied = imported;
      this.#implied.set(key, { name, part });
    }
    return this.#implied.get(key)!;
  }

  /** What can run from `root`, counting only what it mentions at or after `from`. */
  reach(root: Part, from = -1, byName = true): Reach {
    const reach = new Reach();
    const pending: Mention[] = [root, ...(byName ? this.classes.implicit() : [])];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (typeof next === 'string') {
        if (byName && !reach.names.has(next)) pending.push(...this.classes.named(next));
        reach.names.add(next);
      } else if (!(next instanceof Part)) reach.variables.add(next);
      else if (!reach.parts.has(next)) {
        // A part that is being written must not set off all the others, each inside the one before.
        if (this.#depth > 0) this.#write(next);
        else this.#flush();
        reach.parts.add(next);
        for (const [mention, at] of next.mentions) if (next !== root || at >= from) pending.push(mention);
      }
    }
    return reach;
  }

  /** Repeats `explore` until it includes no more classes, each of which may add members to any reach. */
  untilStable<Result>(explore: () => Result): Result {
    for (;;) {
      const before = this.classes.included.size;
      const result = explore();
      this.#flush();
      if (this.classes.included.size === before) return result;
    }
  }

  /** The declarations of those local functions and constants among `reach` that pass `test`. */
  localCode(reach: Reach, test: (declaration: ts.Node) => boolean): string {
    const local = [...this.#declarations].filter(
      ([symbol, part]) => reach.parts.has(part) && !this.names.isShared(symbol) && test(part.root),
    );
    return this.#inOrder(local).join('\n');
  }

  isLocalCode(root: ts.Node): boolean {
    return [...this.#declarations].some(
      ([symbol, part]) => part.root === root && !this.names.isShared(symbol),
    );
  }

  /** The class in which code from `node` must stand to see private names and `super`. */
  homeOf(node: ts.Node): { type: ts.ClassLikeDeclaration; isStatic: boolean } | 'none' | undefined {
    const member = ts.findAncestor(
      node,
      (found) => found.parent !== undefined && ts.isClassLike(found.parent) && ts.isClassElement(found),
    );
    const type = member?.parent as ts.ClassLikeDeclaration | undefined;
    if (member && type && this.classes.canInclude(type)) return { type, isStatic: isStatic(member) };
    let needsHome = false;
    walk(
      node,
      (found) =>
        void (needsHome ||=
          ts.isPrivateIdentifier(found) || (isThis(found) && found.kind === ts.SyntaxKind.SuperKeyword)),
    );
    return needsHome ? 'none' : undefined;
  }

  /** Makes `part`, whose text is a method called `name`, callable, and gives the expression for it. */
  place(part: Part, name: string): string {
    const home = this.homeOf(part.root);
    if (typeof home !== 'object') return `({ ${part.text} }).${name}`;
    if (home.isStatic) part.text = `static ${part.text}`;
    this.classes.include(home.type);
    this.classes.addMember(home.type, part);
    return `${this.names.of(this.classes.symbolOf(home.type)!)}${home.isStatic ? '' : '.prototype'}.${name}`;
  }

  /** The expression for the file's `import.meta`, which also has its `require`. */
  moduleOf(file: ts.SourceFile): string {
    this.#modules.add(file);
    return `$ss_module${this.names.files.of(file)}`;
  }

  requireOf(file: ts.SourceFile, specifier: string): string {
    const resolved = this.layout.isCommonJs(file)
      ? this.layout.externalSpecifier(file, specifier)
      : specifier;
    return `${this.moduleOf(file)}.require(${JSON.stringify(resolved)})`;
  }

  dynamicImport(file: ts.SourceFile, specifier: string): string {
    return `import(${JSON.stringify(this.layout.externalSpecifier(file, specifier))})`;
  }

  /** A package that is imported for its effect alone is a setting too. */
  bareImports(): Import[] {
    const { symbols } = this.analysis;
    return (this.#bareImports ??= symbols.files.flatMap((file) =>
      file.statements.flatMap((statement) => {
        const isBare = ts.isImportDeclaration(statement) && statement.importClause === undefined;
        const specifier = isBare ? (statement.moduleSpecifier as ts.StringLiteral) : undefined;
        return specifier && symbols.isExternal(specifier)
          ? [{ file, specifier: specifier.text, name: '*' }]
          : [];
      }),
    ));
  }

  /** The class members that have been reached from anywhere. */
  members(): Part[] {
    return this.#parts.filter((part) => ts.isClassElement(part.root) && !this.isEntry(part));
  }

  /** The function that the thread calls, with `statements` after the declarations. */
  assemble(statements: readonly string[]): string {
    const effects = this.bareImports().map(
      (bare) => `await $ss.load(-1, async () => [${this.#load(bare)}]);`,
    );
    this.#flush();
    const variables = new Set(
      this.#parts
        .flatMap(({ mentions }) => [...mentions.keys()])
        .filter(
          (mention): mention is ts.Symbol =>
            typeof mention !== 'string' && !(mention instanceof Part) && this.names.isShared(mention),
        ),
    );
    const declarations = this.#inOrder(
      [...this.#declarations].filter(([symbol]) => this.names.isShared(symbol)),
    );
    return [
      `export async function ${this.role}($ss) {`,
      ...[...this.#modules].map(
        (file) =>
          `const ${this.moduleOf(file)} = $ss.module(new URL(${JSON.stringify(this.layout.moduleUrl(file))}, import.meta.url));`,
      ),
      ...effects,
      ...[...this.#implied.values()].map(({ part }) => part.text),
      ...[...variables].map((symbol) => `var ${this.names.of(symbol).replace(/\.value$/, '')};`),
      ...declarations,
      ...statements,
      '}',
    ].join('\n');
  }

  #flush(): void {
    while (this.#unwritten.length > 0) this.#write(this.#unwritten.pop()!);
  }

  #write(part: Part): void {
    const write = this.#writers.get(part);
    if (write === undefined) return;
    this.#writers.delete(part);
    this.#depth++;
    part.text = write(new Renderer(this, part));
    this.#depth--;
  }

  /** Imports and functions are hoisted. The rest keeps the order in which the program makes it. */
  #inOrder(declarations: [ts.Symbol, Part][]): string[] {
    const { files } = this.analysis.symbols;
    const rank = ([symbol, { root }]: [ts.Symbol, Part]): number => {
      if (this.analysis.symbols.importOf(symbol)) return -2;
      return this.analysis.symbols.functionOf(symbol) ? -1 : files.indexOf(root.getSourceFile());
    };
    return declarations
      .sort((a, b) => rank(a) - rank(b) || a[1].root.pos - b[1].root.pos)
      .map(([symbol, { root, text }]) =>
        ts.isClassLike(root) ? `const ${this.names.of(symbol)} = ${this.classes.textOf(root)};` : text,
      );
  }

  #load({ file, specifier, name }: Import): string {
    const isWhole = name === '*' || name === '=';
    if (!this.layout.isCommonJs(file) && name !== '=') {
      return `(await ${this.dynamicImport(file, specifier)})${isWhole ? '' : `[${JSON.stringify(name)}]`}`;
    }
    const loaded = this.requireOf(file, specifier);
    const interoperates = this.layout.semantics.esModuleInterop !== false;
    if (name === 'default' && interoperates)
      return `((loaded) => (loaded?.__esModule ? loaded.default : loaded))(${loaded})`;
    if (name === '*' && interoperates) return `$ss.namespaceOf(${loaded})`;
    return isWhole ? loaded : `${loaded}[${JSON.stringify(name)}]`;
  }

  /** A package that fails to load keeps only its own tasks in place. In a list, a `then` of its is not called. */
  #loadRoot(root: ts.Symbol | Import, name: string, value: string, part: Part): string {
    const id = this.names.roots.of(root);
    const imported = 'specifier' in root ? root : this.analysis.symbols.importOf(root);
    part.stateRoots.add(root);
    const definition = definitionOfRoot(id, name, imported, this.layout);
    return `const [${name}] = await $ss.load(${id}, async () => [${value}]); ${definition}`;
  }

  #definitionOf(symbol: ts.Symbol, renderer: Renderer): string {
    const [name, value] = [this.names.of(symbol), this.#valueOf(symbol, renderer)];
    const key = JSON.stringify(this.names.declared(symbol) ?? 'default');
    const fn = this.analysis.symbols.functionOf(symbol);
    const imported = this.analysis.symbols.importOf(symbol);
    const { part } = renderer;
    if (imported) part.traits.add(`name:${imported.name}`);
    const isRoot = imported ? isPackageImport(imported) : !fn && part.traits.has('any-package');
    if (isRoot && this.names.isShared(symbol)) return this.#loadRoot(symbol, name, value, part);
    // An anonymous function takes its name from what it is assigned to.
    const isRenamed = fn && key !== JSON.stringify(name);
    const portable = fn && this.role === 'scout' ? this.names.functions.get(fn) : undefined;
    const named = isRenamed || portable ? `({ ${key}: ${value} })[${key}]` : value;
    return `const ${name} = ${portable ? registrationOf(portable, (each) => renderer.name(each, portable.node)).join(named) : named};`;
  }

  #valueOf(symbol: ts.Symbol, renderer: Renderer): string {
    const { symbols } = this.analysis;
    const declaration = symbols.declarationOf(symbol)!;
    const imported = symbols.importOf(symbol);
    if (imported) return this.#load(imported);
    if (ts.isEnumDeclaration(declaration)) {
      const members = declaration.members.map((member) => {
        const value = symbols.checker.getConstantValue(member);
        return `${member.name.getText()} = ${typeof value === 'string' ? JSON.stringify(value) : value}`;
      });
      return `(() => { enum $ss_enum { ${members.join(', ')} } return $ss_enum; })()`;
    }
    if (ts.isFunctionDeclaration(declaration) || ts.isFunctionExpression(declaration))
      return asExpression(declaration as Fn, renderer);
    if (!ts.isBindingElement(declaration)) return renderer.render(symbols.initialiserOf(symbol)!);
    const key = declaration.propertyName ?? declaration.name;
    return `(({ ${key.getText()}: value }) => value)(${renderer.render(declaration.parent.parent.initializer!)})`;
  }
}
