import type { Annotations } from '../annotations/types.js';
import type { ts } from '../typescript.js';

/** Whether it belongs to a task that outlining has cut, and has stayed in the program. */
export function isBetweenPieces(node: ts.Node, { cutBodies = [] }: Annotations): boolean {
  return cutBodies.some(
    ({ file, start, end }) => start <= node.pos && node.end <= end && file === node.getSourceFile(),
  );
}
