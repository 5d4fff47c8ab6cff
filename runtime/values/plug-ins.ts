// A function from a module that was not compiled with the program, such as a plug-in in a configuration, travels as its
// place in that module. The place only predicts. All that the function reaches is compared as the state of a package is.
import type { TaskInfo } from '../manifest.js';

export const PLUG_IN = 'plug-in';

/** A worker has this global while it loads a plug-in's module, which may import one of the program's. */
export const LOADS_PLUG_IN = Symbol.for('superscalar.loadsPlugIn');

/** Its module, a hash of its text, and how many others with that text came before it. */
export type PlugInPlace = [file: string, hash: string, ordinal: number];

/** Such a task is given all that code which the compiler has not seen may need. */
export function takesPlugIns({ seesContext, privateBuffers }: TaskInfo): boolean {
  return seesContext && privateBuffers;
}

export function hashOfText(fn: object): string {
  const text = Function.prototype.toString.call(fn);
  return process.getBuiltinModule('node:crypto').hash('sha1', text, 'base64url');
}
