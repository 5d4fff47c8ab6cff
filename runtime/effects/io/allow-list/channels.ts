// A diagnostics channel's subscribers are on the main thread, which cannot list its channels. So a worker does.
import type diagnostics from 'node:diagnostics_channel';
import { abandonInTask } from '../leftovers.js';
import { precede } from './wrap.js';

const TRACED_EVENTS = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];

const names = new Set<string>();

/** The channels that code on this thread may have published to. Node's own are among the `NodeSettings`. */
export function channelsInUse(): string[] | undefined {
  return names.size > 0 ? [...names] : undefined;
}

export function guardChannels(exports: typeof diagnostics): void {
  const note = (name: unknown): void => {
    if (typeof name === 'string' && !name.startsWith('undici:')) names.add(name);
  };
  for (const name of ['channel', 'hasSubscribers', 'subscribe']) precede(exports, name, note);
  for (const method of ['tracingChannel', 'boundedChannel']) {
    precede(exports, method, (name) => {
      if (typeof name === 'string') for (const event of TRACED_EVENTS) note(`tracing:${name}:${event}`);
    });
  }
  for (const name of ['subscribe', 'unsubscribe', 'bindStore', 'unbindStore'])
    precede(exports.Channel.prototype, name, () =>
      abandonInTask('changes who listens to a diagnostics channel'),
    );
}
