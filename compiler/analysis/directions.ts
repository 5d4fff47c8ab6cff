import type { MemoryTag, TaskAnnotation } from '../annotations/types.js';
import type { Fn } from '../syntax.js';
import { THIS, type Root } from './aliases.js';
import type { Analysis } from './analysis.js';

/** The task's own memory tags, then those that the tasks which it calls give to outer variables. */
export function directionsOf(
  task: TaskAnnotation,
  { annotations, effects, symbols }: Analysis,
): Map<Root, MemoryTag> {
  const { calls } = effects.summaryOf(task.node as Fn);
  const inherited = annotations.tasks
    .filter((other) => other !== task && calls.has(other.node as Fn))
    .flatMap((other) => other.memory.filter(({ symbol, direction }) => symbol && direction !== 'in'))
    .map((tag): MemoryTag => (tag.direction === 'out' ? { ...tag, direction: 'inout' } : tag));
  return new Map(
    [...inherited, ...task.memory].flatMap((tag): [Root, MemoryTag][] => {
      const root = tag.symbol ? symbols.resolve(tag.symbol) : THIS;
      return root ? [[root, tag]] : [];
    }),
  );
}
