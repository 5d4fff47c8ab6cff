// Questions about the objects that values reach.
import { createHash } from 'node:crypto';
import { CannotTravel, captureState, encodeInput } from '../../values/codec/index.js';
import { sameState, type Region } from '../../values/codec/state.js';
import type { Realm } from '../../values/realm.js';

/** The same for values that no program can tell apart. What cannot travel, such as a function, does not count. */
export function digest(values: readonly unknown[], realm: Realm): string {
  const { bytes, spans } = encodeInput(values, realm, { lenient: true });
  const hash = createHash('sha1').update(bytes);
  for (const span of spans) hash.update(bytesIn(span));
  return hash.digest('base64');
}

export function reachedFrom(values: readonly unknown[], realm: Realm): readonly object[] {
  return encodeInput(values, realm, { lenient: true }).objects;
}

/** The objects that `value` reaches and `others` do not, not even through an overlapping typed array. */
export function reachedOnlyFrom(value: unknown, others: readonly unknown[], realm: Realm): object[] {
  const own = reachedFrom([value], realm);
  if (own.length === 0) return [];
  const { objects, spans } = encodeInput(others, realm, { lenient: true });
  const shared = new Set(objects);
  const spansByBuffer = new Map<ArrayBufferLike, Region[]>();
  for (const span of spans) {
    if (!spansByBuffer.get(span.buffer)?.push(span)) spansByBuffer.set(span.buffer, [span]);
  }
  const overlaps = ({ buffer, start, length }: Region): boolean =>
    (spansByBuffer.get(buffer) ?? []).some(
      (span) => span.start < start + length && start < span.start + span.length,
    );
  return own.filter((object) => {
    const region = regionOf(object);
    return !shared.has(object) && !(region && overlaps(region));
  });
}

/** Gives a test of whether any of the objects has changed since now. */
export function watchForChange(all: readonly object[], realm: Realm): () => boolean {
  // A memo table needs no tag.
  const objects = all.filter((object) => !realm.functions?.memos.memoOf(object));
  const states = objects.map((object) => captureState(object, realm));
  const contents = states.map(({ region }) => region && bytesIn(region).slice());
  const hasChanged = (object: object, index: number): boolean => {
    const state = captureState(object, realm);
    if (!sameState(states[index], state)) return true;
    return state.region !== undefined && Buffer.compare(bytesIn(state.region), contents[index]!) !== 0;
  };
  return () => {
    try {
      return objects.some(hasChanged);
    } catch (error) {
      // It could travel before the run.
      if (error instanceof CannotTravel) return true;
      throw error;
    }
  };
}

export function regionOf(object: object): Region | undefined {
  if (object instanceof ArrayBuffer) return { buffer: object, start: 0, length: object.byteLength };
  if (!ArrayBuffer.isView(object)) return undefined;
  return { buffer: object.buffer, start: object.byteOffset, length: object.byteLength };
}

export function bytesIn({ buffer, start, length }: Region): Uint8Array {
  return new Uint8Array(buffer, start, length);
}
