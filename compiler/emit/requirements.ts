// Hosts join while a call waits, so `@requires` is tested where the program's values are not. Its parts that do not
// depend on the host are worked out at the call, and travel with it.
import type { Requirement } from '../../runtime/manifest.js';
import { boundNames, freeNames, parseExpression } from '../annotations/expressions.js';
import { ts } from '../typescript.js';

function conjunctsOf(node: ts.Expression): ts.Expression[] {
  const isConjunction =
    ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken;
  return isConjunction ? [...conjunctsOf(node.left), ...conjunctsOf(node.right)] : [node];
}

function mentionsThis(node: ts.Node): boolean {
  return node.kind === ts.SyntaxKind.ThisKeyword || (ts.forEachChild(node, mentionsThis) ?? false);
}

/** Whether the node can be replaced by its value. A method cannot be parted from its object. */
function standsAlone(node: ts.Node): boolean {
  const { parent } = node;
  const isName = 'name' in parent && parent.name === node;
  const isMethod = ts.isCallExpression(parent) && parent.expression === node && !ts.isIdentifier(node);
  return ts.isExpression(node) && !ts.isSpreadElement(node) && !isName && !isMethod;
}

function toJavaScript(expression: string): string {
  return ts
    .transpile(`(${expression})`, { target: ts.ScriptTarget.ESNext })
    .replace(/^"use strict";|;\s*$/g, '')
    .trim();
}

/** `functions` are those that names in the tag stand for. Their source goes into the test. */
export function splitRequirement(
  text: string,
  functions: ReadonlyMap<string, ts.Node> = new Map(),
): { requirements: Requirement[]; parts: string[] } {
  const parts: string[] = [];

  function residueOf(node: ts.Node, given: readonly string[]): string {
    const names = freeNames(node).map(({ text }) => text);
    const isGlobal = ts.isIdentifier(node) && /^[A-Z]/.test(node.text) && node.text in globalThis;
    if (ts.isTypeNode(node) && !ts.isExpression(node)) return node.getText();
    if (isGlobal || (names.length === 0 && !mentionsThis(node))) return node.getText();
    if (standsAlone(node) && !names.some((name) => given.includes(name))) {
      const value = `$ss_values[${parts.push(node.getText()) - 1}]`;
      const fn = functions.get(node.getText());
      return fn ? `(${fn.getText().replace(/^export\s+(default\s+)?/, '')})` : value;
    }
    const own = ts.isFunctionLike(node) ? node.parameters.flatMap(({ name }) => boundNames(name)) : [];
    const inner = [...given, ...own.map(({ text }) => text)];
    const source = node.getSourceFile().text;
    let [residue, at] = ['', node.getStart()];
    ts.forEachChild(node, (child) => {
      residue += source.slice(at, child.getStart()) + residueOf(child, inner);
      at = child.end;
    });
    return residue + source.slice(at, node.end);
  }

  const requirements = conjunctsOf(parseExpression(text)!).map((conjunct) => ({
    text: conjunct.getText(),
    test: toJavaScript(residueOf(conjunct, ['host'])),
  }));
  return { requirements, parts };
}

/** Code for the list of the parts. Each is a function, since an earlier one may guard it. */
export function partsOf(text: string): string {
  return `[${splitRequirement(text)
    .parts.map((part) => `() => (${part})`)
    .join(', ')}]`;
}
