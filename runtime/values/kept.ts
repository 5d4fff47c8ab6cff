import type { TaskInfo } from '../manifest.js';
import type { Arena } from '../shared/arena.js';
import { Word, WorkerWord, type Board } from '../shared/board.js';
import { Field } from '../shared/slots.js';
import { CannotTravel, type Apart, type Bulk, type Decoded } from './codec/index.js';
import { isLibraryPristine } from './library.js';
import type { Realm } from './realm.js';
import { encodeBulk, isShipped, MOST_BULKS, readLabel, unload, type Label } from './shipment.js';
import type { Span, SpanPlan } from '../shared/span-plan.js';
import { findTargets, hasCursor, isTame } from './tame.js';

interface Copy {
  readonly bulk: Bulk;
  /** False once code that was not proved has had it, and may have kept a part. */
  isTame: boolean;
}

const copies = new Map<number, Copy>();
let isPristine: boolean | undefined;

/** Code that may patch this thread's library is about to run, such as a package that loads. */
export function doubtLibrary(): void {
  isPristine = undefined;
}

export function trustsLibrary(): boolean {
  return (isPristine ??= isLibraryPristine());
}

/** Whether what the compiler has proved of a task holds for a call with these objects. */
export function obeysProof(objects: readonly object[], realm: Realm): boolean {
  return trustsLibrary() && objects.every((object) => isTame(object, realm));
}

/**
 * Before a call with a bulk or a large buffer runs. Unless the task is sure to leave those alone, the bulk is checked
 * afterwards, and the main program is told to go on comparing the blocks that calls share. Gives true if it is sure
 * to change no typed array but those that have a target.
 */
export function foresee(
  board: Board,
  call: number,
  { targets }: TaskInfo,
  { objects, roots, spans }: Decoded,
  plans: readonly SpanPlan[],
  loan: Loan | undefined,
  realm: Realm,
): boolean {
  const read = spans.filter((_, index) => plans[index].target === 0);
  if (loan === undefined && read.length === 0) return true;
  const isProved = targets !== undefined && loan?.isTame !== false && obeysProof(objects, realm);
  const found = isProved ? findTargets(targets, roots, realm) : undefined;
  const changes = found && [...found];
  if (loan && (changes?.some((object) => loan.bulk.holds(object)) ?? true)) loan.distrust();
  const touches = (object: object, { buffer, start, length }: Span): boolean =>
    ArrayBuffer.isView(object)
      ? object.buffer === buffer && object.byteOffset >= start && object.byteOffset < start + length
      : object === buffer;
  const endangered = read.filter((span) => changes?.some((object) => touches(object, span)) ?? true);
  if (!endangered.some(({ buffer }) => buffer === board.arena.buffer)) return endangered.length === 0;
  board.setOf(board.slots.get(call, Field.Worker), WorkerWord.Suspect, call + 1);
  board.add(Word.Suspects, 1);
  return false;
}

/** A worker's copy of a bulk, while one call has it. Later calls get it only if it is sure to be as it came. */
export class Loan implements Apart {
  readonly bulk: Bulk;
  readonly label: Uint8Array;
  readonly #copy: Copy;
  readonly #label: Label;
  readonly #arena: Arena;
  readonly #realm: Realm;

  static for(input: Uint8Array, arena: Arena, realm: Realm): Loan | undefined {
    const label = readLabel(input);
    return label && new Loan(label, arena, realm);
  }

  private constructor(label: Label, arena: Arena, realm: Realm) {
    let copy = copies.get(label.number);
    copies.delete(label.number);
    if (copy === undefined) {
      if (copies.size >= MOST_BULKS) copies.delete(copies.keys().next().value!);
      const bulk = unload(label, arena, realm);
      copy = { bulk, isTame: bulk.objects.every((object) => isTame(object, realm) && !hasCursor(object)) };
    }
    this.bulk = copy.bulk;
    this.label = label.bytes;
    this.#copy = copy;
    this.#label = label;
    this.#arena = arena;
    this.#realm = realm;
  }

  /** Whether what the call foresees of its changes can be relied on. */
  get isTame(): boolean {
    return this.#copy.isTame;
  }

  distrust(): void {
    this.#copy.isTame = false;
  }

  /** After the call. Gives false if it has changed the bulk. */
  giveBack(): boolean {
    if (this.#copy.isTame && !trustsLibrary()) this.distrust();
    const isIntact = this.#copy.isTame || this.bulk.objects.length === 0 || this.#isAsItCame();
    if (isIntact) copies.set(this.#label.number, this.#copy);
    return isIntact;
  }

  #isAsItCame(): boolean {
    try {
      const encoded = encodeBulk(this.bulk.roots, this.#realm);
      return isShipped(encoded, this.#arena, this.#label) && this.bulk.hasObjects(encoded);
    } catch (error) {
      if (error instanceof CannotTravel) return false;
      throw error;
    }
  }
}
