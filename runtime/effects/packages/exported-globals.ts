/**
 * The globals, such as `TextEncoder`, that these built-in modules export too. Node fills in each of the two names when
 * it is first read, so the one that a class is found under first differs between threads.
 */
export function globalsExportedBy(modules: readonly string[]): string[] {
  const isNodes = (name: string): boolean => {
    const { get, value } = Reflect.getOwnPropertyDescriptor(globalThis, name) ?? {};
    return get?.name === `get ${name}` || typeof value === 'function';
  };
  return modules.flatMap((root) => {
    const exports = process.getBuiltinModule(root)!;
    const isFunction = (name: string): boolean =>
      typeof Reflect.getOwnPropertyDescriptor(exports, name)?.value === 'function';
    return Object.keys(exports).filter((name) => isNodes(name) && isFunction(name));
  });
}
