import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { BROKER_CHECK } from '../../locations.js';
import { refuse } from '../../options.js';
import { startThread } from '../../shared/start.js';
import { describeBroker, type BrokerSettings } from './settings.js';

export interface ClusterCheck {
  readonly settings: BrokerSettings;
  /** Takes what is wrong, or an empty text. */
  readonly port: MessagePort;
  readonly done: Int32Array;
}

const PATIENCE_MS = 60_000;

/** Ends the process if the broker cannot be used, which is best found out before the program has done anything. */
export function checkBroker(settings: BrokerSettings): void {
  const { port1, port2 } = new MessageChannel();
  const check: ClusterCheck = { settings, port: port2, done: new Int32Array(new SharedArrayBuffer(4)) };
  startThread(BROKER_CHECK, {
    workerData: check,
    transferList: [port2],
  })
    .on('error', () => {})
    .unref();
  Atomics.wait(check.done, 0, 0, PATIENCE_MS);
  const problem = (receiveMessageOnPort(port1)?.message ??
    `The broker ${describeBroker(settings.url)} does not answer.`) as string;
  port1.close();
  if (problem !== '') refuse(problem);
}
