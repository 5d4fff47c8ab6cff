import { describeNodeSettings, type NodeSettings } from '../effects/io/node-settings.js';
import { contextText, type SetUp } from '../manifest.js';
import { sameList } from '../values/codec/state.js';

// Taken before the program can replace it.
const realEnv = process.env;

function partsOf(cwd: string, node: NodeSettings, setUp: SetUp): unknown[] {
  const { env, argv, execArgv } = process;
  const parts: unknown[] = [setUp, cwd, argv.length, ...argv, execArgv.length, ...execArgv];
  parts.push(...node.values, node.hasAsyncContext, node.hasOwnNetwork, node.isObserved);
  for (const name of Object.getOwnPropertyNames(env)) parts.push(name, env[name]);
  return parts;
}

/** What a call sees of the process. It seldom changes, and comparing its parts costs less than half of writing it out. */
export class PresentContext {
  #parts: readonly unknown[] = [];
  #text = '';

  text(setUp: SetUp, mayConnect: boolean): string {
    const [cwd, node] = [process.cwd(), describeNodeSettings(mayConnect)];
    const { env, argv, execArgv } = process;
    // Anything but text could change within.
    const isText = env === realEnv && [...argv, ...execArgv].every((word) => typeof word === 'string');
    const parts = isText ? partsOf(cwd, node, setUp) : [];
    if (isText && sameList(parts, this.#parts)) return this.#text;
    this.#parts = parts;
    return (this.#text = contextText({
      argv,
      execArgv,
      cwd,
      env: env as Record<string, string>,
      node,
      setUp,
    }));
  }
}
