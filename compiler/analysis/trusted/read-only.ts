// Which inputs a task can only read by index. If one turns out to be a typed array, calls share a single copy of it.
import {
  accessOn,
  callOf,
  callTaking,
  changeOf,
  contains,
  keyOf,
  outer,
  parametersOf,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';

/** These reach a function's variables without naming them. */
const UNNAMED_ACCESS = /\b(arguments|eval)\b/;

/** The `x[i]` of which `use` is the `x`, unless that is assigned or called. */
export function elementReadOf(use: ts.Node): ts.ElementAccessExpression | undefined {
  const access = accessOn(use);
  if (!access || !ts.isElementAccessExpression(access) || keyOf(access) !== undefined) return undefined;
  const isCalled = callOf(access) !== undefined || ts.isTaggedTemplateExpression(outer(access).parent);
  return changeOf(access) || isCalled ? undefined : access;
}

function isPlainRead(use: ts.Node): boolean {
  const access = accessOn(use);
  return (
    elementReadOf(use) !== undefined ||
    (access !== undefined && keyOf(access) === 'length' && !changeOf(access))
  );
}

function isDeclaredOnce(symbol: ts.Symbol | undefined): symbol is ts.Symbol {
  return symbol?.declarations?.length === 1;
}

/** The parameter that takes `use`, if it is handed to a function that is always the same. */
function parameterTaking(use: ts.Node, symbols: Symbols): ts.Symbol | undefined {
  const call = callTaking(use);
  if (!call || !ts.isCallExpression(call) || !ts.isIdentifier(call.expression)) return undefined;
  const callee = symbols.named(call.expression);
  if (!isDeclaredOnce(callee) || symbols.isReassigned(callee)) return undefined;
  const [declaration] = callee.declarations!;
  if (!ts.isFunctionDeclaration(declaration) || !declaration.body || call.arguments.some(ts.isSpreadElement))
    return undefined;
  const parameters = parametersOf(declaration);
  const name = parameters.at(call.arguments.indexOf(outer(use) as ts.Expression))?.name;
  const isPlain =
    !parameters.some(({ dotDotDotToken }) => dotDotDotToken) && !UNNAMED_ACCESS.test(declaration.getText());
  return name && ts.isIdentifier(name) && isPlain ? symbols.named(name) : undefined;
}

/** `uses` are all those of `input` that the task can reach. */
export function isOnlyRead(task: Fn, input: ts.Symbol, uses: readonly ts.Node[], symbols: Symbols): boolean {
  if (!isDeclaredOnce(input) || UNNAMED_ACCESS.test(task.getText())) return false;
  const all = new Set(uses);
  for (const use of all) {
    if (isPlainRead(use)) continue;
    const parameter = parameterTaking(use, symbols);
    if (!isDeclaredOnce(parameter)) return false;
    for (const next of symbols.referencesTo(parameter)) all.add(next);
  }
  return true;
}

/** For an input that is only read: whether the task's own body has all those reads, and so can note them. */
export function isReadInBody(task: Fn, uses: readonly ts.Node[]): boolean {
  return (
    uses.some(elementReadOf) &&
    uses.every((use) => ts.isIdentifier(use) && isPlainRead(use) && contains(task.body, use))
  );
}
