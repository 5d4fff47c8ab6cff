// Predicts which statements set a package, a built-in or a `@local` variable up, so that workers can repeat them.
// No result rests on it: the runtime compares the state that the threads then have.
import {
  ancestorsOf,
  changeOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isAssignment,
  isInvocation,
  isReference,
  isThis,
  keyOf,
  walk,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { CHANGES_ARGUMENT, dotted, fileAccess } from './builtins.js';
import type { Drivers } from './drivers.js';
import { isPackage, type Symbols } from './symbols.js';
import type { Constants } from './trusted/constants.js';

/** A statement that a worker can run by itself, and that may change state which tasks see. */
export interface SettingStatement {
  readonly id: number;
  readonly node: ts.ExpressionStatement | ts.VariableStatement;
  /** The constants that it uses, which a worker makes again for it, in this order. */
  readonly copies: readonly ts.VariableDeclaration[];
  /** The variables whose values the program sends instead, each with a use of it in the statement. */
  readonly values: ReadonlyMap<ts.Symbol, ts.Node>;
  readonly awaits: boolean;
  readonly packages: ReadonlySet<string>;
  readonly locals: ReadonlySet<ts.Symbol>;
  /** The properties of built-ins that it sets. An empty name could be any. */
  readonly patches: readonly string[];
}

interface SetUpFacts {
  readonly symbols: Symbols;
  readonly constants: Constants;
  readonly drivers: Drivers;
  readonly locals: ReadonlySet<ts.Symbol>;
}

/** The process is sent with each call, and the console is checked at retirement. */
const NOT_PATCHED = /^(process|console|module|exports|require)\b/;

/** What some code needs, if a worker can supply it all. */
class StatementNeeds {
  readonly copies: ts.VariableDeclaration[] = [];
  readonly packages = new Set<string>();
  readonly locals = new Set<ts.Symbol>();
  readonly values = new Map<ts.Symbol, ts.Node>();
  readsFiles = false;
  awaits = false;
  isMet = true;
  readonly #facts: SetUpFacts;
  readonly #sender: ts.Node | undefined;
  readonly #seen = new Set<ts.Node>();

  constructor(statement: ts.Node, facts: SetUpFacts) {
    this.#facts = facts;
    this.#sender = ts.isExpressionStatement(statement) ? statement : undefined;
    this.#explore(statement, true);
  }

  /** Code that is declared elsewhere cannot see the copies. */
  #explore(root: ts.Node, seesCopies: boolean): void {
    const { symbols, drivers } = this.#facts;
    this.#seen.add(root);
    const isTied = (node: ts.Node): boolean => isThis(node) || ts.isYieldExpression(node);
    if (seesCopies && findOwn(root, ts.isAwaitExpression).length > 0) {
      this.awaits = true;
      // An awaited declaration is more likely to be the program's work, which would take each worker as long again.
      this.isMet &&= root === this.#sender;
    }
    if (seesCopies && findOwn(root, isTied).length > 0) this.isMet = false;
    walk(root, (node) => {
      if (drivers.tasks.has(node) || drivers.isDriver(node)) this.isMet = false;
      if (!this.isMet) return false;
      const foreign = isReference(node) || ts.isCallExpression(node) ? symbols.foreign(node) : undefined;
      if (foreign && isPackage(foreign) && seesCopies) this.packages.add(foreign.module);
      this.readsFiles ||= foreign?.module === 'fs';
      const symbol = isReference(node) || isAccess(node) ? symbols.named(node) : undefined;
      const declaration = symbol && symbols.declarationOf(symbol);
      if (declaration && !contains(root, declaration))
        this.#use(symbol, declaration, seesCopies, root === this.#sender ? node : undefined);
      return true;
    });
  }

  /** `use` is set where the value can be sent. */
  #use(symbol: ts.Symbol, declaration: ts.Node, seesCopies: boolean, use?: ts.Node): void {
    const { symbols, constants, locals } = this.#facts;
    const isTopLevel = symbols.isTopLevel(symbol);
    if (constants.isCode(symbol) && isTopLevel) {
      if (!this.#seen.has(declaration) && !symbols.importOf(symbol)) this.#explore(declaration, false);
      return;
    }
    const variable = ts.findAncestor(declaration, (node) =>
      ts.isBindingElement(node) || ts.isBindingName(node) ? false : ts.isVariableDeclaration(node) || 'quit',
    ) as ts.VariableDeclaration | undefined;
    const isLocal = locals.has(symbol) && isTopLevel;
    const isCopied = seesCopies && variable?.initializer !== undefined && !symbols.isReassigned(symbol);
    const mustBeSent = use && !isLocal && !(isCopied && new StatementNeeds(variable, this.#facts).isMet);
    if (mustBeSent && !changeOf(use)) return void this.values.set(symbol, use);
    if (!variable || !(isLocal || isCopied)) return void (this.isMet = false);
    if (isLocal) this.locals.add(symbol);
    if (this.#seen.has(variable)) return;
    this.#explore(variable, true);
    if (!isLocal) this.copies.push(variable);
  }
}

/** The first expression of a chain of calls and accesses. */
function headOf(expression: ts.Node): ts.Node {
  const node = inner(expression);
  if (isAssignment(node)) return headOf(node.left);
  if (ts.isAwaitExpression(node)) return headOf(node.expression);
  return isAccess(node) || ts.isCallExpression(node) ? headOf(node.expression) : node;
}

export function patchesIn(statement: ts.Node, symbols: Symbols): string[] {
  const isBuiltIn = (node: ts.Node): boolean => {
    const foreign = symbols.foreign(node);
    return foreign !== undefined && !isPackage(foreign) && !NOT_PATCHED.test(dotted(foreign));
  };
  return findOwn(statement, (node) => isAccess(node) || ts.isCallExpression(node)).flatMap((node) => {
    if (isAccess(node)) return changeOf(node) && isBuiltIn(node) ? (keyOf(node) ?? '') : [];
    const { expression, arguments: given } = node as ts.CallExpression;
    const callee = symbols.foreign(expression);
    const changesFirst = callee !== undefined && CHANGES_ARGUMENT.get(dotted(callee)) === 0;
    if (!changesFirst || given.length < 2 || !isBuiltIn(given[0])) return [];
    return ts.isStringLiteral(given[1]) ? given[1].text : '';
  });
}

function settingAt(
  node: SettingStatement['node'],
  facts: SetUpFacts,
): Omit<SettingStatement, 'id'> | undefined {
  const { symbols, constants, drivers } = facts;
  const acts = findOwn(node, (part) => isInvocation(part) || changeOf(part) !== undefined).length > 0;
  if (!acts || ancestorsOf(node).some((outer) => drivers.tasks.has(outer))) return undefined;
  const isLocal = (part: ts.Node): boolean => facts.locals.has(symbols.named(part)!);
  const namesState = (root: ts.Node): boolean =>
    findOwn(root, (part) => isReference(part) || ts.isCallExpression(part)).some((part) => {
      const foreign = symbols.foreign(part);
      // Our own package has no settings.
      return foreign ? isPackage(foreign) && foreign.module !== 'superscalar' : isLocal(part);
    });
  const patches = patchesIn(node, symbols);
  if (ts.isVariableStatement(node)) {
    // Workers make constants and `@local` variables anyway.
    const isMade = ({ name }: ts.VariableDeclaration): boolean => {
      const symbol = symbols.named(
        ts.isIdentifier(name) ? name : (findOwn(name, ts.isIdentifier).at(-1) ?? name),
      );
      return symbol !== undefined && (facts.locals.has(symbol) || constants.isCode(symbol));
    };
    if (!namesState(node) || node.declarationList.declarations.some(isMade)) return undefined;
  } else if (patches.length === 0) {
    const head = headOf(node.expression);
    const holder = symbols.named(head);
    const made = holder && !symbols.functionOf(holder) ? symbols.initialiserOf(holder) : undefined;
    const foreign = symbols.foreign(head);
    if (foreign && NOT_PATCHED.test(dotted(foreign)) && dotted(foreign) !== 'require') return undefined;
    const call = inner(ts.isAwaitExpression(node.expression) ? node.expression.expression : node.expression);
    const callee = ts.isCallExpression(call) ? symbols.foreign(call.expression) : undefined;
    // It stores what a package has made, and a worker would stop at that write.
    if (callee && fileAccess(callee) && /File(Sync)?$/.test(dotted(callee))) return undefined;
    if (!namesState(node) && !(made && namesState(made))) return undefined;
  }
  const { isMet, readsFiles, copies, values, awaits, packages, locals } = new StatementNeeds(node, facts);
  // Such a declaration is more likely to parse the program's data, which would take each worker as long again.
  if (!isMet || (readsFiles && ts.isVariableStatement(node))) return undefined;
  // Such a statement only uses a package, as in `total += sum(list)`.
  const head = ts.isExpressionStatement(node) ? symbols.named(headOf(node.expression)) : undefined;
  if (head && values.has(head)) return undefined;
  return { node, copies, values, awaits, packages, locals, patches };
}

export function findSettings(facts: SetUpFacts): SettingStatement[] {
  const settings: SettingStatement[] = [];
  for (const file of facts.symbols.files) {
    walk(file, (node) => {
      const isListed =
        ts.isExpressionStatement(node) || (ts.isVariableStatement(node) && 'statements' in node.parent);
      const setting = isListed ? settingAt(node, facts) : undefined;
      if (setting) settings.push({ ...setting, id: settings.length });
    });
  }
  return settings;
}
