// Keeps V8's bytecode for the large scripts that every build loads, and for the runtime.
import { isAscii } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import {
  bytecodeName,
  cachedBytecode,
  PLATFORM,
  PRECOMPILED_BUNDLES,
  withChecksum,
} from '../../runtime/bytecode.js';
import { cacheFolder } from './cache-folder.js';
import { builtFile } from './own-package.js';

/** Those that had to be compiled, by the names for their bytecode. */
const compiled = new Map<string, Script>();

/** The value of a script, from the bytecode that an earlier build has left. */
export function runScript(file: string, wrap = (source: string): string => source): unknown {
  const bytes = fs.readFileSync(file);
  const cachedData = cachedBytecode(file);
  const source = wrap(bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8'));
  const script = new Script(source, { filename: file, cachedData });
  if (cachedData === undefined || script.cachedDataRejected) compiled.set(bytecodeName(file), script);
  return script.runInThisContext();
}

/** Puts a CommonJS file into the cache of `require` in the same way, and gives its exports. */
export function requireScript(file: string): unknown {
  const require = createRequire(file);
  if (!require.cache[file]) {
    const module = Object.assign(new Module(file), { filename: file, loaded: true });
    const run = runScript(file, (source) => Module.wrap(source)) as (...scope: unknown[]) => void;
    run(module.exports, require, module, file, path.dirname(file));
    require.cache[file] = module;
  }
  return require.cache[file].exports;
}

/** V8 otherwise compiles a function only when that first runs. */
export function compileWhole(source: string, filename: string): Script {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  // Bytecode holds only for the flags under which it was written.
  setFlagsFromString('--lazy');
  return script;
}

/** The package has the runtime's bytecode for one version of Node. On any other, each thread would compile its bundle. */
function compileRuntime(): void {
  if (fs.readFileSync(builtFile('runtime', 'platform.txt'), 'utf8') === PLATFORM) return;
  for (const bundle of PRECOMPILED_BUNDLES) {
    const file = builtFile('runtime', `${bundle}.body.js`);
    if (cachedBytecode(file) !== undefined) continue;
    compiled.set(bytecodeName(file), compileWhole(fs.readFileSync(file, 'utf8'), pathToFileURL(file).href));
  }
}

/** Call it after a build, so that the bytecode has the functions that a build runs. */
export function keepBytecode(): void {
  try {
    const folder = cacheFolder();
    compileRuntime();
    for (const [name, script] of compiled) {
      const draft = path.join(folder, name.replace(/bytecode$/, randomUUID()));
      fs.writeFileSync(draft, withChecksum(script.createCachedData()));
      fs.renameSync(draft, path.join(folder, name));
    }
  } catch {
    // A build needs no cache, so it goes on without one that it cannot use.
  }
  compiled.clear();
}
