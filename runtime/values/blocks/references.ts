// No address is among the bytes of an input. A call's plans say where its typed arrays lie, and after those, in reverse
// order, where the blocks lie that it reads whole. Other hosts and checkpoints take both kinds alike.
import type { Arena } from '../../shared/arena.js';
import { Payload, type Slots } from '../../shared/slots.js';
import { encodePlans, type ArenaPiece, type SpanPlan } from '../../shared/span-plan.js';

/** A block, as a thread sees it that does not hold it. */
export interface BlockReference extends ArenaPiece {
  readonly number: number;
}

/** The plan of a span, with the blocks of its pieces and then of its target. */
export interface BoundPlan extends SpanPlan {
  readonly span: { readonly length: number };
  readonly blocks: readonly { readonly number: number }[];
}

/** `Payload.Blocks` has this in place of a span's length. */
export const WHOLE_BLOCK = -1;

/** The blocks of spans are numbered only if `areNumbered`, or beside whole ones. */
export function putPlans(
  slots: Slots,
  call: number,
  spans: readonly BoundPlan[],
  blocks: readonly BlockReference[],
  areNumbered: boolean,
): void {
  const plans = blocks.length === 0 ? spans : [...spans, ...blocks.toReversed().map(planOf)];
  if (plans.length === 0) return;
  slots.put(call, Payload.Spans, encodePlans(plans));
  if (!areNumbered && blocks.length === 0) return;
  const numbers = plans.flatMap(({ span, blocks }) => [span.length, ...blocks.map(({ number }) => number)]);
  slots.put(call, Payload.Blocks, new Uint8Array(Float64Array.from(numbers).buffer));
}

function planOf(block: BlockReference): BoundPlan {
  return { pieces: [block], target: 0, span: { length: WHOLE_BLOCK }, blocks: [block] };
}

/** For decoding just the shape of an input: its views may lie on any bytes that are apart. */
export function blankMemory(arena: Arena): (index: number, length: number, whole: boolean) => Uint8Array {
  let end = 0;
  return (_, length, whole) => {
    const start = 8 * Math.ceil(end / 8 + 1);
    end = start + length;
    return whole ? Buffer.allocUnsafeSlow(length) : arena.view(start, length);
  };
}

/** The blocks that the call reads whole, in the order in which its input needs them. */
export function blocksOf(slots: Slots, call: number): BlockReference[] {
  if (!slots.has(call, Payload.Blocks)) return [];
  const { buffer, byteOffset, length } = slots.read(call, Payload.Blocks);
  const numbers = new Float64Array(buffer, byteOffset, length / 8);
  const plans = slots.plans(call);
  const blocks: BlockReference[] = [];
  for (let end = numbers.length; numbers[end - 2] === WHOLE_BLOCK; end -= 2)
    blocks.push({ ...plans[plans.length - 1 - blocks.length].pieces[0], number: numbers[end - 1] });
  return blocks;
}
