import { joinParts, LONG_PART, partOfBytes, partOfNumbers, partOfText, type Part } from './parts.js';
import { CannotTravel } from './state.js';

const INITIAL_SIZE = 1 << 14;
/** A scratch buffer that grew beyond this is let go, so that one huge call does not hold memory for good. */
const KEPT_SIZE = 1 << 26;
const MAX_SIZE = 2 ** 31 - 1;
/** Up to this length a loop beats a call into Node. */
const SHORT_STRING = 32;
const SHORT_VIEW = 128;
const SHORT_DECODED_STRING = 12;
/** From this length on, a list of numbers is aligned and copied in one call. */
const ALIGNED_LIST = 16;

const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);

/** Numbers are little-endian. A string is ASCII if it can be, and otherwise UTF-16. */
export class ByteWriter {
  private memory: ArrayBufferLike;
  private bytes: Buffer;
  private view: DataView;
  private position = 0;
  private capacity: number;
  /** Making a view costs more than encoding a small call does. */
  private shortViews: Uint8Array[] = [];
  /** With `leaveLongParts`: each long value, and the position at which it belongs. */
  private longParts: { position: number; part: Part }[] | undefined = undefined;
  private leavesLongParts = false;

  constructor(memory: ArrayBufferLike = new ArrayBuffer(INITIAL_SIZE)) {
    this.memory = memory;
    this.bytes = Buffer.from(memory);
    this.view = new DataView(memory);
    this.capacity = memory.byteLength;
  }

  get length(): number {
    return this.position;
  }

  rewind(): void {
    this.position = 0;
    this.leavesLongParts = false;
    if (this.capacity > KEPT_SIZE) this.resize(INITIAL_SIZE);
  }

  written(): Uint8Array {
    const { position } = this;
    if (position > SHORT_VIEW) return new Uint8Array(this.memory, 0, position);
    return (this.shortViews[position] ??= new Uint8Array(this.memory, 0, position));
  }

  /** From now on long values are not copied, and `takeWritten` must be used. The bytes come out the same. */
  leaveLongParts(): void {
    this.leavesLongParts = true;
    this.longParts = undefined;
  }

  takeWritten(): Uint8Array | Part {
    const { longParts } = this;
    if (longParts === undefined) return this.written();
    this.longParts = undefined;
    let from = 0;
    const parts = longParts.flatMap(({ position, part }) => {
      const before = partOfBytes(this.bytes.subarray(from, position));
      from = position + (part.length % 8);
      return [before, part];
    });
    return joinParts([...parts, partOfBytes(this.bytes.subarray(from, this.position))]);
  }

  private leave(part: Part): void {
    (this.longParts ??= []).push({ position: this.position, part });
    // What follows must be aligned here as it will be in the whole.
    this.reserve(8);
    this.position += part.length % 8;
  }

  private isLong(size: number): boolean {
    return size >= LONG_PART && this.leavesLongParts;
  }

  private resize(size: number): void {
    const written = this.written();
    this.memory = new ArrayBuffer(size);
    this.capacity = size;
    this.shortViews = [];
    this.bytes = Buffer.from(this.memory);
    this.view = new DataView(this.memory);
    this.bytes.set(written);
  }

  private reserve(count: number): void {
    const needed = this.position + count;
    if (needed <= this.capacity) return;
    if (needed > MAX_SIZE) throw new CannotTravel('more than 2 GB of data');
    this.resize(Math.min(needed * 2, MAX_SIZE));
  }

  byte(value: number): void {
    if (this.position === this.capacity) this.reserve(1);
    this.bytes[this.position++] = value;
  }

  /** Any safe integer from zero up, seven bits a byte. */
  count(value: number): void {
    if (value < 128) return this.byte(value);
    this.reserve(8);
    while (value > 127) {
      this.bytes[this.position++] = (value & 127) | 128;
      value = Math.floor(value / 128);
    }
    this.bytes[this.position++] = value;
  }

  int32(value: number): void {
    this.reserve(4);
    this.view.setInt32(this.position, value, true);
    this.position += 4;
  }

  float64(value: number): void {
    this.reserve(8);
    // A NaN has many bit patterns, and the engine keeps whichever it was given.
    if (value === value) this.view.setFloat64(this.position, value, true);
    else this.view.setBigUint64(this.position, 0x7ff8000000000000n, true);
    this.position += 8;
  }

  align(size: number): void {
    while (this.position % size !== 0) this.byte(0);
  }

  int32s(values: readonly number[]): void {
    if (values.length < ALIGNED_LIST) return values.forEach((value) => this.int32(value));
    this.align(4);
    if (this.isLong(values.length * 4)) return this.leave(partOfNumbers(values, true));
    this.reserve(values.length * 4);
    new Int32Array(this.memory, this.position, values.length).set(values);
    this.position += values.length * 4;
  }

  float64s(values: readonly number[]): void {
    if (values.length < ALIGNED_LIST || values.includes(NaN)) {
      if (values.length >= ALIGNED_LIST) this.align(8);
      return values.forEach((value) => this.float64(value));
    }
    this.align(8);
    if (this.isLong(values.length * 8)) return this.leave(partOfNumbers(values, false));
    this.reserve(values.length * 8);
    new Float64Array(this.memory, this.position, values.length).set(values);
    this.position += values.length * 8;
  }

  raw(bytes: Uint8Array): void {
    if (this.isLong(bytes.length)) return this.leave(partOfBytes(bytes));
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.position);
    this.position += bytes.length;
  }

  private shortAscii(text: string): boolean {
    this.reserve(text.length + 1);
    const { bytes } = this;
    let at = this.position;
    bytes[at++] = text.length * 2;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 127) return false;
      bytes[at++] = code;
    }
    this.position = at;
    return true;
  }

  string(text: string): void {
    if (text.length <= SHORT_STRING && this.shortAscii(text)) return;
    const isAscii = Buffer.byteLength(text) === text.length;
    const size = isAscii ? text.length : text.length * 2;
    this.count(text.length * 2 + (isAscii ? 0 : 1));
    if (this.isLong(size)) return this.leave(partOfText(text, isAscii));
    this.reserve(size);
    this.position += this.bytes.write(text, this.position, size, isAscii ? 'latin1' : 'utf16le');
  }
}

let idleWriter: ByteWriter | undefined;

/** The thread's scratch buffer, or a new one while that is in use. */
export function borrowWriter(): ByteWriter {
  const writer = idleWriter ?? new ByteWriter();
  idleWriter = undefined;
  writer.rewind();
  return writer;
}

export function returnWriter(writer: ByteWriter): void {
  idleWriter = writer;
}

/** An array literal remembers what its earlier arrays came to hold; a slice of this starts afresh. */
const NO_NUMBERS: readonly number[] = [];
const ONE_INTEGER = [0];
const ONE_FRACTION = [0.5];

export function freshArray(): unknown[] {
  return NO_NUMBERS.slice();
}

/** Repeats the one element of `seed` up to this length. `new Array(length)` would have holes, and pushing copies many times. */
function packedArray(seed: number[], length: number): number[] {
  if (length === 1) return seed;
  const part = packedArray(seed, Math.max(1, length >> 6));
  const parts = Array.from({ length: Math.floor(length / part.length) }, () => part);
  return part.slice(0, length % part.length).concat(...parts);
}

function numberArray(length: number, isInt32: boolean): number[] {
  return packedArray(isInt32 ? ONE_INTEGER : ONE_FRACTION, length);
}

export class ByteReader {
  private readonly bytes: Uint8Array;
  position: number;
  private buffer: Buffer | undefined = undefined;
  private view: DataView | undefined = undefined;

  constructor(bytes: Uint8Array, position = 0) {
    this.bytes = bytes;
    this.position = position;
  }

  byte(): number {
    return this.bytes[this.position++];
  }

  count(): number {
    let byte = this.byte();
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.byte();
      value += (byte & 127) * scale;
    }
    return value;
  }

  int32(): number {
    const { bytes } = this;
    const at = this.position;
    this.position = at + 4;
    return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  }

  float64(): number {
    for (let i = 0; i < 8; i++) floatBytes[i] = this.bytes[this.position++];
    return float[0];
  }

  /** Steps over an aligned list, and gives where it starts. */
  private skipList(count: number, size: number): number {
    this.view ??= new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
    const start = Math.ceil(this.position / size) * size;
    this.position = start + count * size;
    return start;
  }

  int32s(count: number): unknown[] {
    if (count < ALIGNED_LIST) {
      const few = freshArray();
      for (let i = 0; i < count; i++) few.push(this.int32());
      return few;
    }
    const start = this.skipList(count, 4);
    const view = this.view!;
    const values = numberArray(count, true);
    for (let i = 0; i < count; i++) values[i] = view.getInt32(start + i * 4, true);
    return values;
  }

  float64s(count: number): unknown[] {
    if (count < ALIGNED_LIST) {
      const few = ONE_FRACTION.slice(1);
      for (let i = 0; i < count; i++) few.push(this.float64());
      return few;
    }
    const start = this.skipList(count, 8);
    const view = this.view!;
    const values = numberArray(count, false);
    for (let i = 0; i < count; i++) values[i] = view.getFloat64(start + i * 8, true);
    return values;
  }

  raw(length: number): Uint8Array {
    return this.bytes.subarray(this.position, (this.position += length));
  }

  string(): string {
    const header = this.count();
    const isAscii = header % 2 === 0;
    const size = isAscii ? header / 2 : header - 1;
    if (isAscii && size <= SHORT_DECODED_STRING) {
      let text = '';
      for (let i = 0; i < size; i++) text += String.fromCharCode(this.byte());
      return text;
    }
    this.buffer ??= Buffer.from(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
    return this.buffer.toString(isAscii ? 'latin1' : 'utf16le', this.position, (this.position += size));
  }
}
