// Puts TypeScript into the cache of `require`, from the bytecode that an earlier build has left.
import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { cacheFolder } from './cache-folder.js';

const require = createRequire(import.meta.url);

/** Those that had to be compiled, by the files for their bytecode. */
const compiled = new Map<string, Script>();

/** A build needs no cache, so it goes on without one that it cannot use. */
function ifPossible<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** V8 does not check its bytecode, and would crash at every build if the file were damaged. */
function readIntact(file: string): Buffer | undefined {
  const bytes = fs.readFileSync(file);
  const bytecode = bytes.subarray(0, -4);
  return bytes.readUInt32LE(bytecode.length) === crc32(bytecode) ? bytecode : undefined;
}

function load(file: string, folder: string): void {
  if (require.cache[file]) return;
  // V8 would take the bytecode for that of any source of the same length.
  const identity = [file, fs.statSync(file).ctimeMs, process.version, process.arch, cachedDataVersionTag()];
  const stored = path.join(folder, `${hash('sha1', JSON.stringify(identity))}.bytecode`);
  const cachedData = ifPossible(() => readIntact(stored));
  const script = new Script(Module.wrap(fs.readFileSync(file, 'utf8')), { filename: file, cachedData });
  if (cachedData === undefined || script.cachedDataRejected) compiled.set(stored, script);
  const module = Object.assign(new Module(file), { filename: file, loaded: true });
  script.runInThisContext()(module.exports, createRequire(file), module, file, path.dirname(file));
  require.cache[file] = module;
}

/** Call it after a build, since V8 makes the bytecode of a function only when that first runs. */
export function keepBytecode(): void {
  for (const [stored, script] of compiled) {
    const draft = stored.replace(/bytecode$/, randomUUID());
    ifPossible(() => {
      const [bytecode, checksum] = [script.createCachedData(), Buffer.alloc(4)];
      checksum.writeUInt32LE(crc32(bytecode));
      fs.writeFileSync(draft, Buffer.concat([bytecode, checksum]));
      fs.renameSync(draft, stored);
    });
  }
  compiled.clear();
}

const folder = ifPossible(cacheFolder);
if (folder !== undefined) {
  const morph = require.resolve('ts-morph');
  const common = createRequire(morph).resolve('@ts-morph/common');
  for (const file of [createRequire(common).resolve('./typescript'), common, morph]) load(file, folder);
}
