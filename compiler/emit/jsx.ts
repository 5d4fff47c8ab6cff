// The task module joins files whose pragmas may differ, so each element becomes its calls as it is copied.
import { ts } from 'ts-morph';
import type { Import } from '../analysis/symbols.js';
import { isReference, walk } from '../analysis/syntax.js';

export type Jsx = ts.JsxElement | ts.JsxSelfClosingElement | ts.JsxFragment;

/** How to write what the calls of an element mention. */
export interface JsxWriter {
  /** A component, or an expression between braces. */
  expression(node: ts.Node): string;
  /** The variable that holds the classic factory or fragment, such as `React`. */
  variable(name: string): string;
  /** An export of the automatic runtime. */
  imported(what: Import): string;
}

const HOLE = /^\$ss_hole(\d+)$/;

export function isJsx(node: ts.Node): node is Jsx {
  return ts.isJsxElement(node) || ts.isJsxSelfClosingElement(node) || ts.isJsxFragment(node);
}

export function isComponent(node: ts.Node): boolean {
  const isTag = ts.isJsxOpeningLikeElement(node.parent) && node.parent.tagName === node;
  return isTag && !ts.isJsxNamespacedName(node) && !(ts.isIdentifier(node) && /^[a-z]|-/.test(node.text));
}

/** The comments before the first statement, among which they stand. */
export function pragmasOf(file: ts.SourceFile): string {
  return file.text.slice(0, file.statements[0].getStart());
}

/** The calls that TypeScript makes of `element` in its own file, under `semantics`. */
export function lowerJsx(element: Jsx, semantics: ts.CompilerOptions, writer: JsxWriter): string {
  const file = element.getSourceFile();
  const { text, holes } = withHoles(element);
  const { outputText } = ts.transpileModule(`${pragmasOf(file)}export default ${text};`, {
    fileName: 'source.tsx',
    compilerOptions: { ...semantics, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext },
  });
  const output = ts.createSourceFile('output.js', outputText, ts.ScriptTarget.Latest, true);
  const declared = declarationsIn(output, file, writer);
  const calls = output.statements.find(ts.isExportAssignment)!.expression;

  let [lowered, copied] = ['', calls.getStart()];
  walk(calls, (node) => {
    if (!isReference(node)) return;
    const hole = HOLE.exec(node.text);
    const spread = ts.isShorthandPropertyAssignment(node.parent) ? '...' : '';
    const value = hole
      ? `${spread}(${writer.expression(holes[Number(hole[1])])})`
      : (declared.get(node.text) ?? writer.variable(node.text));
    lowered += outputText.slice(copied, node.getStart()) + value;
    copied = node.end;
  });
  return `(${lowered}${outputText.slice(copied, calls.end)})`;
}

/** The element's text, with a numbered name in place of each piece of ordinary code. */
function withHoles(element: Jsx): { text: string; holes: ts.Node[] } {
  const source = element.getSourceFile().text;
  const holes: ts.Node[] = [];
  let [text, copied] = ['', element.getStart()];
  const cut = (node: ts.Node, hole: number): false => {
    // A `key` is passed in another way after a spread, unless that is of a plain literal.
    const isLiteral =
      ts.isJsxSpreadAttribute(node.parent) &&
      ts.isObjectLiteralExpression(node) &&
      !node.properties.some(ts.isSpreadAssignment);
    text += source.slice(copied, node.getStart()) + (isLiteral ? `{ $ss_hole${hole} }` : `$ss_hole${hole}`);
    copied = node.end;
    return false;
  };
  walk(element, (node) => {
    const { parent } = node;
    if (node === element) return true;
    if (ts.isJsxClosingElement(parent)) {
      const opening = holes.indexOf(parent.parent.openingElement.tagName);
      return opening >= 0 && cut(node, opening);
    }
    const isCode =
      (ts.isJsxExpression(parent) || ts.isJsxSpreadAttribute(parent)) && parent.expression === node;
    return isCode || isComponent(node) ? cut(node, holes.push(node) - 1) : true;
  });
  return { text: text + source.slice(copied, element.end), holes };
}

/** The text for each name that TypeScript has declared for the calls. */
function declarationsIn(output: ts.SourceFile, file: ts.SourceFile, writer: JsxWriter): Map<string, string> {
  const declared = new Map<string, string>();
  walk(output, (node) => {
    if (ts.isVariableDeclaration(node)) declared.set(node.name.getText(), node.initializer!.getText());
    if (!ts.isImportSpecifier(node)) return;
    const { text: specifier } = node.parent.parent.parent.moduleSpecifier as ts.StringLiteral;
    declared.set(node.name.text, writer.imported({ file, specifier, name: node.propertyName!.text }));
  });
  return declared;
}
