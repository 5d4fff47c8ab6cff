import { createRequire } from 'node:module';
import { types } from 'node:util';
import { abandon, isAbandoned } from '../effects/io/abandon.js';
import { isObject } from '../values/codec/state.js';
import { hashOfText, LOADS_PLUG_IN, type PlugInPlace } from '../values/plug-ins.js';
import { because } from '../shared/reasons.js';

const MOST_SEARCHED = 20_000;

/** By the hash of their text, the nearest first, which is the order in which the program's encoder meets them. */
function functionsIn(exported: unknown): Map<string, object[]> {
  const found = new Map<string, object[]>();
  const reached = new Set([exported].filter(isObject));
  for (const object of reached) {
    if (types.isProxy(object) || ArrayBuffer.isView(object)) continue;
    if (typeof object === 'function') {
      const hash = hashOfText(object);
      found.set(hash, [...(found.get(hash) ?? []), object]);
    }
    const held: unknown[] = types.isMap(object) || types.isSet(object) ? [...object.values()] : [];
    for (const key of Object.keys(object)) {
      const { value, get } = Reflect.getOwnPropertyDescriptor(object, key) as {
        value?: unknown;
        get?: unknown;
      };
      // A transpiled module gives its exports through getters.
      held.push(get && object === exported ? Reflect.get(object, key) : value);
    }
    for (const value of held) if (isObject(value) && reached.size < MOST_SEARCHED) reached.add(value);
  }
  return found;
}

/** The modules that a worker has loaded for the plug-ins among its calls' inputs. */
export class PlugInLoader {
  readonly #modules = new Map<string, Map<string, object[]> | undefined>();

  /** `aside` runs what loads a module. */
  find([file, hash, ordinal]: PlugInPlace, aside: (load: () => void) => void): object {
    if (!this.#modules.has(file)) {
      this.#modules.set(file, undefined);
      aside(() => {
        try {
          Reflect.set(globalThis, LOADS_PLUG_IN, true);
          const functions = functionsIn(createRequire(file)(file));
          if (!isAbandoned()) this.#modules.set(file, functions);
        } catch {
          // Its plug-ins stay on the main thread.
        } finally {
          Reflect.deleteProperty(globalThis, LOADS_PLUG_IN);
        }
      });
    }
    const alike = this.#modules.get(file)?.get(hash);
    return (
      alike?.[ordinal] ?? abandon(because('input', 'a function that a worker cannot get from its module'))
    );
  }
}
