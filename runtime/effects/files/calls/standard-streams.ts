import { abandon } from '../../io/abandon.js';
import { dataArgument, isCount, unusual } from './arguments.js';

export type StreamWriter = (fd: 1 | 2, data: Uint8Array) => void;

let writer: StreamWriter = () => abandon('prints before its thread is ready');

export function setStreamWriter(write: StreamWriter): void {
  writer = write;
}

export function writeStandardStream(fd: 1 | 2, data: Uint8Array): void {
  if (data.length > 0) writer(fd, new Uint8Array(data));
}

/** The bytes that `write(fd, data, ...rest)` stands for. A stream has no positions. */
export function bytesToWrite(data: unknown, rest: unknown[]): Uint8Array {
  if (typeof data === 'string') {
    const [position, encoding = 'utf8'] = rest;
    if (position != null || typeof encoding !== 'string' || !Buffer.isEncoding(encoding))
      unusual('arguments');
    return Buffer.from(data, encoding);
  }
  const bytes = dataArgument(data, undefined);
  const offset = rest[0] ?? 0;
  if (!isCount(offset)) unusual('an offset');
  const length = rest[1] ?? bytes.length - offset;
  if (!isCount(length) || offset + length > bytes.length || rest[2] != null) unusual('arguments');
  return bytes.subarray(offset, offset + length);
}
