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

let kept: { readers?: StateReaders } | undefined;

/** For a thread that loads one task module after another. Only its first readers know which built-ins are original. */
export function keepReaders(): void {
  kept = {};
}

export function readersOnPoolThread(realm: Realm): StateReaders {
  return kept ? Object.assign((kept.readers ??= newReaders(realm)), { realm }) : newReaders(realm);
}

function newReaders(realm: Realm): StateReaders {
  return new StateReaders({
    realm,
    reference: asFirstSeen,
    runtime: RUNTIME.href,
    openSession,
    unwatched: bypassingView,
  });
}
