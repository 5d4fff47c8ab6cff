import fs from 'node:fs';
import { abandon } from '../../io/abandon.js';
import { performLater, readArguments } from './asynchronous.js';
import type { OperationName } from './operations.js';
import type { Scope } from './scope.js';

const descriptors = new WeakMap<object, number>();

/** The promise forms take a handle where the others take a descriptor. */
export function descriptorOf(file: unknown): number | undefined {
  return descriptors.get(file as object);
}

/** Stands in for the `FileHandle` of `node:fs/promises`, whose methods go to the system directly. */
export function fileHandle(scope: Scope, fd: number): object {
  let isOpen = true;
  const call = (name: OperationName, ...args: unknown[]): Promise<unknown> => {
    if (!isOpen) abandon('uses a file handle that it has closed');
    return performLater(name, { scope, form: 'promise' }, [fd, ...args]);
  };
  const transfer = async (
    name: OperationName,
    count: string,
    data: string,
    args: unknown[],
  ): Promise<object> =>
    Object.assign(Object.create(null) as object, { [count]: await call(name, ...args), [data]: args[0] });
  const close = async (): Promise<void> => {
    if (!isOpen) return;
    const closing = call('close');
    isOpen = false;
    descriptors.set(handle, -1);
    await closing;
  };
  const streamOptions = (options: object | undefined): object => {
    const closeHandle = (_: number, done: (error?: unknown) => void): void =>
      void close().then(() => done(), done);
    return { ...options, fd, fs: { ...fs, close: closeHandle } };
  };
  const createReadStream = (options?: object): fs.ReadStream =>
    fs.createReadStream('', streamOptions(options));

  const methods = {
    get fd() {
      return isOpen ? fd : -1;
    },
    read: (...args: unknown[]) =>
      transfer('read', 'bytesRead', 'buffer', readArguments([fd, ...args]).slice(1)),
    readv: (...args: unknown[]) => transfer('readv', 'bytesRead', 'buffers', args),
    write: (...args: unknown[]) => transfer('write', 'bytesWritten', 'buffer', args),
    writev: (...args: unknown[]) => transfer('writev', 'bytesWritten', 'buffers', args),
    readFile: (options?: unknown) => call('readFile', options),
    writeFile: (data: unknown, options?: unknown) => call('writeFile', data, options),
    appendFile: (data: unknown, options?: unknown) => call('appendFile', data, options),
    stat: (options?: unknown) => call('fstat', options),
    truncate: (length?: unknown) => call('ftruncate', length),
    sync: () => call('fsync'),
    datasync: () => call('fdatasync'),
    createReadStream,
    createWriteStream: (options?: object) => fs.createWriteStream('', streamOptions(options)),
    readLines: (options?: object) =>
      process
        .getBuiltinModule('node:readline')
        .createInterface({ input: createReadStream(options), crlfDelay: Infinity }),
    close,
    [Symbol.asyncDispose]: close,
  };
  const handle = new Proxy(methods, {
    get: (target, name): unknown =>
      name in target || name === 'then'
        ? Reflect.get(target, name)
        : abandon(`uses ${String(name)} of a file handle`),
  });
  descriptors.set(handle, fd);
  return handle;
}
