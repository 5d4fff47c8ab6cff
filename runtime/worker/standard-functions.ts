// Whether a method of a typed array or a `Buffer` is the real one, whenever another may have been put in its place.
import process from 'node:process';

const standard = new WeakSet<object>();

/** The modules of Node that define the methods of `Buffer`. */
const NODE_MODULES = ['buffer', 'internal/buffer'];

let nodeSources: string[] | undefined;

/** Where Node does not show them, none of its functions is trusted. */
function readNodeSources(): string[] {
  const { noDeprecation } = process;
  if (!noDeprecation) process.noDeprecation = true;
  try {
    const sources = (process as unknown as { binding(name: string): object }).binding('natives');
    return NODE_MODULES.map((id) => Reflect.get(sources, id) as string);
  } catch {
    return [];
  } finally {
    if (noDeprecation === undefined) delete process.noDeprecation;
    else if (!noDeprecation) process.noDeprecation = false;
  }
}

/** A bound function and a proxy show no name. */
export function isStandard(method: object): boolean {
  if (standard.has(method)) return true;
  const text = Function.prototype.toString.call(method);
  const isNative = /^function [^(]+\(\) \{ \[native code\] \}$/.test(text);
  if (!isNative && !(nodeSources ??= readNodeSources()).some((source) => source.includes(text))) return false;
  standard.add(method);
  return true;
}
