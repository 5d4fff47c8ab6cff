// Node 20 has no hook that hears of a built-in module before the code that asked for it. But each way of loading one
// ends by adding its name to `process.moduleLoadList`, and an array asks its prototype before it takes a new element.

const PUBLIC_MODULE = /^NativeModule (?!internal\/)(.+)/;
/** Small, and not loaded by a thread's start. */
const PROBE = 'stream/consumers';

const loadList = (process as unknown as { moduleLoadList: string[] }).moduleLoadList;

const loaded = new Set<string>();
let seen = 0;

function loadedModules(): ReadonlySet<string> {
  for (; seen < loadList.length; seen++) {
    const name = PUBLIC_MODULE.exec(loadList[seen])?.[1];
    if (name !== undefined) loaded.add(name);
  }
  return loaded;
}

export function isLoaded(name: string): boolean {
  return loadedModules().has(name);
}

/** Tells `listener` of each built-in module of this thread, now or as it loads. Gives false if this Node hides them. */
export function onBuiltInModule(listener: (name: string) => void): boolean {
  const told = new Set<string>();
  const tell = (name: string | undefined): void => {
    if (name === undefined || told.has(name)) return;
    told.add(name);
    listener(name);
  };
  const watcher = new Proxy(Array.prototype, {
    set(target, key, value: unknown, list) {
      Reflect.set(target, key, value, list);
      tell(PUBLIC_MODULE.exec(String(value))?.[1]);
      return true;
    },
  });
  Object.setPrototypeOf(loadList, watcher);
  loadedModules().forEach(tell);
  process.getBuiltinModule(PROBE);
  return told.has(PROBE);
}
