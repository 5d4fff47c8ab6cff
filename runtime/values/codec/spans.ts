import { types } from 'node:util';
import { bufferIsResizable, bufferLength, sharedIsGrowable, sharedLength } from './intrinsics.js';
import { hasOwnMemory } from './shared-memory.js';
import { CannotTravel, type Region } from './state.js';

/** Bytes that the caller of the codec moves, compares and writes back. */
export interface LaidOutSpan extends Region {
  /** The copy needs a buffer of its own, of exactly this length. */
  readonly whole: boolean;
}

/** A view or an `ArrayBuffer` that was met in a graph. */
export interface Window extends Region {
  readonly prototypeId: number;
  readonly alignment: number;
  /** It is the `ArrayBuffer` itself. */
  readonly bare: boolean;
}

export interface Layout {
  readonly spans: LaidOutSpan[];
  /** For each window, the index of its span. */
  readonly spanIndices: number[];
}

/** Shared memory in which the runtime keeps copies, as opposed to memory that the program shares. */
const runtimeBuffers = new WeakSet<ArrayBufferLike>();
let lastAdopted: ArrayBufferLike | undefined;

let admitsShared = false;

/** Whether the program's own shared memory can be copied, since no other thread has it. */
export function admitSharedViews(admits: boolean): void {
  admitsShared = admits;
}

function isAdmitted(buffer: SharedArrayBuffer): boolean {
  return runtimeBuffers.has(buffer) || (admitsShared && !sharedIsGrowable(buffer) && hasOwnMemory(buffer));
}

export function adoptBuffer(buffer: ArrayBufferLike): void {
  if (buffer !== lastAdopted && buffer instanceof SharedArrayBuffer)
    runtimeBuffers.add((lastAdopted = buffer));
}

export function byteLengthOf(buffer: ArrayBufferLike): number {
  return types.isSharedArrayBuffer(buffer) ? sharedLength(buffer) : bufferLength(buffer);
}

function isDetached(buffer: ArrayBufferLike): boolean {
  if (bufferLength(buffer) > 0) return false;
  try {
    return new Uint8Array(buffer).length > 0;
  } catch {
    return true;
  }
}

/** For a buffer that is known to hold bytes. */
export function isPlainBuffer(buffer: ArrayBufferLike): boolean {
  return types.isSharedArrayBuffer(buffer) ? isAdmitted(buffer) : !bufferIsResizable(buffer);
}

export function checkBuffer(buffer: ArrayBufferLike): void {
  if (runtimeBuffers.has(buffer)) return;
  if (types.isSharedArrayBuffer(buffer)) {
    if (isAdmitted(buffer)) return;
    throw new CannotTravel('a view of a SharedArrayBuffer');
  }
  if (bufferIsResizable(buffer)) throw new CannotTravel('a resizable ArrayBuffer');
  if (isDetached(buffer)) throw new CannotTravel('a detached ArrayBuffer');
}

interface Cluster {
  start: number;
  end: number;
  alignment: number;
  /** Set once it has been merged into another. */
  parent: Cluster | undefined;
  spanIndex: number;
  readonly whole: boolean;
}

function cluster(start: number, length: number, alignment: number, whole: boolean): Cluster {
  return { start, end: start + length, alignment, parent: undefined, spanIndex: -1, whole };
}

/** Aligning a cluster can make it reach the one before, so this merges backwards as far as needed. */
function mergeOverlapping(clusters: Cluster[]): void {
  const merged: Cluster[] = [];
  for (let last of clusters.filter(({ start, end }) => end > start).sort((a, b) => a.start - b.start)) {
    while (merged.length > 0 && last.start < merged.at(-1)!.end) {
      const earlier = merged.pop()!;
      const start = Math.min(earlier.start, last.start);
      earlier.alignment = Math.max(earlier.alignment, last.alignment);
      earlier.start = start - (start % earlier.alignment);
      earlier.end = Math.max(earlier.end, last.end);
      last.parent = earlier;
      last = earlier;
    }
    merged.push(last);
  }
}

/** Spans never overlap, and are numbered in the order of their first windows. */
export function layOut(
  windows: readonly Window[],
  keepsWhole: (buffer: ArrayBufferLike, windows: readonly Window[]) => boolean,
): Layout {
  const byBuffer = new Map<ArrayBufferLike, number[]>();
  windows.forEach(({ buffer }, i) => {
    const group = byBuffer.get(buffer);
    if (group) group.push(i);
    else byBuffer.set(buffer, [i]);
  });
  const clusters = windows.map(({ start, length, alignment }) => cluster(start, length, alignment, false));
  for (const [buffer, group] of byBuffer) {
    const members = group.map((i) => windows[i]);
    if (members.some(({ bare }) => bare) || keepsWhole(buffer, members)) {
      const whole = cluster(0, byteLengthOf(buffer), 1, true);
      for (const i of group) clusters[i] = whole;
    } else if (group.length > 1) {
      mergeOverlapping(group.map((i) => clusters[i]));
    }
  }
  const spans: LaidOutSpan[] = [];
  const spanIndices = clusters.map((root, i) => {
    while (root.parent) root = root.parent;
    const { start, end, whole } = root;
    if (root.spanIndex < 0) {
      root.spanIndex = spans.push({ buffer: windows[i].buffer, start, length: end - start, whole }) - 1;
    }
    return root.spanIndex;
  });
  return { spans, spanIndices };
}
