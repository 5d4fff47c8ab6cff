import { refuse } from './refuse.js';

const NETWORK = 'uses the network';
const CHILD = 'starts a program';

const isQuery = (name: string) => ['lookup', 'resolve', 'reverse'].some((verb) => name.startsWith(verb));

export function refuseNetwork(): void {
  // HTTP, TLS and WebSocket all come down to these, so those heavy modules need not be loaded.
  const net = process.getBuiltinModule('node:net');
  refuse(net.Socket.prototype, ['connect'], NETWORK);
  refuse(net.Server.prototype, ['listen'], NETWORK);
  refuse(process.getBuiltinModule('node:dgram').Socket.prototype, ['bind', 'connect', 'send'], NETWORK);
  refuse(globalThis, ['fetch'], NETWORK);
  const dns = process.getBuiltinModule('node:dns');
  for (const owner of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    refuse(owner, Object.getOwnPropertyNames(owner).filter(isQuery), NETWORK);
  }
}

/** The scout runs code that the main program will run again, so nothing of it may leave the thread. */
export function refuseOutsideWorld(): void {
  refuseNetwork();
  const children = process.getBuiltinModule('node:child_process');
  refuse(children.ChildProcess.prototype, ['spawn'], CHILD);
  refuse(children, ['spawnSync', 'execSync', 'execFileSync'], CHILD);
  refuse(process.getBuiltinModule('node:worker_threads'), ['Worker'], 'starts a thread');
  refuse(process.getBuiltinModule('node:os'), ['setPriority'], 'changes the priority of a process');
  refuse(process, ['dlopen'], 'loads a native add-on');
  refuse(process, ['kill'], 'sends a signal');
}
