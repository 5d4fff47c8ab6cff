// A canonical binary form for object graphs: graphs that no program can tell apart have the same bytes on
// every thread, and others never do. Encoding, decoding and applying run none of the program's code.

export { BlockGraph, sharesMemoryWithBlock } from './block-graph.js';
export { captureState } from './capture.js';
export { decodeInput, encodeInParts, encodeInput } from './input.js';
export type { Apart, Decoded, DecodeOptions, Encoded, EncodeOptions, Graph, SpanMemory } from './input.js';
export { applyOutcome, encodeOutcome, encodeOutcomeInParts, outcomeChangesInput } from './outcome.js';
export type { LaidOutSpan } from './spans.js';
export { CannotTravel, forEachChild } from './state.js';
export type { State } from './state.js';
