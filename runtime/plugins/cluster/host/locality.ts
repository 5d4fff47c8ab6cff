import net from 'node:net';
import { abandon } from '../../../effects/io/abandon.js';
import { WorkflowHost } from './workflows.js';

const THIS_HOST = /^(localhost|.*\.localhost|127(\.\d+)*|0\.0\.0\.0|\[?(::1?|::ffff:127\..*)\]?)\.?$/i;

/** `localhost` and the path of a socket mean the master to a task, and here they would be the worker. */
export function refuseThisHost(): void {
  // A workflow's job works on the real disk, so it must know that this is not the master's.
  Reflect.set(globalThis, Symbol.for('superscalar.remoteWorker'), new WorkflowHost());
  const { prototype } = net.Socket;
  const connect = Reflect.get(prototype, 'connect') as (...args: unknown[]) => net.Socket;
  prototype.connect = function (this: net.Socket, ...args: unknown[]) {
    // Node's own callers pass their arguments as one list.
    const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
    const { host, path } = (typeof first === 'object' ? (first ?? {}) : { host: second }) as Record<
      string,
      unknown
    >;
    if (path || typeof host !== 'string' || host === '' || THIS_HOST.test(host))
      abandon('connects to its own host');
    return connect.apply(this, args);
  };
}
