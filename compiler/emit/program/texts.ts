// `toString()` must not show the edits. So an edited function or class has a mark, by which the runtime finds its own text.
import { createHash } from 'node:crypto';
import { firstFrom } from '../../collections.js';
import { Rewriting, writtenPlace } from '../../rewriting.js';
import { isFn, placeOf, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Insertions } from './insertions.js';

type HasText = Fn | ts.ClassLikeDeclaration;

/** These are part of a declaration, and not of its text. */
const OUTSIDE_TEXT = new Set([
  ts.SyntaxKind.ExportKeyword,
  ts.SyntaxKind.DefaultKeyword,
  ts.SyntaxKind.StaticKeyword,
  ts.SyntaxKind.Decorator,
]);

/** The program never holds a function that outlining has made. */
function hasText(node: ts.Node): node is HasText {
  if (!isFn(node) && !ts.isClassLike(node)) return false;
  const [first] = Rewriting.of(node.getSourceFile())?.partsOf(node.getStart(), node.end) ?? [{ start: 0 }];
  return first.start !== undefined;
}

function sourceOf(node: HasText): string {
  const last = node.modifiers?.findLast(({ kind }) => OUTSIDE_TEXT.has(kind));
  const { file, start, end } = writtenPlace({ ...placeOf(node), start: last?.end ?? node.getStart() });
  return file.text.slice(start, end).trimStart();
}

/** The texts without their types. All go through the compiler at once, each in a function of its own. */
function withoutTypes(nodes: readonly HasText[], fileName: string, semantics: ts.CompilerOptions): string[] {
  const isMember = (node: ts.Node): boolean => ts.isMethodDeclaration(node) || ts.isAccessor(node);
  const holders = nodes.map((node, index) => {
    const text = sourceOf(node);
    const statement = isMember(node)
      ? `class $ss_holder { ${text} }`
      : ts.isClassDeclaration(node) && node.name
        ? text
        : `(${text});`;
    return `function $ss_text${index}() { ${statement} }`;
  });
  const code = ts.transpile(
    holders.join('\n'),
    { ...semantics, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve },
    fileName,
  );
  const made = ts
    .createSourceFile('texts.js', code, ts.ScriptTarget.Latest, true)
    .statements.filter(ts.isFunctionDeclaration);
  const bodies = new Map(made.map(({ name, body }) => [name?.text, body!]));
  return nodes.map((node, index) => {
    const find = (at: ts.Node): ts.Node | undefined =>
      (isFn(node) ? isFn(at) : ts.isClassLike(at)) ? at : ts.forEachChild(at, find);
    return find(bodies.get(`$ss_text${index}`)!)!.getText();
  });
}

/** Marks what has been edited and may be shown. It must come after all other edits. Gives the texts by their marks. */
export function markTexts(
  insertions: Insertions,
  mayShowText: (node: ts.Node) => boolean,
  semantics: ts.CompilerOptions,
): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const file of insertions.files) {
    const positions = insertions.positionsIn(file).sort((a, b) => a - b);
    const hasEditIn = (from: number, to: number): boolean => positions[firstFrom(positions, from)] <= to;
    const nodes: HasText[] = [];
    const visit = (node: ts.Node): void => {
      if (!hasEditIn(node.pos, node.end)) return;
      const isEdited = hasText(node) && hasEditIn(node.getStart() + 1, node.end - 1);
      if (isEdited && mayShowText(node)) nodes.push(node);
      ts.forEachChild(node, visit);
    };
    visit(file);
    const isPlain = /\.[cm]?js$/.test(file.fileName) || nodes.length === 0;
    const name = file.fileName.endsWith('x') ? 'texts.tsx' : 'texts.ts';
    for (const [index, text] of (isPlain
      ? nodes.map(sourceOf)
      : withoutTypes(nodes, name, semantics)
    ).entries()) {
      const [node, key] = [nodes[index], createHash('sha256').update(text).digest('hex').slice(0, 10)];
      const mark = `$ss.text_${key}`;
      texts[key] = text;
      if (!isFn(node)) insertions.wrapRange(file, node.members.pos, node.end - 1, ` static { ${mark}; }`, '');
      else if (ts.isBlock(node.body)) insertions.startBlock(node.body, `${mark}; `);
      else insertions.wrap(node.body, `(${mark}, `, ')');
    }
  }
  return texts;
}
