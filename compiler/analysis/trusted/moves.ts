// What may move into an arrow function that is called on the spot, and which variables then move with it.
import {
  ancestorsOf,
  boundNames,
  changeOf,
  contains,
  findOwn,
  hasModifier,
  isErased,
  isLoop,
  isPlainAssignment,
  isReference,
  outer,
  scopeOf,
  walk,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { jumpsOutOf } from '../jumps.js';
import type { Symbols } from '../symbols.js';

/** Neighbours in a list of statements. */
export type Run = readonly ts.Node[];

/** A variable to which a run gives the value that later statements read. */
export interface Output {
  readonly name: string;
  /** Empty if it is declared elsewhere. */
  readonly keyword: 'const' | 'let' | 'var' | '';
}

export interface MovedVariables {
  readonly outputs: readonly Output[];
  /** Declared outside the run, which needs no old value of theirs, so that it can have its own. */
  readonly privates: readonly string[];
  /** Declared in the run with `var`, and used again elsewhere. */
  readonly hoisted: readonly string[];
  /** A statement whose `var` must stay the one variable of its function, so that the run cannot move. */
  readonly obstacle: ts.Node | undefined;
}

export function isInRun(run: Run, node: ts.Node): boolean {
  return run.some((statement) => contains(statement, node));
}

/** With `eval` or `with`, the text does not show which variable a name means. */
export function hidesNames(file: ts.SourceFile): boolean {
  let hides = false;
  if (/\b(eval|with)\b/.test(file.text))
    walk(
      file,
      (node) => void (hides ||= ts.isWithStatement(node) || (isReference(node) && node.text === 'eval')),
    );
  return hides;
}

/** Whether an expression, or a statement with no declaration that is seen after it, means the same in an arrow. */
export function canMove(node: ts.Node): boolean {
  // In sloppy code a function is also seen outside its block.
  const mayBeSloppy = !/\.m[jt]s$/.test(node.getSourceFile().fileName);
  const isTied = (part: ts.Node): boolean =>
    ts.isYieldExpression(part) ||
    (ts.isCallExpression(part) && part.expression.kind === ts.SyntaxKind.SuperKeyword) ||
    (ts.isFunctionDeclaration(part) && mayBeSloppy && isNamedOutsideBlock(part)) ||
    (ts.isClassLike(part) && /\b(await|yield)\b/.test(part.getText()));
  const scope = scopeOf(node);
  // An async generator awaits what it returns, inside its `try`.
  const returnsFromGenerator =
    !ts.isSourceFile(scope) && scope.asteriskToken && jumpsOutOf(node).some(ts.isReturnStatement);
  return !returnsFromGenerator && findOwn(node, isTied).length === 0;
}

function isNamedOutsideBlock({ name, parent }: ts.FunctionDeclaration): boolean {
  let isNamed = false;
  walk(scopeOf(parent) ?? parent, (node) => {
    isNamed ||= isReference(node) && node.text === name?.text;
    return node !== parent || !ts.isBlock(parent);
  });
  return isNamed;
}

export function awaits(node: ts.Node): boolean {
  const isAwait = (part: ts.Node): boolean =>
    ts.isAwaitExpression(part) ||
    (ts.isForOfStatement(part) && part.awaitModifier !== undefined) ||
    (ts.isVariableDeclarationList(part) &&
      (part.flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.AwaitUsing);
  return findOwn(node, isAwait).length > 0;
}

function keywordOf({ flags }: ts.VariableDeclarationList): 'const' | 'let' | 'var' | 'using' {
  if (flags & ts.NodeFlags.Using) return 'using';
  return flags & ts.NodeFlags.Const ? 'const' : flags & ts.NodeFlags.Let ? 'let' : 'var';
}

function namesIn({ declarations }: ts.VariableDeclarationList): ts.Identifier[] {
  return declarations.flatMap(({ name }) => boundNames(name));
}

/** Whether it declares a function that no code can get hold of before the declaration, as if it were not hoisted. */
function isUsedInOrder(statement: ts.Node, symbols: Symbols): boolean {
  const { parent } = statement;
  const symbol = ts.isFunctionDeclaration(statement) && statement.name && symbols.named(statement.name);
  if (!symbol || !ts.isBlock(parent) || symbol.declarations?.length !== 1 || symbols.isReassigned(symbol))
    return false;
  return symbols.referencesTo(symbol).every((use) => {
    const holder = ts.findAncestor(use, (node) => node.parent === parent);
    return (
      holder === statement || (holder && holder.pos >= statement.end && !ts.isFunctionDeclaration(holder))
    );
  });
}

/** Whether a statement of a block may move, if what it declares is declared again after the arrow has returned. */
export function canMoveStatement(statement: ts.Node, symbols: Symbols): boolean {
  if (isErased(statement) || !canMove(statement)) return false;
  if (ts.isDeclarationStatement(statement)) return isUsedInOrder(statement, symbols);
  if (ts.isExpressionStatement(statement)) return !ts.isStringLiteral(statement.expression);
  if (!ts.isVariableStatement(statement)) return true;
  const { declarationList: list, parent } = statement;
  const keyword = keywordOf(list);
  if (keyword === 'using' || statement.modifiers !== undefined) return false;
  if (keyword === 'var') return true;
  if (!ts.isBlock(parent)) return false;
  return namesIn(list).every((name) => {
    const symbol = symbols.named(name);
    if (symbol === undefined) return false;
    const uses = symbols.referencesTo(symbol);
    const isHoisted = (use: ts.Node): boolean =>
      ts.findAncestor(
        use,
        (node) => node.parent === parent && ts.isFunctionDeclaration(node) && !isUsedInOrder(node, symbols),
      ) !== undefined;
    // These could look before the second declaration has run, or go on using the first variable.
    if (uses.some((use) => use.end <= statement.pos || isHoisted(use))) return false;
    return !symbols.isReassigned(symbol) || uses.every((use) => isInline(use, statement));
  });
}

/** The same for a `const` that moves by itself, so that no statement runs between its two declarations. */
export function canMoveAlone(statement: ts.VariableStatement, symbols: Symbols): boolean {
  const { declarationList: list, modifiers } = statement;
  const [{ name: pattern }, other] = list.declarations;
  const runsCode =
    findOwn(pattern, (part) => ts.isBindingElement(part) && part.initializer !== undefined).length > 0;
  if (other || modifiers || runsCode || keywordOf(list) !== 'const' || !canMove(statement)) return false;
  return namesIn(list).every((name) => {
    const symbol = symbols.named(name);
    return (
      symbol &&
      !isExported(statement, name.text) &&
      !symbols.referencesTo(symbol).some((use) => contains(statement, use))
    );
  });
}

/** Whether `use` runs as a step of the function that `other` is in, and not when a closure or a class says. */
function isInline(use: ts.Node, other: ts.Node): boolean {
  return scopeOf(use) === scopeOf(other) && !ancestorsOf(use).some(ts.isClassLike);
}

/** An assignment that has certainly been made when any code in `covers` that follows it runs. */
interface Definition {
  readonly node: ts.Node;
  readonly covers: ts.Node;
}

function definitionAt(name: ts.Node): Definition | undefined {
  let node = isReference(name)
    ? outer(name).parent
    : ts.findAncestor(name.parent, (found) => !ts.isBindingElement(found) && !ts.isBindingName(found))!;
  if (ts.isForOfStatement(node) || ts.isForInStatement(node))
    return node.initializer === name ? { node: name, covers: node.statement } : undefined;
  const assignment = node;
  if (ts.isVariableDeclaration(node)) {
    const holder = node.parent.parent;
    if (ts.isForOfStatement(holder) || ts.isForInStatement(holder)) return { node, covers: holder.statement };
    if (node.initializer === undefined) return undefined;
    node = node.parent;
  } else if (isPlainAssignment(node) && node.left === outer(name)) {
    const isStep = (parent: ts.Node): boolean =>
      isPlainAssignment(parent)
        ? parent.right === node
        : ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.CommaToken;
    while (isStep(node.parent)) node = node.parent;
  } else return undefined;
  const { parent } = node;
  if (ts.isForStatement(parent))
    return parent.initializer === node ? { node: assignment, covers: parent } : undefined;
  if (!ts.isExpressionStatement(parent) && !ts.isVariableStatement(parent)) return undefined;
  return { node: assignment, covers: 'statements' in parent.parent ? parent.parent : parent };
}

export function isExported(declaration: ts.Node, name: string): boolean {
  const statement = ts.findAncestor(declaration, ts.isStatement)!;
  const listsIt = (node: ts.Node): boolean =>
    ts.isExportDeclaration(node) &&
    findOwn(node, ts.isExportSpecifier).some((each) => (each.propertyName ?? each.name).text === name);
  return (
    hasModifier(statement, ts.SyntaxKind.ExportKeyword) ||
    declaration.getSourceFile().statements.some(listsIt)
  );
}

/**
 * Whether a run can have a variable of its own in place of one that outlives it, as the counter of an inner loop
 * does in old code. It is an `output` if later statements read what the run leaves in it.
 */
export function privacyOf(symbol: ts.Symbol, run: Run, symbols: Symbols): 'private' | 'output' | undefined {
  const [start, end] = [run[0].pos, run.at(-1)!.end];
  const names: ts.Node[] = [];
  for (const declaration of symbol.declarations ?? []) {
    const list = ts.findAncestor(
      declaration,
      (node) => ts.isVariableDeclarationList(node) || (ts.isParameter(node) && 'quit'),
    );
    const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
    if (!isVariable || !list || !ts.isVariableDeclarationList(list) || isExported(declaration, symbol.name))
      return undefined;
    if (!namesIn(list).includes(declaration.name as ts.Identifier)) return undefined;
    const isInitialised =
      keywordOf(list) === 'let' && list.end <= start && !ts.isCaseOrDefaultClause(list.parent.parent);
    if (keywordOf(list) !== 'var' && !isInitialised) return undefined;
    names.push(declaration.name);
  }
  const uses = symbols.referencesTo(symbol);
  if (names.length === 0 || ![...names, ...uses].every((use) => isInline(use, run[0]))) return undefined;

  const definitions = [...names, ...uses].flatMap((name) => definitionAt(name) ?? []);
  let privacy: 'private' | 'output' = 'private';
  for (const read of uses.filter((use) => changeOf(use) !== 'assign')) {
    const before = definitions.filter(({ node, covers }) => node.end <= read.pos && contains(covers, read));
    const isOwn = before.some(({ node }) => isInRun(run, node));
    const isUndisturbed = ({ node, covers }: Definition): boolean => {
      const loop = ancestorsOf(read).findLast((found) => isLoop(found) && contains(covers, found));
      return end <= node.pos || start >= (loop ?? read).end;
    };
    if (isInRun(run, read) ? isOwn : before.some(isUndisturbed)) continue;
    if (!isOwn) return undefined;
    privacy = 'output';
  }
  return privacy;
}

/** What becomes of the variables of a run, each of whose statements can move. */
export function variablesOf(run: Run, symbols: Symbols): MovedVariables {
  const [outputs, privates, hoisted]: [Output[], string[], string[]] = [[], [], []];
  const seen = new Set<ts.Symbol | undefined>();
  const isUsedOutside = (symbol: ts.Symbol): boolean =>
    symbols.referencesTo(symbol).some((use) => !isInRun(run, use));
  for (const statement of run) {
    if (ts.isFunctionDeclaration(statement) && isUsedOutside(symbols.named(statement.name!)!))
      return { outputs, privates, hoisted, obstacle: statement };
    for (const list of findOwn(statement, ts.isVariableDeclarationList)) {
      const keyword = keywordOf(list);
      if (keyword === 'using' || (keyword !== 'var' && list.parent !== statement)) continue;
      if (keyword !== 'var' && !ts.isVariableStatement(statement)) continue;
      for (const name of namesIn(list)) {
        const symbol = symbols.named(name);
        if (symbol && seen.has(symbol)) continue;
        seen.add(symbol);
        const privacy =
          symbol &&
          (keyword === 'var'
            ? privacyOf(symbol, run, symbols)
            : isUsedOutside(symbol)
              ? 'output'
              : 'private');
        if (privacy === undefined) return { outputs, privates, hoisted, obstacle: statement };
        if (privacy === 'output') outputs.push({ name: name.text, keyword });
        else if (isUsedOutside(symbol!)) hoisted.push(name.text);
      }
    }
  }
  for (const name of run.flatMap((statement) => findOwn(statement, isReference)).filter(changeOf)) {
    const symbol = symbols.named(name);
    if (symbol === undefined || seen.has(symbol) || isInRun(run, symbols.declarationOf(symbol)!)) continue;
    seen.add(symbol);
    const privacy = privacyOf(symbol, run, symbols);
    if (privacy) privates.push(name.text);
    if (privacy === 'output') outputs.push({ name: name.text, keyword: '' });
  }
  return { outputs, privates, hoisted, obstacle: undefined };
}
