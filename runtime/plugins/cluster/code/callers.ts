import { fileURLToPath } from 'node:url';

/** The files on the stack, from the caller of `callee` outwards. */
export function callersOf(callee: Function, count: number): string[] {
  const { stackTraceLimit, prepareStackTrace } = Error as {
    stackTraceLimit: number;
    prepareStackTrace: unknown;
  };
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Object.assign(Error, { stackTraceLimit: count, prepareStackTrace: (_: Error, sites: unknown) => sites });
  Error.captureStackTrace(holder, callee);
  const names = holder.stack!.map((site) => site.getFileName() ?? '');
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return names.map((name) => (name.startsWith('file:') ? fileURLToPath(name) : name));
}
