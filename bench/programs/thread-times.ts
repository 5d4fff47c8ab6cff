// Loaded with `--import`, it reports the CPU time of each role. Only Linux keeps these files.
import { readdirSync, readFileSync } from 'node:fs';
import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { report } from './report.js';

const cpuMsOf = (thread: string): number =>
  Number(readFileSync(`/proc/self/task/${thread}/schedstat`, 'utf8').split(' ')[0]) / 1e6;

// The threads of the pool announce themselves here. Those that no turn of the event loop has heard are read at exit.
const channel = new BroadcastChannel('roles');
const roleOf = new Map([[`${process.pid}`, 'main']]);
channel.onmessage = (event) => roleOf.set(...(event as { data: [string, string] }).data);
channel.unref();

process.on('exit', () => {
  for (let note; (note = receiveMessageOnPort(channel as unknown as MessagePort));)
    roleOf.set(...(note.message as [string, string]));
  const totals = new Map<string, number>();
  for (const thread of readdirSync('/proc/self/task')) {
    const role = roleOf.get(thread) ?? 'other';
    totals.set(role, (totals.get(role) ?? 0) + cpuMsOf(thread));
  }
  for (const [role, ms] of totals) report(role, ms);
});
