// Each call has its inputs compared, so short rounds that share a large input gain only if one call makes many of them.
import type { Analysis } from '../analysis/analysis.js';
import { isPrimitive } from '../analysis/builtins.js';
import { countingOf, type Counting } from '../analysis/trusted/counting.js';
import type { Splice } from '../rewriting.js';
import { accessOn, contains, inner, walk } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Body } from './body.js';
import { mayUseFiles } from './tags.js';
import type { Cut } from './types.js';

/** `cut` is what the loop's body has been cut into. Gives the whole loop as one piece, if that is likely to do better. */
export function inStrides(loop: ts.Node, body: Body, cut: Cut, analysis: Analysis): Cut | undefined {
  if (cut.pieces.length !== 1 || cut.bodies.length > 1 || !body.canLogUpdates) return undefined;
  const counting = countingOf(loop, analysis.symbols);
  if (counting === undefined || !sharesObject(counting, cut.pieces[0].nodes, analysis)) return undefined;
  const piece = { kind: 'stride', nodes: [counting.loop], counting } as const;
  let hasBarrier = false;
  walk(loop, (node) => void (hasBarrier ||= analysis.annotations.barriers.has(node as ts.Statement)));
  const isKeptApart = hasBarrier || analysis.drivers.bears(loop) || mayUseFiles(piece, analysis);
  return isKeptApart ? undefined : { pieces: [piece], bodies: [loop] };
}

/** Whether each round's work is given the same object, and not only its own element of that. */
function sharesObject(
  { loop, counter }: Counting,
  work: readonly ts.Node[],
  { symbols, effects, constants }: Analysis,
): boolean {
  const isOwnElement = (use: ts.Node): boolean => {
    const access = accessOn(use);
    const key = access && ts.isElementAccessExpression(access) && inner(access.argumentExpression);
    return !!key && ts.isIdentifier(key) && key.text === counter.text;
  };
  return work.some((node) =>
    effects.of(node).reads.some(({ root }) => {
      if (typeof root === 'string') return true;
      if (contains(loop, symbols.declarationOf(root)!) || constants.isCode(root)) return false;
      const type = symbols.checker.getTypeOfSymbol(root);
      const uses = symbols.referencesTo(root).filter((use) => contains(node, use));
      const isOwn = uses.length > 0 && uses.every(isOwnElement);
      return !isOwn && !isPrimitive(type) && type.getCallSignatures().length === 0;
    }),
  );
}

/** Whether the program tests for the loop's end itself. If not, each call says whether the loop has ended in it. */
export function hasOuterTest({ isBounded, loop }: Counting): boolean {
  return isBounded && !/[\n\r\u2028\u2029]/.test(loop.condition!.getText());
}

/** The loop goes into an arrow, inside another loop that starts as it did. The first splice holds the arrow's start. */
export function splicesOfStride(counting: Counting, id: number): Splice[] {
  const { loop, counter, step, variables } = counting;
  const [list, test, name] = [loop.initializer!, loop.condition!, counter.text];
  const rounds = `$ss_rounds${id}`;
  const isTested = hasOuterTest(counting);
  const end = isTested ? (test as ts.BinaryExpression).right.getText() : name;
  const once = ts.isBinaryExpression(loop.incrementor!)
    ? `${name} ${step > 0 ? '+' : '-'}= ${Math.abs(step)}`
    : `${name}${step > 0 ? '++' : '--'}`;
  const next = `${rounds} > 1 ? (${name} += ${rounds} * ${step}) : ${once}`;
  const opening = [
    `, $ss_start${id} = ${name}, ${rounds} = 1; ${isTested ? test.getText() : ''}; ${next}) {`,
    `${rounds} = $ss.strides.roundsFrom(${id}, ${name}, $ss_start${id}, ${end}, ${step});`,
    `${isTested ? '' : 'if ('}(($ss_first, $ss_left) => {`,
    variables.privates.length > 0 ? `let ${variables.privates.join(', ')};` : '',
    `for (let ${name} = $ss_first`,
  ];
  const closing = [
    isTested ? `; })(${name}, ${rounds});` : `; return $ss_left >= 0; })(${name}, ${rounds})) break;`,
    variables.hoisted.length > 0 ? `var ${variables.hoisted.join(', ')};` : '',
    '}',
  ];
  const insert = (at: number, text: string): Splice => ({ start: at, end: at, text });
  return [
    insert(list.end, opening.join(' ')),
    insert(test.getStart(), '$ss_left-- > 0 && ('),
    insert(test.end, ')'),
    insert(loop.end, closing.join(' ')),
  ];
}
