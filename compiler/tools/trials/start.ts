// The process of one trial: node start.js order.json program.ts [arguments]
import fs from 'node:fs';
import { listenToFiles } from '../../../runtime/effects/files/hook.js';
import {
  noteOwnServers,
  recordConnections,
  replayConnections,
  stopTrial,
} from '../../../runtime/plugins/trial/network.js';
import { startProgram } from '../../build/loader/run.js';
import { skewClocks } from './clock.js';
import { guardFiles, guardUnseenCode } from './guard.js';
import type { StartOrder } from './runner.js';

const { appendFileSync, writeFileSync } = fs;
const [orderFile, entry, ...programArguments] = process.argv.slice(2);
const order = JSON.parse(fs.readFileSync(orderFile, 'utf8')) as StartOrder;
const { effects, scratch, writable, ageFile, preload } = order;

const noted = new Set<string>();
function note(file: string, what: string): void {
  if (!noted.has(what)) appendFileSync(file, `${JSON.stringify(what)}\n`);
  noted.add(what);
}
const stop = (what: string): never => stopTrial(scratch, what);
const noteOutside = (what: string): void => note(order.outsideFile, what);

if (writable) guardFiles(writable, stop);
if (effects !== 'unwatched') noteOwnServers(scratch);
if (effects === 'once') {
  recordConnections(scratch, noteOutside);
  guardUnseenCode(noteOutside, noteOutside);
} else if (effects === 'none') {
  replayConnections(scratch);
  guardUnseenCode((what) => {
    note(order.unseenFile, what);
    if (!order.isConfined) stop(what);
  }, stop);
}
// What Node gives a child for a pipe is a socket, which cannot be opened by name.
if (order.relaysStdin)
  listenToFiles(
    (name) => name === 'readFile' || name === 'open',
    ({ name, form, args }, proceed) => {
      if (args[0] !== '/dev/stdin') return proceed();
      if (name === 'readFile')
        return form === 'promise'
          ? Promise.resolve().then(() => fs.readFileSync(0, args[1] as BufferEncoding))
          : proceed([0, ...args.slice(1)]);
      if (form === 'callback') return process.nextTick(args.at(-1) as Function, null, 0);
      return form === 'sync' ? 0 : proceed();
    },
  );
if (order.skewsClock) skewClocks();
if (ageFile) process.on('exit', () => writeFileSync(ageFile, `${performance.now()}`));
if (preload) await ((await import(preload.url)) as { default(data: unknown): unknown }).default(preload.data);
await startProgram(order.modules, entry, programArguments);
