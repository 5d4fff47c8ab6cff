import { nativeEffect } from '../native.js';
import { guardMember } from './wrap.js';

/** A package or a `@local` variable may keep a database that a permitted call has opened. */
export function guardDatabases(exports: Record<string, { prototype: object } | undefined>): void {
  for (const type of ['DatabaseSync', 'StatementSync', 'Session']) {
    const prototype = exports[type]?.prototype ?? {};
    for (const name of Object.getOwnPropertyNames(prototype))
      if (name !== 'constructor') guardMember(prototype, name, () => nativeEffect(`uses sqlite.${type}`));
  }
}
