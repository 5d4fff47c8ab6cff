// The process in which a program is profiled. Its arguments are an order's file, and the program's own.
import { readFileSync, writeFileSync } from 'node:fs';
import { watchFiles } from '../../../runtime/plugins/suggest/files.js';
import { Probe } from '../../../runtime/plugins/suggest/probe.js';
import { startProgram } from '../../build/loader/run.js';
import type { ProfileOrder } from './profile.js';

const [orderFile, ...programArguments] = process.argv.slice(2);
const { entry, modules, functions, profileFile } = JSON.parse(
  readFileSync(orderFile, 'utf8'),
) as ProfileOrder;

const probe = new Probe(functions);
Object.defineProperties(globalThis, { $ss_probe: { value: probe }, $ss_skips: { value: probe.skips } });
watchFiles(probe);
process.on('exit', () => writeFileSync(profileFile, JSON.stringify(probe.finish())));
await startProgram(modules, entry, programArguments);
