import { now } from '../../../shared/clock.js';
import { Field, type Slots } from '../../../shared/slots.js';
import type { TracedExecution } from '../run.js';

/** What a call's slot says of its time on a worker. One that has not ended counts up to now. */
export function executionOf(slots: Slots, call: number): TracedExecution | undefined {
  const start = slots.started(call);
  if (start === 0) return undefined;
  return { worker: slots.get(call, Field.Worker), start, end: Math.max(start, slots.ended(call) || now()) };
}
