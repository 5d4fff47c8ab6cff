import { type OperationName, OPERATIONS } from './operations.js';

/**
 * - `virtual`: served by the view.
 * - `harmless`: touches no file, or only through the virtual functions.
 * - `reads`, `changes`: the task runs in place. Only the former works when no call is running.
 */
export type Treatment = 'virtual' | 'harmless' | 'reads' | 'changes';

const NAMES: Record<Treatment, readonly string[]> = {
  virtual: Object.keys(OPERATIONS),
  harmless: [
    'constants',
    'promises',
    'F_OK',
    'R_OK',
    'W_OK',
    'X_OK',
    'Dir',
    'Dirent',
    'Stats',
    '_toUnixTimestamp',

    'createReadStream',
    'createWriteStream',
    'ReadStream',
    'WriteStream',
    'FileReadStream',
    'FileWriteStream',
    'Utf8Stream',
  ],
  reads: ['glob', 'openAsBlob', 'opendir', 'statfs', 'unwatchFile', 'watch', 'watchFile'],
  changes: [
    'chown',
    'fchown',
    'lchown',
    'fchmod',
    'lchmod',
    'utimes',
    'futimes',
    'lutimes',
    'cp',
    'link',
    'mkdtempDisposable',
  ],
};

export function baseName(exported: string): string {
  return exported.replace(/Sync$/, '');
}

/** How an export of `node:fs` or `node:fs/promises` is treated. Undefined if a newer Node has added it. */
export function classify(exported: string): Treatment | undefined {
  return (Object.keys(NAMES) as Treatment[]).find((treatment) =>
    NAMES[treatment].includes(baseName(exported)),
  );
}

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
