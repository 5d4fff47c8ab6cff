// Watches which paths a program hands to `node:fs`, which commands it starts, and whether it loads an add-on.
import fs from 'node:fs';
import { listenTo, listenToFiles, listenToPrograms } from '../../effects/files/hook.js';
import { operandsOf, spellingOf, usesFiles } from '../../effects/files/operands.js';
import type { ObservedAccess } from './types.js';

export interface FileListener {
  accessed(path: string, access: ObservedAccess): void;
  started(command: string): void;
  loadedAddOn(): void;
}

const { statSync } = fs;

/** A stream opens its file later, when the call that made it may be over. */
const STREAMS: Readonly<Record<string, string>> = {
  createReadStream: 'readFile',
  createWriteStream: 'writeFile',
};

/** What a call has done to a file, once it has also done `next`. */
export function combine(earlier: ObservedAccess | undefined, next: ObservedAccess): ObservedAccess {
  if (earlier === undefined || earlier === next) return next;
  return earlier === 'write' || earlier === 'list' ? earlier : 'update';
}

/** Changes when a file is written. Undefined for what is not a file. */
export function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
  } catch {
    return undefined;
  }
}

export function watchFiles(listener: FileListener): void {
  listenToFiles(
    (name) => usesFiles(name) || Object.hasOwn(STREAMS, name),
    ({ name, args }, proceed) => {
      for (const { given, use } of operandsOf(STREAMS[name] ?? name, args)) {
        const path = spellingOf(given);
        if (path !== undefined && use !== 'look' && use !== 'describe' && use !== 'name')
          listener.accessed(path, use);
      }
      return proceed();
    },
  );
  listenTo(process, 'dlopen', 'sync', (_, proceed) => {
    listener.loadedAddOn();
    return proceed();
  });
  listenToPrograms(({ form, args }, proceed) => {
    const words = form === 'sync' ? args : [(args[0] as { args?: unknown }).args];
    listener.started(
      words
        .flat()
        .filter((word) => typeof word === 'string')
        .join(' '),
    );
    return proceed();
  });
}
