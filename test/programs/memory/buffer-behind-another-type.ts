// A task looks beyond a view, although no type says that it is one.
interface Window {
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
}

/** @task */
function around(window: Window): string {
  return `${window.byteOffset} ${window.buffer.byteLength} ${new Uint8Array(window.buffer)[0]}`;
}

function offsetOf(_buffer: ArrayBufferLike, offset: number, _length: number): number {
  return offset;
}

/** @task */
function place(part: Uint8Array): number {
  return offsetOf(part.buffer, part.byteOffset, part.length);
}

/** @task */
function widen(part: Uint8Array): string {
  return new Uint16Array(part.buffer, part.byteOffset, part.length).join();
}

const bytes = Uint8Array.from({ length: 32 }, (_, i) => i + 1);
for (let at = 0; at < 16; at += 4) console.log(around(bytes.subarray(at, at + 4)));
for (let at = 0; at < 16; at += 4) console.log(place(bytes.subarray(at, at + 4)));
for (let at = 0; at < 16; at += 4) console.log(widen(bytes.subarray(at, at + 4)));
