import { ts } from '../typescript.js';
import type { Excerpt } from './comments.js';

/** Which operators carry an expression on over a space. After any other space comes description. */
export const OPERATORS = {
  path: /^(\+|\?\?|\|\||&&|[=!]==?|\?(?=.*:))/,
  // A dash before two plain words starts a description.
  number: /^(?!-\s+\p{L}+ +\p{L})[-+*/%<>=!&|^?:]+/u,
  condition: /^(?!-\s+\p{L}+ +\p{L})([-+*/%<>=!&|^?:]+|(in|instanceof)\b)/u,
};

/** The longest start of the text that looks like one expression. It stops at a comma. */
export function leadingExpression(text: string, operators: RegExp): string {
  let end = endOfOperand(text, 0);
  for (;;) {
    const gap = /^\s*/.exec(text.slice(end))![0].length;
    const rest = text.slice(end + gap);
    const soFar = text.slice(0, end);
    const operator = operators.exec(rest)?.[0] ?? (rest.startsWith(':') && soFar.includes('?') ? ':' : '');
    const unfinished = /([-+*/%<>=&|^?]|(?<![\w$.])(typeof|new))$/.test(soFar);
    if (!operator && !unfinished) break;
    const operand = end + gap + operator.length;
    const next = endOfOperand(text, operand + /^\s*/.exec(text.slice(operand))![0].length);
    if (next === end) break;
    end = next;
  }
  // A full stop or colon at the end belongs to the sentence.
  return text
    .slice(0, end)
    .trimEnd()
    .replace(/[.:;]$/, '');
}

/** Reads up to a space or a comma that is outside all brackets and quotes. */
function endOfOperand(text: string, start: number): number {
  const closers: string[] = [];
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    const closer = closers.at(-1);
    if (char === '\\') at++;
    else if (char === closer) closers.pop();
    else if (closer === '`' && text.startsWith('${', at)) closers.push(CLOSERS[text[++at]]);
    else if (closer !== undefined && '`\'"'.includes(closer)) continue;
    else if (char in CLOSERS) closers.push(CLOSERS[char]);
    else if (closer === undefined && /[\s,]/.test(char)) return at;
  }
  return text.length;
}

const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}', '`': '`', "'": "'", '"': '"' };

/** Undefined unless the text is exactly one expression without assignments. Positions are 1 too high. */
export function parseExpression(text: string): ts.Expression | undefined {
  const wrapped = `(${text})`;
  const { diagnostics = [] } = ts.transpileModule(wrapped, { reportDiagnostics: true });
  const { statements } = ts.createSourceFile('tag.ts', wrapped, ts.ScriptTarget.Latest, true);
  const [statement] = statements;
  if (diagnostics.length > 0 || statements.length !== 1 || !ts.isExpressionStatement(statement))
    return undefined;
  const outer = statement.expression;
  if (!ts.isParenthesizedExpression(outer) || outer.end !== wrapped.length || hasEffect(outer))
    return undefined;
  return outer.expression;
}

function hasEffect(node: ts.Node): boolean {
  const { FirstAssignment, LastAssignment, PlusPlusToken, MinusMinusToken } = ts.SyntaxKind;
  if (node.kind >= FirstAssignment && node.kind <= LastAssignment) return true;
  if (ts.isAwaitExpression(node) || ts.isYieldExpression(node) || ts.isDeleteExpression(node)) return true;
  const isUnary = ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node);
  if (isUnary && (node.operator === PlusPlusToken || node.operator === MinusMinusToken)) return true;
  return ts.forEachChild(node, hasEffect) ?? false;
}

/** Where a node of an expression from `parseExpression` stands in the user's file. */
export function excerptOf(node: ts.Node, expression: Excerpt): Excerpt {
  return { text: node.getText(), start: expression.start + node.getStart() - 1 };
}

export function boundNames(name: ts.BindingName): ts.Identifier[] {
  if (ts.isIdentifier(name)) return [name];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? boundNames(element.name) : []));
}

/** The variables that an expression uses and does not declare. */
export function freeNames(node: ts.Node): ts.Identifier[] {
  if (ts.isIdentifier(node)) return [node];
  if (ts.isPropertyAccessExpression(node)) return freeNames(node.expression);
  if (ts.isPropertyAssignment(node) && ts.isIdentifier(node.name)) return freeNames(node.initializer);
  if (ts.isTypeNode(node)) return [];
  if (ts.isArrowFunction(node) || ts.isFunctionExpression(node)) {
    const own = new Set(node.parameters.flatMap(({ name }) => boundNames(name)).map(({ text }) => text));
    return freeNames(node.body).filter(({ text }) => !own.has(text));
  }
  const names: ts.Identifier[] = [];
  ts.forEachChild(node, (child) => void names.push(...freeNames(child)));
  return names;
}
