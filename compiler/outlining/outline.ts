// Rewrites the program so that each piece of work is a task of its own, and reads the tags for the new text.
import type { Analysis } from '../analysis/analysis.js';
import { leadingElements, type Element } from '../analysis/trusted/elements.js';
import { awaits } from '../analysis/trusted/moves.js';
import { readTask } from '../annotations/read.js';
import type { ReportProblem } from '../annotations/scope.js';
import type { Annotations, TaskAnnotation, TaskFunction } from '../annotations/types.js';
import { addTo } from '../collections.js';
import { nothingToMove } from '../diagnostics/catalogue.js';
import { Rewriting, type Splice } from '../rewriting.js';
import { contains } from '../syntax.js';
import type { Reparse } from '../types.js';
import { ts } from '../typescript.js';
import { findLateLoads, splicesOfLoad } from './loads.js';
import { splicesOf } from './splices.js';
import { hasOuterTest } from './strides.js';
import { tagsOfPieces } from './tags.js';
import { cutTasks, wordsIn } from './tasks.js';
import type { Piece } from './types.js';

export interface Outlining {
  readonly reparse: Reparse;
  /** If not, only statements are outlined. */
  readonly splitsFunctions: boolean;
}

export interface Outlined {
  readonly checker: ts.TypeChecker;
  readonly files: readonly ts.SourceFile[];
  readonly annotations: Annotations;
}

/** Gives nothing if the program stays as it is. */
export function outline(
  analysis: Analysis,
  { reparse, splitsFunctions }: Outlining,
  report: ReportProblem,
): Outlined | undefined {
  const all = cutTasks(analysis, splitsFunctions);
  for (const { task, pieces } of all) if (pieces.length === 0) report(nothingToMove(task.place));
  const cuts = all.filter(({ pieces }) => pieces.length > 0);
  const loads = findLateLoads(analysis);
  if (cuts.length + loads.length === 0) return undefined;

  const splices = new Map<ts.SourceFile, Splice[]>();
  const named = wordsIn(
    cuts.flatMap(({ task }) => task.tags),
    ['in', 'out', 'inout', 'local', 'cost', 'resources', 'requires'],
  );
  const openings = new Map<Piece, Splice>();
  const openEnded: ts.Statement[] = [];
  const fileOf = ({ nodes }: Piece): ts.SourceFile => nodes[0].getSourceFile();
  for (const piece of cuts.flatMap(({ pieces }) => pieces).sort((a, b) => a.nodes[0].pos - b.nodes[0].pos)) {
    const own = splicesOf(piece, openings.size, elementsFor(piece, named, analysis));
    openings.set(piece, own[0]);
    if (piece.kind === 'stride' && !hasOuterTest(piece.counting)) openEnded.push(piece.nodes[0]);
    for (const splice of own) addTo(splices, fileOf(piece), splice);
  }
  // At one position, these lie inside the pieces.
  for (const [id, call] of loads.entries()) {
    const [before, after, declaration] = splicesOfLoad(call, id);
    const file = call.getSourceFile();
    splices.set(file, [after, ...(splices.get(file) ?? []), before, declaration]);
  }
  const rewritings = new Map([...splices].map(([file, own]) => [file, new Rewriting(file, own)]));
  const program = reparse(new Map([...rewritings].map(([file, { text }]) => [file.fileName, text])));
  const newFile = ({ fileName }: ts.SourceFile): ts.SourceFile => program.getSourceFile(fileName)!;
  for (const [file, rewriting] of rewritings) rewriting.describes(newFile(file));
  const [checker, files] = [program.getTypeChecker(), analysis.symbols.files.map(newFile)];

  const forward = (file: ts.SourceFile, at: number): number => rewritings.get(file)?.forward(at) ?? at;
  /** The innermost node of the same kind that holds the first and the last character of `node`, or else the first. */
  const moved = <Node extends ts.Node>(node: Node): Node => {
    const file = node.getSourceFile();
    const path = pathTo(newFile(file), forward(file, node.getStart())).filter(
      ({ kind }) => kind === node.kind,
    );
    const last = forward(file, node.end - 1);
    return (path.findLast(({ end }) => end > last) ?? path.at(-1)) as Node;
  };

  const { tasks: written, speculated, barriers } = analysis.annotations;
  const tasks = written
    .filter((task) => !cuts.some((cut) => cut.task === task))
    .map(({ node, tags }) => readTask(moved(node), tags, files, checker, () => undefined));
  for (const cut of cuts) {
    const arrows = cut.pieces.map((piece) => {
      const opening = openings.get(piece)!;
      const at = rewritings.get(fileOf(piece))!.offsetOf(opening) + opening.text.indexOf('=>');
      return pathTo(newFile(fileOf(piece)), at).findLast(ts.isArrowFunction)!;
    });
    const read = (node: TaskFunction, onProblem: ReportProblem): TaskAnnotation =>
      readTask(node, cut.task.tags, files, checker, onProblem, cut.task.name);
    for (const [index, task] of tagsOfPieces(cut, arrows, read, analysis, report).entries()) {
      const piece = cut.pieces[index];
      const isOnly = cut.pieces.length === 1 && contains(cut.bodies[0], piece.nodes[0]);
      const { file, start, end } = isOnly
        ? cut.task.place
        : { file: fileOf(piece), start: piece.nodes[0].getStart(), end: piece.nodes[0].end };
      const from = forward(file, start);
      tasks.push({
        ...task,
        name: cut.pieces.length > 1 ? `${cut.task.name}.${index + 1}` : cut.task.name,
        place: { file: newFile(file), start: from, end: Math.max(from, forward(file, end - 1) + 1) },
        piece: piece.kind !== 'call' && piece.nodes.some(awaits) ? 'awaited' : 'called',
        stride: piece.kind === 'stride' ? [...openings.keys()].indexOf(piece) : undefined,
      });
    }
  }
  const rankOf = ({ node }: TaskAnnotation): number => files.indexOf(node.getSourceFile());
  const annotations: Annotations = {
    tasks: tasks.sort((a, b) => rankOf(a) - rankOf(b) || a.node.pos - b.node.pos),
    speculated: new Set([...speculated, ...openEnded].map(moved)),
    barriers: new Set([...barriers].map(moved)),
    cutBodies: cuts.flatMap(({ bodies }) =>
      bodies.map((body) => {
        const file = body.getSourceFile();
        return { file: newFile(file), start: forward(file, body.pos - 1) + 1, end: forward(file, body.end) };
      }),
    ),
  };
  return { checker, files, annotations };
}

/** Workers have a constant list anyway, and a tag means the whole of the list that it names. */
function elementsFor(
  { kind, nodes }: Piece,
  named: ReadonlySet<string>,
  { symbols, constants }: Analysis,
): Element[] {
  if (kind === 'call' || kind === 'stride' || nodes.some(awaits)) return [];
  return leadingElements(nodes, symbols).filter(
    ({ expression }) => !named.has(expression.text) && !constants.isCode(symbols.named(expression)!),
  );
}

/** The nodes that hold a position, from the file down. */
function pathTo(file: ts.SourceFile, at: number): ts.Node[] {
  const path: ts.Node[] = [];
  for (
    let node: ts.Node | undefined = file;
    node;
    node = ts.forEachChild(node, (child) => (child.pos <= at && at < child.end ? child : undefined))
  )
    path.push(node);
  return path;
}
