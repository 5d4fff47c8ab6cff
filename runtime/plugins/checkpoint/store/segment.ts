// A segment is a file of records that one thread of one run has appended. A record is a head of fixed size,
// a body, and the checksum of both.

import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

/** It changes with the layout here, and with that of anything in a body, the codec's included. */
export const FORMAT = 1;
export const SIGNATURE = Buffer.from(`superscalar calls ${FORMAT}\n`);

/** Where the fields of a head start. Those before `length` are its label, by which records are sorted. */
export const Head = {
  /** A digest of the key that needs only samples of the typed arrays. */
  sketch: 0,
  /** Of the code and the inputs. */
  key: 4,
  /** Of the list of what else the call looked at, and of what it saw there. */
  questions: 20,
  answers: 28,
  call: 44,
  length: 48,
  checksum: 56,
  /** The last run that used the record, and its complement. The only bytes that are ever rewritten. */
  use: 60,
  end: 68,
} as const;
export const CHECKSUM_BYTES = 4;

/** The use of a record that must not be replayed: its call has not retired, or its body is damaged. */
export const UNUSABLE = 0;

const NAME = /^calls-(\d{1,9})-(\d{1,9})$/;
const CHUNK_BYTES = 1 << 18;
const SCAN_BYTES = 1 << 14;
const FIRST_READ_BYTES = 256;

export interface SegmentId {
  readonly run: number;
  readonly thread: number;
}

export interface Address extends SegmentId {
  readonly offset: number;
}

export interface Listed extends Address {
  /** As latin1 text, which sorts as its bytes do. */
  readonly label: string;
  /** With the head and the checksum. */
  readonly size: number;
  readonly use: number;
}

export interface Listing extends SegmentId {
  readonly records: readonly Listed[];
  /** Where the last whole record ends. */
  readonly end: number;
  /** What follows it. */
  readonly rest: 'nothing' | 'torn' | 'damaged' | 'other format';
}

export class Damaged extends Error {}

export function segmentPath(folder: string, { run, thread }: SegmentId): string {
  return join(folder, `calls-${run}-${thread}`);
}

function encodeUse(run: number): Buffer {
  const bytes = Buffer.allocUnsafe(Head.end - Head.use);
  bytes.writeInt32LE(~run, bytes.writeInt32LE(run));
  return bytes;
}

export function writeUse(fd: number, offset: number, run: number): void {
  fs.writeSync(fd, encodeUse(run), 0, undefined, offset + Head.use);
}

/** Undefined if the head is damaged. */
function bodyLength(head: Buffer): number | undefined {
  const isWhole = crc32(head.subarray(0, Head.checksum)) === head.readUInt32LE(Head.checksum);
  const isUseWhole = head.readInt32LE(Head.use) === ~head.readInt32LE(Head.use + 4);
  return isWhole && isUseWhole ? head.readDoubleLE(Head.length) : undefined;
}

function listSegment(fd: number, id: SegmentId): Listing {
  const { size } = fs.fstatSync(fd);
  const buffer = Buffer.alloc(SCAN_BYTES);
  let [from, to] = [0, fs.readSync(fd, buffer, 0, SCAN_BYTES, 0)];
  const records: Listed[] = [];
  const start = buffer.subarray(0, Math.min(to, SIGNATURE.length));
  if (!start.equals(SIGNATURE)) {
    const isOther = /^superscalar calls \d/.test(start.toString('latin1'));
    const isTorn = start.equals(SIGNATURE.subarray(0, start.length));
    return { ...id, records, end: 0, rest: isTorn ? 'torn' : isOther ? 'other format' : 'damaged' };
  }
  for (let end = SIGNATURE.length; ;) {
    if (end + Head.end > size) return { ...id, records, end, rest: end === size ? 'nothing' : 'torn' };
    if (end + Head.end > to) [from, to] = [end, end + fs.readSync(fd, buffer, 0, SCAN_BYTES, end)];
    const head = buffer.subarray(end - from, end - from + Head.end);
    const length = bodyLength(head);
    if (length === undefined) return { ...id, records, end, rest: 'damaged' };
    const whole = Head.end + length + CHECKSUM_BYTES;
    if (end + whole > size) return { ...id, records, end, rest: 'torn' };
    const label = head.toString('latin1', 0, Head.length);
    records.push({ ...id, offset: end, label, size: whole, use: head.readInt32LE(Head.use) });
    end += whole;
  }
}

/** Reads the heads of all records in the folder, and changes nothing. */
export function listSegments(folder: string): Listing[] {
  return fs.readdirSync(folder).flatMap((name) => {
    const [, run, thread] = NAME.exec(name)?.map(Number) ?? [];
    if (run === undefined) return [];
    const fd = fs.openSync(join(folder, name), 'r');
    try {
      return listSegment(fd, { run, thread });
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** The parts of a label, and a body. */
export interface SmallRecord {
  /** As latin1 text. */
  readonly key: string;
  /** The digests of its questions and their answers. */
  readonly seen: Uint8Array;
  readonly call: number;
  readonly body: Uint8Array;
}

export class SegmentWriter {
  readonly #fd: number;
  readonly #buffer = Buffer.allocUnsafe(SCAN_BYTES);
  #buffered = 0;
  #end = SIGNATURE.length;

  constructor(folder: string, id: SegmentId) {
    this.#fd = fs.openSync(segmentPath(folder, id), 'ax', 0o600);
    fs.writeFileSync(this.#fd, SIGNATURE);
  }

  /** Gives the record's offset. If it throws, the segment is as it was. */
  append(label: Uint8Array, use: number, length: number, body: Iterable<Uint8Array>): number {
    const offset = this.#end;
    const head = Buffer.allocUnsafe(Head.end);
    head.set(label);
    head.writeDoubleLE(length, Head.length);
    let checksum = crc32(head.subarray(0, Head.checksum));
    head.writeUInt32LE(checksum, Head.checksum);
    head.set(encodeUse(use), Head.use);
    try {
      this.#put(head);
      for (const chunk of body) {
        if (chunk.length > 0) checksum = crc32(chunk, checksum);
        this.#put(chunk);
      }
      const tail = Buffer.allocUnsafe(CHECKSUM_BYTES);
      tail.writeUInt32LE(checksum);
      this.#put(tail);
      this.#flush();
    } catch (error) {
      this.#buffered = 0;
      fs.ftruncateSync(this.#fd, offset);
      throw error;
    }
    this.#end += Head.end + length + CHECKSUM_BYTES;
    return offset;
  }

  /** Many small records in one write. If it throws, the segment is as it was. */
  appendAll(records: readonly SmallRecord[], use: number, size: number): void {
    const bytes = Buffer.allocUnsafeSlow(size);
    const used = encodeUse(use);
    let at = 0;
    for (const { key, seen, call, body } of records) {
      bytes.write(key, at, 'latin1');
      bytes.set(seen, at + Head.questions);
      bytes.writeUInt32BE(call, at + Head.call);
      bytes.writeDoubleLE(body.length, at + Head.length);
      const checksum = crc32(new Uint8Array(bytes.buffer, at, Head.checksum));
      bytes.writeUInt32LE(checksum, at + Head.checksum);
      bytes.set(used, at + Head.use);
      bytes.set(body, at + Head.end);
      at = bytes.writeUInt32LE(crc32(body, checksum), at + Head.end + body.length);
    }
    try {
      fs.writeFileSync(this.#fd, bytes);
    } catch (error) {
      fs.ftruncateSync(this.#fd, this.#end);
      throw error;
    }
    this.#end += size;
  }

  /** A small record takes one write. */
  #put(chunk: Uint8Array): void {
    if (this.#buffered + chunk.length > this.#buffer.length) this.#flush();
    if (chunk.length > this.#buffer.length) return fs.writeFileSync(this.#fd, chunk);
    this.#buffer.set(chunk, this.#buffered);
    this.#buffered += chunk.length;
  }

  #flush(): void {
    fs.writeFileSync(this.#fd, this.#buffer.subarray(0, this.#buffered));
    this.#buffered = 0;
  }
}

let scratch: Buffer | undefined;

/** Reads one body from its start. What it gives can be trusted only after `finish`. Throws `Damaged`. */
export class BodyReader {
  readonly #fd: number;
  readonly #offset: number;
  /** The start of the record, which is all of a small one. */
  readonly #first: Buffer;
  readonly #end: number;
  #position: number;
  #checksum: number;

  constructor(fd: number, offset: number) {
    const first = Buffer.allocUnsafe(FIRST_READ_BYTES);
    const head = (this.#first = first.subarray(0, fs.readSync(fd, first, 0, first.length, offset)));
    const length = head.length < Head.end ? undefined : bodyLength(head);
    if (length === undefined) throw new Damaged();
    this.#fd = fd;
    this.#offset = offset;
    this.#position = offset + Head.end;
    this.#end = this.#position + length;
    this.#checksum = head.readUInt32LE(Head.checksum);
  }

  readInto(bytes: Uint8Array): void {
    const { length } = bytes;
    if (length === 0) return;
    this.#require(length);
    this.#fill(bytes);
    this.#position += length;
    this.#checksum = crc32(bytes, this.#checksum);
  }

  read(length: number): Buffer {
    this.#require(length);
    const bytes = Buffer.allocUnsafe(length);
    this.readInto(bytes);
    return bytes;
  }

  /** Each chunk is valid only until the next one is asked for. */
  *chunks(length: number): Generator<Uint8Array> {
    for (let left = length; left > 0; left -= CHUNK_BYTES) {
      const chunk = (scratch ??= Buffer.allocUnsafe(CHUNK_BYTES)).subarray(0, left);
      this.readInto(chunk);
      yield chunk;
    }
  }

  finish(): void {
    const tail = Buffer.allocUnsafe(CHECKSUM_BYTES);
    this.#fill(tail);
    if (this.#position !== this.#end || tail.readUInt32LE() !== this.#checksum) throw new Damaged();
  }

  #fill(bytes: Uint8Array): void {
    const [first, from, { length }] = [this.#first, this.#position - this.#offset, bytes];
    if (from + length <= first.length) for (let i = 0; i < length; i++) bytes[i] = first[from + i];
    else if (fs.readSync(this.#fd, bytes, 0, length, this.#position) !== length) throw new Damaged();
  }

  #require(length: number): void {
    if (this.#position + length > this.#end) throw new Damaged();
  }
}

const MOST_OPEN_SEGMENTS = 8;

/** Keeps a few segments open. A descriptor is good until the next one is asked for. */
export class OpenSegments {
  readonly #folder: string;
  readonly #open = new Map<string, number>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  of(id: SegmentId): number {
    const name = `${id.run}-${id.thread}`;
    const known = this.#open.get(name);
    if (known !== undefined) return known;
    if (this.#open.size === MOST_OPEN_SEGMENTS) {
      const [[oldest, fd]] = this.#open;
      this.#open.delete(oldest);
      fs.closeSync(fd);
    }
    const fd = fs.openSync(segmentPath(this.#folder, id), 'r+');
    this.#open.set(name, fd);
    return fd;
  }
}
