// node --import superscalar/register program.ts
import { existsSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { installLoader } from './install.js';
import { TYPESCRIPT_FILE } from './registry.js';
import { compileOrExit } from './run.js';

const [, entry = ''] = process.argv;
const startsProgram = isMainThread && TYPESCRIPT_FILE.test(entry) && existsSync(entry);
installLoader(startsProgram ? compileOrExit(entry).modules : {});
