import { valuesOf } from '../shared/hints.js';
import { encodeInput, type Encoded } from '../values/codec/index.js';
import { listBytes, writeList } from '../values/codec/lists.js';
import { bytesOf, copyBytes, encodePlans, type SpanPlan } from '../shared/span-plan.js';
import { ArenaFull } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { Field, HANDOVER, Payload } from '../shared/slots.js';
import { pathsOf } from '../paths.js';
import type { ProgramState, ActualCall } from './program.js';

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
 * Puts a copy of the main program's state where the scout will look for it. With `lone`, the state is
 * the inputs of that one call, and `point` is its task. Gives what was sent, unless there was no room.
 */
export function handOver(
  { slots, arena, setup }: Board,
  program: ProgramState,
  point: number,
  state: readonly unknown[],
  lone?: ActualCall,
): Encoded | undefined {
  const options = { lenient: true, wholeBuffers: true, listsApart: true };
  const encoded = encodeInput([...state, program.contextText()], program, options);
  const { bytes, lists = [], spans } = encoded;
  const plans: SpanPlan[] = [];
  try {
    slots.put(HANDOVER, Payload.Input, bytes);
    for (const list of lists) {
      const length = listBytes(list.values.length, list.isInt32);
      const at = arena.allocate(length);
      plans.push({ pieces: [{ at, length }], target: 0 });
      writeList(list, arena.buffer, at);
    }
    for (const span of spans) {
      const pieces = span.length > 0 ? [{ at: arena.allocate(span.length), length: span.length }] : [];
      for (const { at } of pieces) copyBytes(bytesOf(span), arena.buffer, at);
      plans.push({ pieces, target: 0 });
    }
    slots.put(HANDOVER, Payload.Spans, encodePlans(plans));
    slots.putData(HANDOVER, Payload.Files, lone && pathsOf(lone));
    const parts = setup.hasDispatcher && lone?.surroundings?.requires?.();
    slots.putData(HANDOVER, Payload.Hints, parts && { values: valuesOf(parts) });
  } catch (error) {
    if (!(error instanceof ArenaFull)) throw error;
    for (const { at, length } of plans.flatMap(({ pieces }) => pieces)) arena.free(at, length);
    slots.clear(HANDOVER);
    return undefined;
  }
  slots.set(HANDOVER, Field.Task, point);
  return encoded;
}
