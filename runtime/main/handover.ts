import { valuesOf } from '../shared/hints.js';
import { encodeInParts } from '../values/codec/index.js';
import { bytesOf, copyBytes, encodePlans, type SpanPlan } from '../shared/span-plan.js';
import { ArenaFull } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { Field, HANDOVER, Payload } from '../shared/slots.js';
import { pathsOf } from '../paths.js';
import type { ProgramState, ActualCall } from './program.js';
import type { TablePublisher } from './table-publisher.js';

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
 * the inputs of that one call, and `point` is its task. Gives false if there was no room. Throws `TooHeavy`.
 */
export function handOver(
  { slots, arena, setup }: Board,
  program: ProgramState,
  publisher: TablePublisher,
  point: number,
  state: readonly unknown[],
  lone?: ActualCall,
): boolean {
  const options = { lenient: true, wholeBuffers: true, substitute: publisher.consider };
  const plans: SpanPlan[] = [];
  program.packages.expectInstances(lone?.task ?? setup.manifest.instanceRoots);
  program.packages.expectPlugIns(setup.manifest.tasks);
  try {
    const { bytes, spans, tables } = encodeInParts([...state, program.contextText()], program, options);
    slots.put(HANDOVER, Payload.Input, bytes);
    slots.putData(HANDOVER, Payload.Blocks, tables && publisher.describe(tables));
    for (const span of spans) {
      const pieces = span.length > 0 ? [{ at: arena.allocate(span.length), length: span.length }] : [];
      for (const { at } of pieces) copyBytes(bytesOf(span), arena.buffer, at);
      plans.push({ pieces, target: 0 });
    }
    slots.put(HANDOVER, Payload.Spans, encodePlans(plans));
    slots.putData(HANDOVER, Payload.Conditions, program.stores.startEpoch());
    slots.putData(HANDOVER, Payload.Files, lone && pathsOf(lone));
    const parts = setup.hasDispatcher && lone?.surroundings?.requires?.();
    slots.putData(HANDOVER, Payload.Hints, parts && { values: valuesOf(parts) });
  } catch (error) {
    publisher.withdraw();
    if (!(error instanceof ArenaFull)) throw error;
    for (const { at, length } of plans.flatMap(({ pieces }) => pieces)) arena.free(at, length);
    slots.clear(HANDOVER);
    return false;
  }
  slots.set(HANDOVER, Field.Task, point);
  return true;
}
