import type { Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode, SourceCopy } from '../code.js';
import type { Copier } from './copier.js';
import { namesPackage, planRoot } from './imports.js';
import type { ModulePart, Reach } from './part.js';
import type { SidePlanner } from './side.js';
import type { ClassPlan, Definition } from './types.js';

type DeclaredPart = readonly [ts.Symbol, ModulePart];

/** The functions, classes, constants and imports that one side of the task module makes again from their source. */
export class Declarations {
  /** The classes that are written as functions. */
  readonly constructors: ModulePart[] = [];
  readonly #side: SidePlanner;
  readonly #parts = new Map<ts.Symbol, ModulePart>();
  readonly #completions: ModulePart<SourceCopy>[] = [];
  readonly #local: DeclaredPart[] = [];

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  declare(symbol: ts.Symbol): ModulePart {
    let part = this.#parts.get(symbol);
    if (part) return part;
    const { symbols } = this.#side.analysis;
    const declaration = symbols.declarationOf(symbol)!;
    const type = [declaration, symbols.initialiserOf(symbol)].find(
      (node) => node !== undefined && ts.isClassLike(node),
    );
    part = type
      ? this.#side.classes.define(type)
      : this.#side.later(declaration, (copier) => this.#define(symbol, copier));
    this.#parts.set(symbol, part);
    if (this.#side.analysis.constants.constructors.statementsOf(symbol)) this.constructors.push(part);
    if (!symbols.isShared(symbol)) this.#local.push([symbol, part]);
    return part;
  }

  isAmong(symbol: ts.Symbol, parts: ReadonlySet<ModulePart>): boolean {
    return parts.has(this.#parts.get(symbol)!);
  }

  /** The local functions and constants among `reach` that pass `test`, in the order in which they are made. */
  localAmong(reach: Reach, test: (declaration: ts.Node) => boolean): ts.Symbol[] {
    const local = this.#local.filter(([, part]) => reach.parts.has(part) && test(part.root));
    return this.#inOrder(local).map(([symbol]) => symbol);
  }

  local(): Map<ts.Symbol, Definition> {
    return new Map(this.#local.map(([symbol, { content }]) => [symbol, content as Definition]));
  }

  shared(): (Definition | ClassPlan)[] {
    const { analysis, classes } = this.#side;
    return this.#inOrder([...this.#parts].filter(([symbol]) => analysis.symbols.isShared(symbol))).map(
      ([symbol, { root, content }]) =>
        ts.isClassLike(root) ? classes.planOf(root, symbol) : (content as Definition),
    );
  }

  completions(): SourceCopy[] {
    const rank = ({ node }: SourceCopy): number => this.#side.analysis.symbols.rankOf(node.getSourceFile());
    return this.#completions
      .map(({ content }) => content)
      .sort((a, b) => rank(a) - rank(b) || a.from - b.from);
  }

  /** Imports and functions are hoisted. The rest keeps the order in which the program makes it. */
  #inOrder(declarations: DeclaredPart[]): DeclaredPart[] {
    const { symbols } = this.#side.analysis;
    const rank = ([symbol, { root }]: DeclaredPart): number => {
      if (symbols.importOf(symbol)) return -2;
      return symbols.functionOf(symbol) ? -1 : symbols.rankOf(root.getSourceFile());
    };
    return declarations.sort((a, b) => rank(a) - rank(b) || a[1].root.pos - b[1].root.pos);
  }

  #define(symbol: ts.Symbol, copier: Copier): Definition {
    const { analysis, numbers, layout, role } = this.#side;
    const { symbols } = analysis;
    const { part } = copier;
    const value = this.#valueOf(symbol, copier);
    const [fn, imported] = [symbols.functionOf(symbol), symbols.importOf(symbol)];
    if (imported) part.traits.add(`name:${imported.name}`);
    const leadsToPackage = imported
      ? namesPackage(imported.specifier)
      : !fn && part.traits.has('any-package');
    const isRoot = leadsToPackage && symbols.isShared(symbol);
    if (isRoot) part.stateRoots.add(symbol);
    const portable = fn && role === 'scout' ? numbers.functions.get(fn) : undefined;
    for (const variable of portable?.captured ?? []) copier.name(variable, portable!.node);
    const statements = analysis.constants.constructors.statementsOf(symbol);
    for (const statement of statements ?? []) {
      this.#completions.push(this.#side.later(statement, (inner) => inner.copy(statement)));
      part.mention(this.#completions.at(-1)!);
    }
    const constructs = statements && numbers.classIdOf(symbol);
    const root = isRoot ? planRoot(numbers.roots.of(symbol), imported, layout) : undefined;
    return { kind: 'definition', symbol, value, isFunction: fn !== undefined, root, portable, constructs };
  }

  #valueOf(symbol: ts.Symbol, copier: Copier): PlannedCode {
    const { symbols } = this.#side.analysis;
    const node = symbols.declarationOf(symbol)!;
    const imported = symbols.importOf(symbol);
    if (imported) return this.#side.imports.valueOf(imported);
    if (ts.isEnumDeclaration(node))
      return {
        kind: 'enum',
        node,
        values: node.members.map((each) => symbols.checker.getConstantValue(each)!),
      };
    if (ts.isFunctionDeclaration(node) || ts.isFunctionExpression(node))
      return copier.asExpression(node as Fn);
    if (!ts.isBindingElement(node)) return copier.copy(symbols.initialiserOf(symbol)!);
    const source = copier.copy(node.parent.parent.initializer!);
    return { kind: 'property', key: node.propertyName ?? node.name, source };
  }
}
