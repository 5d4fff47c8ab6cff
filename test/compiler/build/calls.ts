import { readEvents } from '../../../scripts/harness/events.js';
import type { Outcome, Workspace } from '../workspace.js';

/** Runs Node with even the smallest calls sent to two workers, and counts those that ran there. */
export async function runCounting(
  space: Workspace,
  args: readonly string[],
): Promise<Outcome & { onWorkers: number }> {
  space.write({ 'events.jsonl': '' });
  const events = space.path('events.jsonl');
  Object.assign(space.env, {
    SUPERSCALAR_EVENTS: events,
    SUPERSCALAR_INLINE: 'never',
    SUPERSCALAR_WORKERS: '2',
  });
  const outcome = await space.node(args);
  return { ...outcome, onWorkers: readEvents(events).filter(({ where }) => where === 'worker').length };
}
