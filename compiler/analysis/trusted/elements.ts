// A round that starts with `work(items[i])` needs one element, and not the list.
import { callOf, changeOf, inner, isInvocation, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';
import { isInRun, type Run } from './moves.js';

export interface Element extends ts.ElementAccessExpression {
  readonly expression: ts.Identifier;
  readonly argumentExpression: ts.Identifier;
}

function isElement(node: ts.Node): node is Element {
  const isPlain =
    ts.isElementAccessExpression(node) && !node.questionDotToken && !changeOf(node) && !callOf(node);
  return isPlain && ts.isIdentifier(node.expression) && ts.isIdentifier(node.argumentExpression);
}

/** Only a getter of the program's own could change a list, or the variable that picks its element. */
export function mayBeGetter(name: string, { files }: Symbols): boolean {
  const getter = new RegExp(
    `\\bget\\s*(\\[|['"]?${name.replaceAll('$', '\\$')}['"]?\\s*\\()|\\b(Proxy|definePropert)`,
  );
  return files.some(({ text }) => getter.test(text));
}

/** Adds the elements that `whole` reads before it runs any code. Gives whether it has run none by its end. */
function scan(whole: ts.Node | undefined, found: Element[], symbols: Symbols): boolean {
  const node = whole && inner(whole);
  if (node === undefined || ts.isOptionalChain(node)) return false;
  if (isElement(node)) return found.push(node) > 0;
  if (ts.isVariableStatement(node))
    return scan(node.declarationList.declarations[0].initializer, found, symbols);
  if (ts.isExpressionStatement(node) || ts.isReturnStatement(node))
    return scan(node.expression, found, symbols);
  if (ts.isPropertyAccessExpression(node))
    return !changeOf(node) && scan(node.expression, found, symbols) && !mayBeGetter(node.name.text, symbols);
  if (!isInvocation(node))
    return ts.isIdentifier(node) || ts.isLiteralExpression(node) || node.kind === ts.SyntaxKind.ThisKeyword;
  for (const part of [node.expression, ...(node.arguments ?? [])]) if (!scan(part, found, symbols)) break;
  return false;
}

/** The elements that may be read just before a run, which has no other use for their lists. One for each list. */
export function leadingElements(run: Run, symbols: Symbols): Element[] {
  const found: Element[] = [];
  scan(run[0], found, symbols);
  const mentions = (name: string): number => {
    let count = 0;
    for (const node of run)
      walk(node, (part) => void (count += Number(ts.isIdentifier(part) && part.text === name)));
    return count;
  };
  return found.filter((element) => {
    const { expression: list, argumentExpression: key } = element;
    const same = found.filter(
      (other) => other.expression.text === list.text && other.argumentExpression.text === key.text,
    );
    const isOuter = [list, key].every((name) => {
      const symbol = symbols.named(name);
      return symbol && !isInRun(run, symbols.declarationOf(symbol)!);
    });
    return isOuter && same[0] === element && same.length === mentions(list.text);
  });
}
