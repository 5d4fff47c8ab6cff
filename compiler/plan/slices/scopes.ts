// What each block of a slice declares.
import { boundNames } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Copier } from '../module/copier.js';
import type { BlockScope } from './types.js';

export function variablesOf(copier: Copier, declarations: readonly ts.VariableDeclaration[]): ts.Symbol[] {
  const { symbols, constants } = copier.side.analysis;
  return declarations
    .flatMap(({ name }) => boundNames(name))
    .flatMap((name) => symbols.named(name) ?? [])
    .filter((symbol) => !symbols.isShared(symbol) && !constants.isCode(symbol));
}

export function lexicalVariablesOf(copier: Copier, lists: readonly (ts.Node | undefined)[]): ts.Symbol[] {
  return variablesOf(
    copier,
    lists.flatMap((list) =>
      list && ts.isVariableDeclarationList(list) && list.flags & ts.NodeFlags.BlockScoped
        ? list.declarations
        : [],
    ),
  );
}

/** The declarations of a block. They come after its steps have been planned, which decide what is needed. */
export function blockScopeOf(copier: Copier, statements: readonly ts.Node[]): BlockScope {
  const lists = statements.filter(ts.isVariableStatement).map(({ declarationList }) => declarationList);
  const isDeclaredHere = (node: ts.Node): boolean =>
    statements.includes(node) ||
    lists.some(
      (list) =>
        ts.findAncestor(node.parent, ts.isVariableDeclarationList) === list &&
        ts.findAncestor(node, ts.isStatement) === list.parent,
    );
  const hasCode =
    declaresCode(copier, lists) ||
    statements.some((statement) => ts.isFunctionDeclaration(statement) || ts.isEnumDeclaration(statement));
  return {
    definitions: hasCode ? definitionsWhere(copier, isDeclaredHere) : [],
    variables: lexicalVariablesOf(copier, lists),
    classes: statements.filter(ts.isClassDeclaration).filter(({ parent }) => !ts.isSourceFile(parent)),
  };
}

export function declaresCode(copier: Copier, lists: readonly ts.VariableDeclarationList[]): boolean {
  const { symbols, constants } = copier.side.analysis;
  return lists
    .flatMap(({ declarations }) => declarations.flatMap(({ name }) => boundNames(name)))
    .flatMap((name) => symbols.named(name) ?? [])
    .some((symbol) => !symbols.isShared(symbol) && constants.isCode(symbol));
}

export function definitionsWhere(copier: Copier, test: (declaration: ts.Node) => boolean): ts.Symbol[] {
  const { side, part } = copier;
  return side.declarations.localAmong(side.reach(part, false), test);
}
