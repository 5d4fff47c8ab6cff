import { hash } from 'node:crypto';
import { INLINE_BYTES, sizeOf } from '../../../effects/files/store/content.js';
import { unusualSettings } from '../../../effects/io/node-settings.js';
import type { ProcessContext, TaskCode, TaskInfo } from '../../../manifest.js';
import type { Arena } from '../../../shared/arena.js';
import { readLabel } from '../../../values/blocks/graphs.js';
import { blankMemory, blocksOf, type BlockReference } from '../../../values/blocks/references.js';
import { BlockGraph, decodeInput, encodeInput, type Apart, type Graph } from '../../../values/codec/index.js';
import type { Realm } from '../../../values/realm.js';
import type { Board } from '../../../shared/board.js';
import { Payload, type Slots } from '../../../shared/slots.js';
import { DIGEST_BYTES, digestOfBytes, digestOfData } from '../digest.js';
import { Head } from '../store/segment.js';
import type { Packages } from './packages.js';

const SAMPLES = 64;
const MOST_DIGESTS = 256;
/** Node reads these itself, for dates and for `Intl`. */
const LOCALE = ['TZ', 'LANG', 'LC_ALL', 'LC_MESSAGES'];

/** The same for all calls of a task. Another engine may round or format otherwise. */
export function digestOfCode(code: TaskCode, taskModule: string, packages: Packages | undefined): string {
  return digestOfData([
    process.versions.node.split('.')[0],
    code.digest,
    code.packages.map((use) => packages!.digestOf(use)),
    code.modules.map((module) => new URL(module, taskModule).href),
  ]).toString('hex');
}

/** The input holds only the numbers of its classes, which an edit can give to others. */
function describeClasses(found: readonly (object | null)[], realm: Realm): unknown[] {
  const prototypes = new Set(found);
  const described: unknown[] = [];
  for (const prototype of prototypes) {
    if (prototype === null || realm.classOf(prototype) === undefined) continue;
    const base = Reflect.getPrototypeOf(prototype);
    const members = Reflect.ownKeys(prototype).map(String);
    described.push(
      [prototype.constructor.name, base?.constructor.name],
      members.filter((name) => !name.startsWith('$ss')),
    );
    prototypes.add(base);
  }
  return described;
}

/** By the number of the block. */
const blockDigests = new Map<number, Buffer>();

function digestOfBlock(arena: Arena, { number, at, length }: BlockReference): Buffer {
  if (blockDigests.size > MOST_DIGESTS) blockDigests.clear();
  if (!blockDigests.has(number)) blockDigests.set(number, digestOfBytes([arena.view(at, length)]));
  return blockDigests.get(number)!;
}

/** Stands for the objects that the input has in a block. */
function blankGraph(input: Uint8Array): Apart | undefined {
  const label = readLabel(input);
  const objects: object[] = [];
  objects.length = label?.size ?? 0;
  return label && { block: new BlockGraph([], { objects, spans: [] }), label: label.bytes };
}

/** The size of the typed arrays that a call reads. */
export function arrayBytesOf(slots: Slots, call: number): number {
  let bytes = 0;
  for (const { pieces } of slots.plans(call)) for (const { length } of pieces) bytes += length;
  for (const { length } of blocksOf(slots, call)) bytes -= length;
  return bytes;
}

/** What is known of a call before it runs: its code and its inputs. */
export class Identity {
  readonly context: ProcessContext | undefined;
  /** The blocks in which it leaves the typed arrays that it changes. */
  readonly targets: readonly Uint8Array[];
  /** The contents of its typed arrays, which stay as they are until it has retired. */
  readonly #contents: readonly (readonly Uint8Array[])[];
  /** All the rest. */
  readonly #base: Buffer;
  #digest: Buffer | undefined;

  constructor({ slots, arena }: Board, call: number, task: TaskInfo, code: string, realm: Realm) {
    const blocks = blocksOf(slots, call);
    const plans = slots.plans(call).slice(0, -blocks.length || undefined);
    const bytes = slots.read(call, Payload.Input);
    const { objects, spans } = decodeInput(bytes, realm, {
      memoryFor: blankMemory(arena),
      apart: blankGraph(bytes),
      nextTable: () => ({}),
    });
    // Any class may have instances in a block, which is not decoded for this.
    const prototypes = [
      ...objects.map((object) => Reflect.getPrototypeOf(object)),
      ...Array.from(blocks.length > 0 ? realm.allClasses!() : [], ({ prototype }) => prototype),
    ];
    // Of the environment and the arguments, only what the call turns out to read may count.
    const context = task.seesContext
      ? (JSON.parse(slots.readText(call, Payload.Context)) as ProcessContext)
      : undefined;
    this.context = context;
    this.#contents = plans.map(({ pieces }) => pieces.map(({ at, length }) => arena.view(at, length)));
    this.targets = plans.flatMap(({ target }, i) =>
      target === 0 ? [] : arena.view(target, spans[i].length),
    );
    const rest = JSON.stringify([
      code,
      bytes.length,
      describeClasses(prototypes, realm),
      plans.map(({ pieces, target }, i) => [
        spans[i].length,
        pieces.length > 0 || (target !== 0 && 'renamed'),
        target !== 0,
      ]),
      context && [
        context.cwd,
        LOCALE.map((name) => context.env[name]),
        ...(context.node ? unusualSettings(context.node) : []),
        context.setUp.settings.flatMap((id) => task.code!.settings[id] ?? []),
      ],
    ]);
    // Large bytes are hashed only once.
    const base = [Buffer.from(rest), bytes, ...blocks.map((block) => digestOfBlock(arena, block))];
    this.#base = bytes.length > INLINE_BYTES ? digestOfBytes(base) : Buffer.concat(base);
  }

  get hasArrays(): boolean {
    return this.#contents.length > 0;
  }

  /** The start of the key. It is cheap, and most calls without a record are found out by it. */
  sketch(): Buffer {
    const isLarge = sizeOf(this.#contents.flat()) > INLINE_BYTES;
    const digest = isLarge ? digestOfBytes([this.#base, ...this.#contents.map(sample)]) : this.#whole();
    return digest.subarray(0, Head.key);
  }

  key(): Buffer {
    return Buffer.concat([this.sketch(), this.#whole()]);
  }

  #whole(): Buffer {
    return (this.#digest ??= digestOfBytes([this.#base, ...this.#contents.flat()]));
  }
}

const scratch = Buffer.allocUnsafe(4 * INLINE_BYTES);
/** What the scratch starts with, which is mostly the same for the next member. */
let described: { code: string; length: number; end: number } | undefined;

/**
 * The key that an `Identity` gives the same call when it travels alone, as latin1 text, and the graph of its inputs.
 * A member has no context, changes no typed array, and is small, so this takes a fraction of the time.
 */
export function identifyMember(
  inputs: readonly unknown[],
  { partial, wholeBuffers }: TaskInfo,
  code: string,
  realm: Realm,
): { key: string; graph: Graph } | undefined {
  const graph = encodeInput(inputs, realm, { partial, wholeBuffers });
  const { bytes, objects, spans } = graph;
  if (bytes.length > INLINE_BYTES) return undefined;
  let end = described?.end ?? 0;
  if (objects.length > 0 || described?.code !== code || described.length !== bytes.length) {
    const classes = describeClasses(objects.map(Reflect.getPrototypeOf), realm);
    const rest = JSON.stringify([
      code,
      bytes.length,
      classes,
      spans.map(({ length }) => [length, true, false]),
      null,
    ]);
    if (3 * rest.length > 2 * INLINE_BYTES) return undefined;
    end = scratch.write(rest);
    described = objects.length > 0 ? undefined : { code, length: bytes.length, end };
  }
  scratch.set(bytes, end);
  end += bytes.length;
  for (const { buffer, start, length } of spans) {
    scratch.set(new Uint8Array(buffer, start, length), end);
    end += length;
  }
  const digest = hash('sha256', new Uint8Array(scratch.buffer, scratch.byteOffset, end), 'binary');
  return { key: digest.slice(0, Head.key) + digest.slice(0, DIGEST_BYTES), graph };
}

/** Bytes at even distances, however the array is cut into pieces. An odd step meets every byte of a number. */
function sample(pieces: readonly Uint8Array[]): Uint8Array {
  const step = Math.floor(pieces.reduce((sum, { length }) => sum + length, 0) / SAMPLES) | 1;
  const bytes: number[] = [];
  let at = 0;
  for (const piece of pieces) {
    for (; at < piece.length; at += step) bytes.push(piece[at]);
    at -= piece.length;
  }
  return Uint8Array.from(bytes);
}
