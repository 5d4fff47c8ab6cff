import { forEachChild, type Decoded } from '../values/codec/index.js';

/** A typed array that fills a span of a call's input, to which the task has no other way than one variable. */
export interface LoneView {
  readonly span: number;
  readonly byteLength: number;
  readonly elementBytes: number;
}

/** By the number of the input. */
export type LoneViews = ReadonlyMap<number, LoneView>;

/** What the compiler knows of a variable's uses holds for the bytes of just these. The input must be watched. */
export function findLoneViews({ roots, objects, spans, watched }: Decoded): LoneViews {
  const held = new Set<object>();
  for (const state of watched) if (state) forEachChild(state, (child) => held.add(child));
  const lone = new Map<number, LoneView>();
  for (const [input, view] of roots.entries()) {
    if (!ArrayBuffer.isView(view) || held.has(view) || roots.indexOf(view) !== roots.lastIndexOf(view))
      continue;
    const { buffer, byteOffset, byteLength } = view;
    const span = spans.findIndex(
      (found) => found.buffer === buffer && found.start === byteOffset && found.length === byteLength,
    );
    const isAlias = (object: object): boolean =>
      ArrayBuffer.isView(object)
        ? object !== view &&
          object.buffer === buffer &&
          object.byteOffset >= byteOffset &&
          object.byteOffset < byteOffset + byteLength
        : object === buffer;
    if (span < 0 || objects.some(isAlias)) continue;
    lone.set(input, { span, byteLength, elementBytes: (view as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1 });
  }
  return lone;
}
