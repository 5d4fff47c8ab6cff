import MagicString from 'magic-string';
import { addTo } from '../../collections.js';
import { Rewriting } from '../../rewriting.js';
import { type FunctionScope } from '../../syntax.js';
import { ts } from '../../typescript.js';

interface Insertion {
  readonly at: number;
  /** The end of the text that it takes the place of, which only outlining can have written. */
  readonly end?: number;
  readonly text: string;
  /** At one position, inner ranges close first, and outer ones open first. */
  readonly rank: readonly number[];
}

/** The statements round a body that was an expression come before all else, whenever they are added. */
const STATEMENTS = -(2 ** 30);

function isDirective(node: ts.Node): boolean {
  return ts.isExpressionStatement(node) && ts.isStringLiteral(node.expression);
}

/** Text to put round ranges of the user's files. None of their text is removed, and no line moves. */
export class Insertions {
  readonly #byFile = new Map<ts.SourceFile, Insertion[]>();
  readonly #madeBlocks = new Set<FunctionScope>();
  #count = 0;

  /** Of two calls for the same range, the earlier is the outer. */
  wrapRange(
    file: ts.SourceFile,
    start: number,
    end: number,
    before: string,
    after: string,
    order = this.#count++,
  ): void {
    addTo(this.#byFile, file, { at: start, text: before, rank: [1, -end, order] });
    addTo(this.#byFile, file, {
      at: end,
      text: after,
      rank: start === end ? [2, 0, -order] : [0, -start, -order],
    });
  }

  replace(file: ts.SourceFile, start: number, end: number, text: string): void {
    addTo(this.#byFile, file, { at: start, end, text, rank: [3, 0, this.#count++] });
  }

  wrap(node: ts.Node, before: string, after = ''): void {
    this.wrapRange(node.getSourceFile(), node.getStart(), node.end, before, after);
  }

  /** Puts statements round one, with braces unless it stands in a list. */
  wrapStatement(node: ts.Node, before: string, after = ''): void {
    const inList = 'statements' in node.parent;
    this.wrap(node, inList ? before : `{ ${before}`, inList ? after : `${after} }`);
  }

  /** Puts statements round those of a block or a module, after its directives. */
  wrapInside(block: ts.Block | ts.ModuleBlock | ts.SourceFile, before: string, after = ''): void {
    const first = block.statements.find((statement) => !isDirective(statement));
    const end = ts.isSourceFile(block) ? block.end : block.end - 1;
    const separator = block.statements.some(isDirective) ? '; ' : '';
    this.wrapRange(block.getSourceFile(), first?.getStart() ?? end, end, separator + before, after);
  }

  /** Puts a statement before all else in a block but its directives, whenever it is called. */
  startBlock(block: ts.Block, statement: string): void {
    const first = block.statements.find((each) => !isDirective(each));
    const separator = block.statements.some(isDirective) ? '; ' : '';
    this.wrapRange(
      block.getSourceFile(),
      first?.getStart() ?? block.end - 1,
      block.end,
      separator + statement,
      '',
    );
  }

  /** Puts statements round the body of a function. One that is an expression becomes a block, which returns it with all its edits. */
  wrapBody(scope: FunctionScope, before: string, after = ''): void {
    const body = ts.isSourceFile(scope) ? scope : scope.body;
    if (ts.isSourceFile(body) || ts.isBlock(body)) return this.wrapInside(body, before, after);
    const range = [body.getSourceFile(), body.getStart(), body.end] as const;
    if (!this.#madeBlocks.has(scope)) {
      this.wrapRange(...range, '{ ', ' }', STATEMENTS);
      this.wrapRange(...range, 'return (', ');', -1);
    }
    this.#madeBlocks.add(scope);
    this.wrapRange(...range, before, after, STATEMENTS + ++this.#count);
  }

  get files(): ts.SourceFile[] {
    return [...this.#byFile.keys()];
  }

  positionsIn(file: ts.SourceFile): number[] {
    return this.#byFile.get(file)!.map(({ at }) => at);
  }

  apply(file: ts.SourceFile, header: string): MagicString {
    const all = this.#byFile.get(file)!;
    const byRank = (a: Insertion, b: Insertion): number =>
      a.at - b.at || (a.rank.map((value, index) => value - b.rank[index]).find(Boolean) ?? 0);
    const first = file.statements.find((statement) => !isDirective(statement))!;
    const opening = {
      at: first.getStart(),
      text: (first === file.statements[0] ? '' : '; ') + header,
      rank: [-1],
    };
    const sorted: Insertion[] = [opening, ...all].sort(byRank);
    const rewriting = Rewriting.of(file);
    if (rewriting)
      return rewriting.edited(sorted.map(({ at, end = at, text }) => ({ start: at, end, text })));
    const edited = new MagicString(file.text);
    for (const { at, text } of sorted) edited.appendLeft(at, text);
    return edited;
  }
}
