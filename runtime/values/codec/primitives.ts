import type { ByteReader, ByteWriter } from './bytes.js';
import { Tag } from './format.js';

/** Anything but an object or a symbol. */
export function writePrimitive(bytes: ByteWriter, value: unknown): void {
  if (typeof value === 'number') {
    writeNumber(bytes, value);
  } else if (typeof value === 'string') {
    bytes.byte(Tag.string);
    bytes.string(value);
  } else if (typeof value === 'boolean') {
    bytes.byte(value ? Tag.true : Tag.false);
  } else if (typeof value === 'bigint') {
    bytes.byte(Tag.bigint);
    bytes.byte(value < 0n ? 1 : 0);
    bytes.string((value < 0n ? -value : value).toString(16));
  } else {
    bytes.byte(value === null ? Tag.null : Tag.undefined);
  }
}

function writeNumber(bytes: ByteWriter, value: number): void {
  if ((value | 0) !== value || Object.is(value, -0)) {
    bytes.byte(Tag.float64);
    bytes.float64(value);
  } else if (value >= 0 && value < 256 - Tag.smallInteger) {
    bytes.byte(Tag.smallInteger + value);
  } else {
    bytes.byte(Tag.int32);
    bytes.int32(value);
  }
}

export function readPrimitive(bytes: ByteReader, tag: number): unknown {
  if (tag >= Tag.smallInteger) return tag - Tag.smallInteger;
  switch (tag) {
    case Tag.int32:
      return bytes.int32();
    case Tag.float64:
      return bytes.float64();
    case Tag.string:
      return bytes.string();
    case Tag.null:
      return null;
    case Tag.false:
    case Tag.true:
      return tag === Tag.true;
    case Tag.bigint:
      return (bytes.byte() ? -1n : 1n) * BigInt(`0x${bytes.string()}`);
    case Tag.registeredSymbol:
      return Symbol.for(bytes.string());
    case Tag.wellKnownSymbol:
      return Reflect.get(Symbol, bytes.string());
    default:
      return undefined;
  }
}
