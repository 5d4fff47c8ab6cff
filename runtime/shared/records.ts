// Records of files hold pieces that lie in the arena. Those travel as their address, and are not copied.
import { DefaultDeserializer, DefaultSerializer } from 'node:v8';
import type { Arena } from './arena.js';

/** Bytes at the start of a private buffer, and the address of their copy in the arena. */
export interface Moved {
  readonly from: ArrayBufferLike;
  readonly to: number;
}

interface HostObjects {
  _writeHostObject(view: ArrayBufferView): void;
  _readHostObject(): ArrayBufferView;
}

export function encodeRecord(data: unknown, arena: Arena, moved?: Moved): Uint8Array {
  const serializer = new DefaultSerializer() as DefaultSerializer & HostObjects;
  const write = serializer._writeHostObject.bind(serializer);
  serializer._writeHostObject = (view) => {
    const { buffer, byteOffset, byteLength } = view;
    if (buffer === arena.buffer) write(Int32Array.of(byteOffset, byteLength));
    else write(buffer === moved?.from ? Int32Array.of(moved.to + byteOffset, byteLength) : view);
  };
  serializer.writeHeader();
  serializer.writeValue(data);
  return serializer.releaseBuffer();
}

export function decodeRecord(bytes: Uint8Array, arena: Arena): unknown {
  const deserializer = new DefaultDeserializer(bytes) as DefaultDeserializer & HostObjects;
  const read = deserializer._readHostObject.bind(deserializer);
  deserializer._readHostObject = () => {
    const view = read();
    return view instanceof Int32Array ? arena.view(view[0], view[1]) : view;
  };
  deserializer.readHeader();
  return deserializer.readValue();
}
