import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { changesReceiver, VIEW_SHAPE } from '../analysis/builtins.js';
import { directionsOf } from '../analysis/directions.js';
import type { TaskAnnotation } from '../annotations/types.js';
import { changesInput, localNeedsInitialiser, readsOutput, reservedName } from '../diagnostics/catalogue.js';
import {
  accessOn,
  callOf,
  callTaking,
  changeOf,
  contains,
  findOwn,
  isAccess,
  keyOf,
  outer,
  placeOf,
  walk,
  type Fn,
} from '../syntax.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';

/** Refuses a task that certainly contradicts its tags. */
export function validateTask(task: TaskAnnotation, analysis: Analysis): Diagnostic[] {
  const { symbols, effects } = analysis;
  const tags = directionsOf(task, analysis);
  const diagnostics = new Map<Root, Diagnostic>();
  for (const { root, certain, node } of effects.summaryOf(task.node as Fn).writes) {
    if (!certain || diagnostics.has(root)) continue;
    const tag = tags.get(root);
    if (tag?.direction === 'in') diagnostics.set(root, changesInput(placeOf(node), task.name, tag.name));
  }
  for (const [root, tag] of tags) {
    if (root === THIS || !task.memory.includes(tag)) continue;
    const read = tag.direction === 'out' ? readOfOldContents(root, task, analysis) : undefined;
    if (read) diagnostics.set(root, readsOutput(placeOf(read), task.name, tag.name));
    if (tag.direction === 'local' && !symbols.importOf(root) && !canBeRemade(symbols.declarationOf(root)!)) {
      diagnostics.set(root, localNeedsInitialiser(tag.place, task.name, tag.name));
    }
  }
  return [...diagnostics.values()];
}

/** Generated code has names of its own, which the program must not hide. */
export function validateNames({ symbols }: Analysis): Diagnostic[] {
  const clashes: ts.Identifier[] = [];
  for (const file of symbols.files.filter(({ text }) => text.includes('$ss'))) {
    walk(file, (node) => {
      if (ts.isIdentifier(node) && /^\$ss(_|$)/.test(node.text)) clashes.push(node);
    });
  }
  return clashes.slice(0, 1).map((name) => reservedName(placeOf(name), name.text));
}

function canBeRemade(declaration: ts.Node): boolean {
  const isVariable =
    ts.isVariableDeclaration(declaration) && ts.isVariableStatement(declaration.parent.parent);
  if (!isVariable && !ts.isExportAssignment(declaration)) return false;
  return (
    findOwn(declaration, (node) => ts.isAwaitExpression(node) || ts.isYieldExpression(node)).length === 0
  );
}

/** A read in the task's own body that no write can have come before. */
function readOfOldContents(
  symbol: ts.Symbol,
  task: TaskAnnotation,
  { symbols }: Analysis,
): ts.Node | undefined {
  const uses = symbols.referencesTo(symbol).filter((use) => contains(task.node.body!, use));
  const kinds = uses.map((use) => {
    let place = use;
    while (accessOn(place) && !callOf(accessOn(place)!)) place = accessOn(place)!;
    const method = accessOn(place) && keyOf(accessOn(place)!);
    const isShape = isAccess(place) && VIEW_SHAPE.has(keyOf(place) ?? '');
    const change = changeOf(place);
    if (change) return { place, kind: change === 'assign' ? 'write' : 'read' };
    if (isShape)
      return { place, kind: keyOf(place as ts.PropertyAccessExpression) === 'buffer' ? 'write' : 'shape' };
    const isElement =
      place !== use &&
      !callTaking(place) &&
      symbols.checker.getTypeAtLocation(place).flags & (ts.TypeFlags.NumberLike | ts.TypeFlags.BigIntLike);
    const looks =
      method !== undefined &&
      place === use &&
      !changesReceiver(method) &&
      /^(reduce|join|indexOf|includes|slice|at|get|has)$/.test(method);
    // Whatever else is done with it may fill it.
    return { place, kind: looks || (isElement && ts.isElementAccessExpression(place)) ? 'read' : 'write' };
  });
  const writes = kinds.filter(({ kind }) => kind === 'write').map(({ place }) => place);
  const isOwnSource = (write: ts.Node, read: ts.Node): boolean =>
    contains(outer(write).parent, read) && write.getText() === read.getText();
  return kinds.find(
    ({ place, kind }) => kind === 'read' && writes.every((write) => isOwnSource(write, place)),
  )?.place;
}
