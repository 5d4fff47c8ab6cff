// The process in which `verify` runs the program: node start.js modules.json program.ts [arguments]
import { readFileSync } from 'node:fs';
import type { CompiledProgram } from '../../build/loader/cache.js';
import { startProgram } from '../../build/loader/run.js';

const [modules, entry, ...programArguments] = process.argv.slice(2);
await startProgram(
  JSON.parse(readFileSync(modules, 'utf8')) as CompiledProgram['modules'],
  entry,
  programArguments,
);
