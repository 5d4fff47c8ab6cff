// Shares the tags of a task out among its pieces.
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { isPackage } from '../analysis/symbols.js';
import type { TaskAnnotation, TaskFunction } from '../annotations/types.js';
import { changesInput } from '../diagnostics/catalogue.js';
import { contains, isReference, placeOf, walk } from '../syntax.js';
import type { Diagnostic } from '../types.js';
import type { ts } from '../typescript.js';
import { soleUserOf } from './locals.js';
import type { CutTask } from './tasks.js';
import type { Piece } from './types.js';

type ReadTags = (arrow: TaskFunction, report: (diagnostic: Diagnostic) => undefined) => TaskAnnotation;

/** `arrows` are what the pieces have become. A tag is wrong only if it means nothing for any of them. */
export function tagsOfPieces(
  { task, pieces, bodies }: CutTask,
  arrows: readonly TaskFunction[],
  read: ReadTags,
  analysis: Analysis,
  report: (diagnostic: Diagnostic) => void,
): TaskAnnotation[] {
  const readings = arrows.map((arrow) => {
    const problems: Diagnostic[] = [];
    return { annotation: read(arrow, (problem) => void problems.push(problem)), problems };
  });
  const isInBody = ({ nodes }: Piece): boolean => contains(bodies[0], nodes[0]);
  const [fewest] = readings.map(({ problems }) => problems).sort((a, b) => a.length - b.length);
  // Those of a function have been read already.
  if (!('memory' in task) && pieces.some(isInBody)) fewest.forEach(report);
  if (!('memory' in task)) changedInputs(readings[0].annotation, bodies[0], analysis).forEach(report);
  return readings.map(({ annotation, problems }, index) => {
    const piece = pieces[index];
    // Declared files say that there are no others, so a piece has all of them or none.
    const hasFiles =
      problems.length === 0 &&
      isInBody(piece) &&
      seesSameNames(piece, task, analysis) &&
      (pieces.length === 1 || mayUseFiles(piece, analysis));
    return {
      ...annotation,
      memory: annotation.memory.filter(({ direction, name }) =>
        direction === 'local'
          ? soleUserOf(name, { pieces, bodies }, analysis) === piece
          : direction !== 'out' || pieces.length === 1,
      ),
      files: hasFiles ? annotation.files : [],
      cost: hasFiles || annotation.files.length === 0 ? annotation.cost : undefined,
    };
  });
}

/** The updates of a statement are bound by its tags too. `annotation` is of the new text, and `body` of the old. */
function changedInputs(
  { name, memory }: TaskAnnotation,
  body: ts.Node,
  { effects, symbols }: Analysis,
): Diagnostic[] {
  return memory.flatMap((tag) => {
    const isNamed = (root: Root): boolean =>
      root === THIS ? tag.name === THIS : root.name === tag.name && symbols.isVisibleAt(root, body.parent);
    const write = effects.of(body).writes.find(({ root, certain }) => certain && isNamed(root));
    return write && tag.direction === 'in' ? changesInput(placeOf(write.node), name, tag.name) : [];
  });
}

/** The body of a function may hide a name that its tags use. */
function seesSameNames({ nodes }: Piece, task: CutTask['task'], { symbols }: Analysis): boolean {
  const named = 'files' in task ? task.files.flatMap((tag) => tag.symbols) : [];
  return named.every(
    (symbol) => symbols.checker.resolveName(symbol.name, nodes[0], symbol.flags, true) === symbol,
  );
}

export function namesPackage(nodes: readonly ts.Node[], { effects, symbols }: Analysis): boolean {
  let found = false;
  for (const root of [...nodes, ...nodes.flatMap((node) => [...effects.of(node).calls])]) {
    walk(root, (node) => {
      const foreign = isReference(node) ? symbols.foreign(node) : undefined;
      found ||= foreign !== undefined && isPackage(foreign);
    });
  }
  return found;
}

export function mayUseFiles({ nodes }: { nodes: readonly ts.Node[] }, analysis: Analysis): boolean {
  const all = nodes.map((node: ts.Node) => analysis.effects.of(node));
  return (
    namesPackage(nodes, analysis) ||
    all.some(({ readsFiles, writesFiles, reachesOut }) => readsFiles || writesFiles || reachesOut)
  );
}
