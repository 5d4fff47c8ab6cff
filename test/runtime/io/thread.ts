// A stand-in for a pool thread: it runs the code that it is sent as a task, and reports what came of it.

import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import { takeAbandonment } from '../../../runtime/effects/io/abandon.js';
import * as guards from '../../../runtime/effects/io/guards.js';
import {
  installOutputCapture,
  takeOutput,
  type Output,
  type Terminal,
} from '../../../runtime/effects/io/output.js';
import { permitOutsideEffects } from '../../../runtime/effects/io/turn.js';
import { compileFunction } from 'node:vm';

export interface Setup {
  role: 'worker' | 'scout';
  terminal: Terminal;
  context: guards.Context;
}

export interface Report {
  result: unknown;
  left: boolean;
  reason: string | undefined;
  output: Output | undefined;
  context: guards.Context;
}

const { role, terminal, context } = workerData as Setup;
const port = parentPort!;
const require = createRequire(import.meta.url);
installOutputCapture(terminal);
guards.installGuards(role);
guards.enterContext(context);

async function run([code, isPermitted]: [string, boolean]): Promise<void> {
  const task = compileFunction(code, ['require']) as (load: typeof require) => unknown;
  let result: unknown;
  let isAsync = false;
  permitOutsideEffects(isPermitted);
  guards.beginTask();
  try {
    result = task(require);
    isAsync = result instanceof Promise;
    if (isAsync)
      result = await Promise.race([result, new Promise<void>((resolve) => guards.onInterrupt(resolve))]);
  } catch (error) {
    result = error;
  }
  const left = isAsync ? await guards.asyncTaskLeftWorkBehind() : guards.leftWorkBehind();
  const report = { result, left, reason: takeAbandonment(), output: takeOutput() };
  port.postMessage({ ...report, context: guards.currentContext() } satisfies Report);
}

port.on('message', (order: [string, boolean]) => void run(order));
