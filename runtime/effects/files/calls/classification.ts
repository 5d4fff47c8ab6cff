import { type OperationName, OPERATIONS } from './operations.js';

/** They touch no file, or only through the functions that the view serves. */
const HARMLESS = new Set(
  `constants promises F_OK R_OK W_OK X_OK Dir Dirent Stats _toUnixTimestamp createReadStream createWriteStream
  ReadStream WriteStream FileReadStream FileWriteStream Utf8Stream`.split(/\s+/),
);

export function isHarmless(name: string): boolean {
  return HARMLESS.has(name);
}

/** Whether the view serves it. A task that calls any other runs in place. */
export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
