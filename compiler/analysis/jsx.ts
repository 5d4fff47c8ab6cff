import { isReference, walk } from '../syntax.js';
import { ts } from '../typescript.js';
import type { ExternalImport } from './symbols.js';

export type Jsx = ts.JsxElement | ts.JsxSelfClosingElement | ts.JsxFragment;

export type JsxOperand =
  /** A component, or an expression between braces. */
  | { readonly kind: 'expression'; readonly node: ts.Node; readonly isSpread: boolean }
  /** The variable that holds the classic factory or fragment, such as `React`. */
  | { readonly kind: 'variable'; readonly name: string }
  /** An export of the automatic runtime. */
  | { readonly kind: 'import'; readonly imported: ExternalImport };

/** The calls that TypeScript makes of an element, cut as a template is at each thing that they mention. */
export interface LoweredJsx {
  readonly pieces: readonly string[];
  readonly operands: readonly JsxOperand[];
  readonly imports: readonly ExternalImport[];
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

/** What `element` means in its own file, under `semantics`. */
export function lowerJsx(element: Jsx, semantics: ts.CompilerOptions): LoweredJsx {
  const file = element.getSourceFile();
  const { text, holes } = withHoles(element);
  const { outputText } = ts.transpileModule(`${pragmasOf(file)}export default ${text};`, {
    fileName: 'source.tsx',
    compilerOptions: { ...semantics, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext },
  });
  const output = ts.createSourceFile('output.js', outputText, ts.ScriptTarget.Latest, true);
  const { constants, imports } = declarationsIn(output, file);
  const calls = output.statements.find(ts.isExportAssignment)!.expression;

  const pieces: string[] = [];
  const operands: JsxOperand[] = [];
  let [piece, copied] = ['', calls.getStart()];
  walk(calls, (node) => {
    if (!isReference(node)) return;
    piece += outputText.slice(copied, node.getStart()) + (constants.get(node.text) ?? '');
    copied = node.end;
    if (constants.has(node.text)) return;
    const [hole, imported] = [HOLE.exec(node.text), imports.get(node.text)];
    const isSpread = ts.isShorthandPropertyAssignment(node.parent);
    if (hole) operands.push({ kind: 'expression', node: holes[Number(hole[1])], isSpread });
    else operands.push(imported ? { kind: 'import', imported } : { kind: 'variable', name: node.text });
    pieces.push(piece);
    piece = '';
  });
  pieces.push(piece + outputText.slice(copied, calls.end));
  return { pieces, operands, imports: [...imports.values()] };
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

/** The names that TypeScript has declared for the calls. */
function declarationsIn(output: ts.SourceFile, file: ts.SourceFile) {
  const constants = new Map<string, string>();
  const imports = new Map<string, ExternalImport>();
  walk(output, (node) => {
    if (ts.isVariableDeclaration(node)) constants.set(node.name.getText(), node.initializer!.getText());
    if (!ts.isImportSpecifier(node)) return;
    const { text: specifier } = node.parent.parent.parent.moduleSpecifier as ts.StringLiteral;
    imports.set(node.name.text, { file, specifier, name: node.propertyName!.text });
  });
  return { constants, imports };
}
