import { abandon } from './abandon.js';

/** Replaces these methods with ones that abandon. */
export function refuse(owner: object, names: readonly string[], reason: string): void {
  for (const name of names) {
    Reflect.set(owner, name, function refused() {
      abandon(reason);
    });
  }
}
