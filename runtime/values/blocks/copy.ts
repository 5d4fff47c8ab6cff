import type { Arena } from '../../shared/arena.js';
import { bytesOf, copyBytes, type ArenaPiece } from '../../shared/span-plan.js';
import { BlockGraph, CannotTravel, decodeInput } from '../codec/index.js';
import type { Realm } from '../realm.js';
import { Baseline } from './baseline.js';
import { contentsOf, contentsOfSpans, encodeGraph, spansStart, type Label } from './graphs.js';

/** Fewer objects are as quickly encoded again, and their long lists then need no copy. */
const MANY_OBJECTS = 256;
/** With more bytes for each element, a list is mostly text, which a baseline compares by identity. */
const BYTES_PER_ELEMENT = 16;

function needsBaseline({ objects }: BlockGraph, length: number): boolean {
  if (objects.length >= MANY_OBJECTS) return true;
  const elements = objects.reduce((sum: number, each) => sum + (Array.isArray(each) ? each.length : 0), 0);
  return length > BYTES_PER_ELEMENT * elements;
}

/** One thread's own objects that were found equal to a block. It says whether they still are. */
export class Copy {
  readonly graph: BlockGraph;
  readonly #realm: Realm;
  readonly #length: number;
  readonly #baseline: Baseline | undefined;

  /** Makes new objects from the block. */
  static read(arena: Arena, { at }: ArenaPiece, { length }: Label, realm: Realm): Copy {
    let next = at + spansStart(length);
    const graph = decodeInput(arena.view(at, length), realm, {
      memoryFor: (_, size) => {
        const memory = new Uint8Array(size);
        copyBytes(bytesOf({ buffer: arena.buffer, start: next, length: size }), memory.buffer, 0);
        next += size;
        return memory;
      },
    });
    return new Copy(new BlockGraph(graph.roots, graph), length, realm);
  }

  /** Undefined unless what the roots reach is just what the block holds. Throws `CannotTravel`. */
  static match(roots: readonly unknown[], arena: Arena, block: ArenaPiece, realm: Realm): Copy | undefined {
    const encoded = encodeGraph(roots, realm);
    const contents = contentsOf(encoded);
    if (contents.length !== block.length || !contents.equals(arena.buffer, block.at)) return undefined;
    return new Copy(new BlockGraph(roots, encoded), encoded.bytes.length, realm);
  }

  private constructor(graph: BlockGraph, length: number, realm: Realm) {
    this.graph = graph;
    this.#realm = realm;
    this.#length = length;
    this.#baseline = needsBaseline(graph, length) ? new Baseline(graph.objects, realm) : undefined;
  }

  isUnchanged({ buffer }: Arena, block: ArenaPiece): boolean {
    const { graph } = this;
    if (graph.objects.length === 0) return true;
    if (this.#baseline?.holds())
      return contentsOfSpans(graph.spans).equals(buffer, block.at + spansStart(this.#length));
    try {
      const encoded = encodeGraph(graph.roots, this.#realm);
      const contents = contentsOf(encoded);
      return (
        contents.length === block.length && contents.equals(buffer, block.at) && graph.hasObjects(encoded)
      );
    } catch (error) {
      if (error instanceof CannotTravel) return false;
      throw error;
    }
  }
}
