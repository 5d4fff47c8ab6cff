import { types } from 'node:util';

/**
 * A piece looks at a method of its result before the program calls it. This gives `value`, unless looking runs a getter
 * or a proxy's trap. Then it looks once, and gives an object whose method calls the one that it found.
 */
export function readOnce(value: unknown, key: string | symbol): unknown {
  if (value === undefined || value === null || isPlain(Object(value) as object, key)) return value;
  const found = (value as Record<string | symbol, unknown>)[key];
  return {
    [key]:
      typeof found === 'function'
        ? (...args: unknown[]): unknown => Reflect.apply(found, value, args)
        : found,
  };
}

function isPlain(object: object, key: string | symbol): boolean {
  for (let link: object | null = object; link; link = Reflect.getPrototypeOf(link)) {
    if (types.isProxy(link)) return false;
    const property = Reflect.getOwnPropertyDescriptor(link, key);
    if (property) return 'value' in property;
  }
  return true;
}
