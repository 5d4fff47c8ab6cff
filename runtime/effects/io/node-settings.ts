// Each thread has its own copy of some of Node's settings. The main thread's are part of a call's context.
import { AsyncResource } from 'node:async_hooks';
import buffer from 'node:buffer';
import { hasSubscribers } from 'node:diagnostics_channel';
import events from 'node:events';
import stream from 'node:stream';
import { inspect } from 'node:util';
import { isLoaded } from './allow-list/loading.js';
import { hasOwnNetworkSettings } from './network-settings.js';

type SettingValue = string | number | boolean;

export interface NodeSettings {
  /** Those that a worker can adopt, in the order of `ADOPTED`. */
  readonly values: readonly SettingValue[];
  readonly hasAsyncContext: boolean;
  /** Requests go through an agent, a resolver or a subscriber of the program's. */
  readonly hasOwnNetwork: boolean;
  /** Someone listens to what Node publishes about the console or child processes. */
  readonly isObserved: boolean;
}

interface NodeSetting {
  get(): SettingValue;
  set(value: never): void;
}

function property(owner: object, name: string): NodeSetting {
  return {
    get: () => Reflect.get(owner, name) as SettingValue,
    set: (value) => Reflect.set(owner, name, value),
  };
}

function highWaterMark(objectMode: boolean): NodeSetting {
  return {
    get: () => stream.getDefaultHighWaterMark(objectMode),
    set: (value) => stream.setDefaultHighWaterMark(objectMode, value),
  };
}

/** The value must not depend on whether the module has loaded yet. */
function lazy(module: string, name: string, usual: SettingValue): NodeSetting {
  const call = (verb: string, ...values: SettingValue[]): SettingValue =>
    (process.getBuiltinModule(module) as Record<string, (...values: SettingValue[]) => SettingValue>)[
      verb + name
    ](...values);
  return { get: () => (isLoaded(module) ? call('get') : usual), set: (value) => call('set', value) };
}

/** Writes a flat object out only when it has changed, since it is asked for at each call. */
function textOf(read: () => object, write: (object: object) => string): () => string {
  let parts: unknown[] | undefined;
  let text = '';
  return () => {
    const object = read() as Record<string, unknown>;
    let at = 0;
    let isSame = parts !== undefined;
    for (const key in object) {
      const value = object[key];
      isSame &&=
        parts![at++] === key && parts![at++] === value && (typeof value !== 'object' || value === null);
    }
    if (isSame && at === parts!.length) return text;
    parts = Object.entries(object).flat();
    return (text = write(object));
  };
}

/** JSON has no infinity, but reads a number that is too large as one. */
const INFINITY = '1e999';

const ADOPTED: readonly NodeSetting[] = [
  property(events, 'captureRejections'),
  ...[property(events, 'defaultMaxListeners'), property(buffer, 'INSPECT_MAX_BYTES')].map(
    (setting): NodeSetting => ({
      get: () => String(setting.get()),
      set: (text) => setting.set(Number(text) as never),
    }),
  ),
  highWaterMark(false),
  highWaterMark(true),
  {
    get: textOf(
      () => inspect.defaultOptions,
      (options) =>
        Object.values(options)
          .map((value) => (value === Infinity ? INFINITY : (JSON.stringify(value) ?? 'null')))
          .join(),
    ),
    set(text: string) {
      const values = JSON.parse(`[${text}]`) as unknown[];
      for (const [index, name] of Object.keys(inspect.defaultOptions).entries())
        Reflect.set(inspect.defaultOptions, name, values[index]);
    },
  },
  {
    get: textOf(
      () => inspect.styles,
      (styles) => JSON.stringify(styles),
    ),
    set: (text: string) => Object.assign(inspect.styles, JSON.parse(text)),
  },
  lazy('dns', 'DefaultResultOrder', 'verbatim'),
  lazy('net', 'DefaultAutoSelectFamily', true),
];

const NODE_CHANNELS = ['child_process', 'console.log', 'console.info', 'console.warn', 'console.error'];

/** Node copies the present stores to each new resource. */
export function hasAsyncContext(): boolean {
  const resource = new AsyncResource('superscalar', { requireManualDestroy: true });
  return Object.getOwnPropertySymbols(resource).some((key) => {
    if (!/store|context/i.test(key.description ?? '')) return false;
    const stores: unknown = Reflect.get(resource, key);
    const isFrame = stores instanceof Map || /context/i.test(key.description ?? '');
    if (!isFrame || stores === undefined) return stores !== undefined;
    return [...(stores as Map<unknown, unknown>).values()].some((store) => store !== undefined);
  });
}

/** `mayConnect` is false if no task can use the network on a worker. */
export function describeNodeSettings(mayConnect: boolean): NodeSettings {
  return {
    values: ADOPTED.map((setting) => setting.get()),
    hasAsyncContext: hasAsyncContext(),
    hasOwnNetwork: mayConnect && hasOwnNetworkSettings(),
    isObserved: NODE_CHANNELS.some(hasSubscribers),
  };
}

const FIRST_VALUES = ADOPTED.map((setting) => setting.get());

/** What a call's result may rest on, among the settings in which a new thread differs. */
export function unusualSettings({ values, hasAsyncContext }: NodeSettings): string[] {
  const changed = values.flatMap((value, index) =>
    value === FIRST_VALUES[index] ? [] : `${index} ${value}`,
  );
  return hasAsyncContext ? [...changed, 'async context'] : changed;
}

/** Gives whether anything had to change. */
export function adoptNodeSettings({ values }: NodeSettings): boolean {
  let hasChanged = false;
  for (const [index, setting] of ADOPTED.entries()) {
    if (setting.get() === values[index]) continue;
    setting.set(values[index] as never);
    hasChanged = true;
  }
  return hasChanged;
}
