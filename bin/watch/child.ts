// The process of one watched run. It is started early, and waits for its order.
import { closeSync, readFileSync } from 'node:fs';
import type { CompiledProgram } from '../../compiler/build/loader/cache.js';
import { addHooks } from '../../compiler/build/loader/install.js';
import { startProgram } from '../../compiler/build/loader/run.js';
import { type RunOptions, readOptions, setFlags } from '../../runtime/options.js';
import { AccessLogger } from './logger.js';
import * as hooks from './module-hooks.js';

export interface RunOrder {
  readonly entry: string;
  readonly args: readonly string[];
  readonly flags: Partial<RunOptions>;
  readonly modules: CompiledProgram['modules'];
  /** Files and folders to watch, whether or not the program reads them. */
  readonly include: readonly string[];
}

const ORDER_FD = 3;
const PRIVATE_CHECKPOINT_BYTES = 2e9;

const [log, folder] = process.argv.slice(2);
// The runtime keeps the functions of `node:fs` that it finds as it loads.
const logger = new AccessLogger(log, folder);
logger.listen();
addHooks(new URL('module-hooks.js', import.meta.url), hooks, [log, folder]);
const { openCheckpoint } = await import('../../runtime/plugins/checkpoint/main.js');

const text = readFileSync(ORDER_FD, 'utf8');
closeSync(ORDER_FD);
// The watcher has ended.
if (text === '') process.exit(0);

const { entry, args, flags, modules, include } = JSON.parse(text) as RunOrder;
for (const path of include) logger.noteTree(path, true);
setFlags(flags);
const { checkpoint, checkpointLimit = PRIVATE_CHECKPOINT_BYTES } = readOptions();
if (checkpoint === undefined) setFlags({ ...flags, checkpoint: `${folder}/checkpoint`, checkpointLimit });
else logger.ignore(checkpoint);
const isResumable = checkpoint !== undefined;
openCheckpoint(readOptions(), { entry, args, modules: Object.keys(modules), isResumable });
await startProgram(modules, entry, args);
