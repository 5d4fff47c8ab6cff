// A thread that is in a synchronous call has no event loop, so it reads and writes a child's streams itself.
import type { Stream } from 'node:stream';
import { codeOf, disk } from '../files/store/disk.js';

// Taken before a task can replace it.
const { wait } = Atomics;
const never = new Int32Array(new SharedArrayBuffer(4));
const chunk = Buffer.allocUnsafeSlow(64 * 1024);

export function sleep(ms: number): void {
  wait(never, 0, 0, ms);
}

/** Undefined once the socket is closed. */
export function descriptorOf(socket: Stream | null | undefined): number | undefined {
  return (socket as { _handle?: { fd: number } | null } | null | undefined)?._handle?.fd;
}

/** For a thread that has only this one to wait for. */
export function makeBlocking(socket: Stream | null | undefined): void {
  (socket as { _handle?: { setBlocking(blocks: boolean): void } } | null | undefined)?._handle?.setBlocking(
    true,
  );
}

/** A copy of what has arrived. It is empty at the end of the stream, and undefined if more may come. */
export function receive(fd: number, position: number | null = null): Buffer | undefined {
  try {
    return Buffer.from(chunk.subarray(0, disk.readSync(fd, chunk, 0, chunk.length, position)));
  } catch (error) {
    if (codeOf(error) === 'ECONNRESET') return Buffer.alloc(0);
    if (codeOf(error) === 'EAGAIN' || codeOf(error) === 'EINTR') return undefined;
    throw error;
  }
}

/** Gives what there was no room for. */
export function send(fd: number, bytes: Buffer): Buffer {
  try {
    return bytes.subarray(disk.writeSync(fd, bytes));
  } catch (error) {
    if (codeOf(error) === 'EAGAIN') return bytes;
    throw error;
  }
}
