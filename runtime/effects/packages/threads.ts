// How the scout and the workers read their packages.
import type { Session } from 'node:inspector';
import type { Realm } from '../../values/realm.js';
import { bypassingView } from '../files/store/disk.js';
import { unguarded } from '../io/allow-list/wrap.js';
import { uninterrupted } from '../io/native.js';
import { asFirstSeen } from './builtins.js';
import { StateReaders } from './state.js';

/** The bundles that hold this file lie at several depths. */
export const RUNTIME = new URL(import.meta.url.replace(/(?<=\/runtime\/)(?!.*\/runtime\/).*/, ''));

/** V8 aborts the process if a thread is ended while its inspector answers. */
function openSession(): Session {
  const session = new (unguarded(process.getBuiltinModule('node:inspector').Session))();
  const post = session.post.bind(session) as (...given: unknown[]) => void;
  session.post = (...given: unknown[]): void => uninterrupted(() => post(...given));
  return session;
}

export function readersOnPoolThread(realm: Realm): StateReaders {
  return new StateReaders({
    realm,
    reference: asFirstSeen,
    runtime: RUNTIME.href,
    openSession,
    unwatched: bypassingView,
  });
}
