import type { Declared } from '../files/view.js';
import { encodeInput } from '../memory/codec/index.js';
import { bytesOf, copyBytes, encodePlans, type SpanPlan } from '../memory/span-plan.js';
import { ArenaFull } from '../threads/arena.js';
import type { Board } from '../threads/board.js';
import { Field, LAUNCH, Payload } from '../threads/slots.js';
import type { ProgramState } from './site.js';

/** Stands for a variable that is not initialised yet: a function cannot travel, so the scout will not know it. */
function uninitialised(): void {}

export function readVariables(program: ProgramState, ids: readonly number[]): unknown[] {
  return ids.map((id) => {
    try {
      return program.read(id);
    } catch {
      return uninitialised;
    }
  });
}

/**
 * Puts a copy of the main program's state where the scout will look for it. With `declared`, the state is
 * the inputs of a single call, and `point` is its task. Gives false if there is no room.
 */
export function handOver(
  { slots, arena }: Board,
  program: ProgramState,
  point: number,
  state: readonly unknown[],
  declared?: readonly Declared[],
): boolean {
  const options = { lenient: true, wholeBuffers: true };
  const { bytes, spans } = encodeInput([...state, program.contextText()], program, options);
  const plans: SpanPlan[] = [];
  try {
    slots.put(LAUNCH, Payload.Input, bytes);
    for (const span of spans) {
      const pieces = span.length > 0 ? [{ at: arena.allocate(span.length), length: span.length }] : [];
      for (const { at } of pieces) copyBytes(bytesOf(span), arena.buffer, at);
      plans.push({ pieces, target: 0 });
    }
    slots.put(LAUNCH, Payload.Spans, encodePlans(plans));
    slots.putData(LAUNCH, Payload.Files, declared);
  } catch (error) {
    if (!(error instanceof ArenaFull)) throw error;
    for (const { at, length } of plans.flatMap(({ pieces }) => pieces)) arena.free(at, length);
    slots.clear(LAUNCH);
    return false;
  }
  slots.set(LAUNCH, Field.Task, point);
  return true;
}
