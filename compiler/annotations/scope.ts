import { closest } from '../../runtime/spelling.js';
import { unknownName, unknownProperty } from '../diagnostics/catalogue.js';
import { writtenFile } from '../rewriting.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';
import { type Excerpt, placeOf } from './comments.js';
import { boundNames, excerptOf, freeNames } from './expressions.js';
import type { SourceRange, TagExpression, TaskFunction } from './types.js';

/** Its result stands for the tag that could not be read. */
export type ReportProblem = (diagnostic: Diagnostic) => undefined;

const VALUE = ts.SymbolFlags.Value | ts.SymbolFlags.Alias;

export function topLevelVariablesNamed(
  name: string,
  files: readonly ts.SourceFile[],
  checker: ts.TypeChecker,
): ts.Symbol[] {
  const statements = files.flatMap((file) => file.statements);
  const named = (identifier: ts.Identifier | undefined): ts.Symbol | [] =>
    (identifier?.text === name && checker.getSymbolAtLocation(identifier)) || [];
  const variables = statements
    .filter(ts.isVariableStatement)
    .flatMap((statement) => statement.declarationList.declarations)
    .flatMap((declaration) => boundNames(declaration.name))
    .flatMap(named);
  if (variables.length > 0) return variables;
  // What `export default` makes has only the names that its importers give it.
  const defaults = statements
    .filter(ts.isImportDeclaration)
    .flatMap(({ importClause }) => named(importClause?.name))
    .map((symbol) => checker.getAliasedSymbol(symbol))
    .filter(({ valueDeclaration }) => valueDeclaration && ts.isExportAssignment(valueDeclaration));
  return [...new Set(defaults)];
}

/** What the names in one task's tags can mean. */
export class TaskScope {
  readonly parameters = new Map<string, ts.Symbol>();

  constructor(
    readonly node: TaskFunction,
    readonly name: string,
    readonly checker: ts.TypeChecker,
    private readonly files: readonly ts.SourceFile[],
    readonly report: ReportProblem,
  ) {
    for (const identifier of node.parameters.flatMap((parameter) => boundNames(parameter.name))) {
      const symbol = checker.getSymbolAtLocation(identifier);
      if (symbol && identifier.text !== 'this') this.parameters.set(identifier.text, symbol);
    }
  }

  place(excerpt: Excerpt): SourceRange {
    return placeOf(writtenFile(this.node.getSourceFile()), excerpt);
  }

  /** A parameter, or what the program declares or imports round the task. */
  visible(name: string): ts.Symbol | undefined {
    const symbol = this.parameters.get(name) ?? this.outer(name);
    return symbol?.declarations?.some((each) => !each.getSourceFile().isDeclarationFile) ? symbol : undefined;
  }

  /** Top-level variables of that name in any module, which the task may reach through functions. */
  elsewhere(name: string): ts.Symbol[] {
    return topLevelVariablesNamed(name, this.files, this.checker);
  }

  resolveAlias(symbol: ts.Symbol): ts.Symbol {
    if (!(symbol.flags & ts.SymbolFlags.Alias)) return symbol;
    const target = this.checker.getAliasedSymbol(symbol);
    return this.checker.isUnknownSymbol(target) ? symbol : target;
  }

  reportUnknown(name: Excerpt): undefined {
    const parameters = [...this.parameters.keys()];
    const outer = this.checker.getSymbolsInScope(this.node.parent, VALUE).map((symbol) => symbol.name);
    const guess = closest(name.text, [...parameters, ...outer.filter((each) => this.visible(each))]);
    this.report(unknownName(this.place(name), this.name, name.text, parameters, guess));
  }

  /** Checks that the names in an expression exist. `given` are those that the runtime supplies. */
  bind(
    expression: ts.Expression,
    excerpt: Excerpt,
    given: readonly string[] = [],
  ): TagExpression | undefined {
    const names = freeNames(expression).filter(({ text }) => !given.includes(text));
    const unknown = names.find(({ text }) => !this.parameters.has(text) && !this.outer(text));
    if (unknown) {
      this.reportUnknown(excerptOf(unknown, excerpt));
      return undefined;
    }
    const symbols = new Set(names.flatMap(({ text }) => this.visible(text) ?? []));
    return { text: excerpt.text, symbols: [...symbols], place: this.place(excerpt) };
  }

  /** The type of a string, a name or a chain of properties. Reports a property that does not exist. */
  typeOf(expression: ts.Expression, excerpt: Excerpt): ts.Type | undefined {
    const { checker } = this;
    if (ts.isStringLiteralLike(expression) || ts.isTemplateExpression(expression))
      return checker.getStringType();
    if (expression.kind === ts.SyntaxKind.ThisKeyword) return this.typeOfThis();
    if (ts.isIdentifier(expression)) {
      const symbol = this.visible(expression.text);
      return symbol && checker.getTypeOfSymbol(symbol);
    }
    if (!ts.isPropertyAccessExpression(expression)) return undefined;
    const declared = this.typeOf(expression.expression, excerpt);
    if (!declared) return undefined;
    const owner = checker.getApparentType(declared.getNonNullableType());
    const { text: name } = expression.name;
    const properties = owner.getProperties();
    const property = properties.find((each) => each.name === name);
    if (property) return checker.getTypeOfSymbol(property);
    if (properties.length > 0 && !owner.isUnion() && !owner.getStringIndexType()) {
      const guess = closest(
        name,
        properties.map((each) => each.name),
      );
      const place = this.place(excerptOf(expression.name, excerpt));
      this.report(unknownProperty(place, expression.expression.getText(), name, guess));
    }
    return owner.getStringIndexType();
  }

  /** Whether `this` is anything in the task: a top-level arrow has none. */
  hasThis(): boolean {
    const givesThis = (node: ts.Node): boolean =>
      ts.isClassLike(node) || (ts.isFunctionLike(node) && !ts.isArrowFunction(node));
    return ts.findAncestor(this.node, givesThis) !== undefined;
  }

  private typeOfThis(): ts.Type | undefined {
    const member = ts.isPropertyDeclaration(this.node.parent) ? this.node.parent : this.node;
    const owner = member.parent;
    if (ts.isObjectLiteralExpression(owner)) return this.checker.getTypeAtLocation(owner);
    const symbol = ts.isClassLike(owner) ? this.checker.getTypeAtLocation(owner).symbol : undefined;
    if (!symbol) return undefined;
    const isStatic = ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static;
    return isStatic ? this.checker.getTypeOfSymbol(symbol) : this.checker.getDeclaredTypeOfSymbol(symbol);
  }

  private outer(name: string): ts.Symbol | undefined {
    return this.checker.resolveName(name, this.node.parent, VALUE, false);
  }
}
