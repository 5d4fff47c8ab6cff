// Where code gets hold of one of the program's functions or classes, and so may read its text, or give it a property.
import {
  accessOn,
  callOf,
  callTaking,
  inner,
  isFn,
  isThis,
  keyOf,
  outer,
  walk,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';
import { arePrimitive, contentsOf, membersOf, type HeldValues } from './contents.js';

const TAKES_CALLBACK =
  /^(forEach|map|flatMap|filter|find(Last)?(Index)?|some|every|reduce(Right)?|sort|toSorted|then|catch|finally)$/;

/** As in `xs.map(work)`. The language's own methods do nothing with such a function but call it. */
function isBuiltInCallback(use: ts.Node, { checker }: Symbols): boolean {
  const call = callTaking(use);
  const method = call && inner(call.expression);
  if (!method || !ts.isPropertyAccessExpression(method)) return false;
  const position = method.name.text === 'from' ? 1 : TAKES_CALLBACK.test(method.name.text) ? 0 : -1;
  if (call.arguments![position] !== outer(use)) return false;
  const declarations = checker.getSymbolAtLocation(method)?.declarations ?? [];
  return (
    declarations.length > 0 &&
    declarations.every((each) => /\/lib\.es[\w.]*\.d\.ts$/.test(each.getSourceFile().fileName))
  );
}

function isOnlyCalledAt(use: ts.Node, symbols: Symbols): boolean {
  const call = callOf(use);
  // What `new` makes leads to the function's prototype.
  return call ? ts.isCallExpression(call) : isBuiltInCallback(use, symbols);
}

/** Whether any code can get the function as a value. */
function mayEscape(fn: Fn, symbols: Symbols): boolean {
  const isUnnamed = ts.isArrowFunction(fn) || (ts.isFunctionExpression(fn) && fn.name === undefined);
  if (isUnnamed && isOnlyCalledAt(fn, symbols)) return false;
  const declaration = isUnnamed ? outer(fn).parent : fn;
  const name =
    (ts.isFunctionDeclaration(declaration) || ts.isVariableDeclaration(declaration)) && declaration.name;
  const symbol = name ? symbols.named(name) : undefined;
  return (
    symbol === undefined ||
    symbols.functionOf(symbol) !== fn ||
    symbols.mayBeUsedUnseen(symbol) ||
    symbols.referencesTo(symbol).some((use) => !isOnlyCalledAt(use, symbols))
  );
}

/** Whether the program may take the text of this function or class. That of a constructor is its class's. */
export function mayShowText(node: ts.Node, symbols: Symbols): boolean {
  return isFn(node) ? !ts.isConstructorDeclaration(node) && mayEscape(node, symbols) : ts.isClassLike(node);
}

function holdsOwnFunction(contents: HeldValues, symbols: Symbols): boolean {
  return contents.some((value) => {
    if (value.kind === 'list') return holdsOwnFunction(value.elements, symbols);
    if (value.kind === 'record') return holdsOwnFunction(membersOf([value], undefined, symbols), symbols);
    return value.kind === 'function' && value.isOwn;
  });
}

/** Whether a use of a constant may do more than call a function of the program's which it is or holds. */
export function handsOutFunction(use: ts.Node, constant: ts.Symbol, symbols: Symbols): boolean {
  if (symbols.functionOf(constant)) return !isOnlyCalledAt(use, symbols);
  const value = symbols.initialiserOf(constant);
  let contents = value && !ts.isClassLike(value) ? contentsOf(value, symbols) : [];
  if (!holdsOwnFunction(contents, symbols)) return false;
  // A method can take its fellows from `this`.
  let seesHolder = false;
  walk(value!, (node) => void (seesHolder ||= isThis(node)));
  for (let access = accessOn(use); access; access = accessOn((use = access))) {
    const key = keyOf(access);
    const isMethod = callOf(access) && key !== undefined && contents.some(({ kind }) => kind !== 'record');
    if (isMethod || contents.some(({ kind }) => kind === 'function')) return true;
    contents = membersOf(contents, key, symbols);
  }
  return seesHolder || !(arePrimitive(contents) || isOnlyCalledAt(use, symbols));
}

/** Whether a use of a class gives it, or its prototype, to other code, or names a static member that it may lack. */
export function handsOutClass(use: ts.Node, symbols: Symbols): boolean {
  const { parent } = outer(use);
  if (callOf(use) || ts.isExpressionWithTypeArguments(parent)) return false;
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind !== ts.SyntaxKind.InstanceOfKeyword;
  const access = accessOn(use);
  if (access === undefined) return !ts.isTypeNode(parent);
  const member = keyOf(access) !== undefined ? symbols.of(access)?.valueDeclaration : undefined;
  return !member || !ts.isClassElement(member) || (ts.isMethodDeclaration(member) && !callOf(access));
}
