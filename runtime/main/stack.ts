function listPlaces(_: Error, sites: NodeJS.CallSite[]): string[] {
  return sites.filter((site) => !site.isAsync()).map((site) => `${site.getFileName()}:${site.getPosition()}`);
}

/** The places on the stack, from the caller of `entry` outwards. They are only for comparing. */
export function callSites(entry: Function): string[] {
  const { stackTraceLimit, prepareStackTrace } = Error as {
    stackTraceLimit: number;
    prepareStackTrace: unknown;
  };
  Object.assign(Error, { stackTraceLimit: Infinity, prepareStackTrace: listPlaces });
  const holder = { stack: [] };
  Error.captureStackTrace(holder, entry);
  const { stack } = holder;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return stack;
}

/** Where in the user's source the task that called `entry` was called, as `file:line:column`. */
export function callerOfTask(entry: Function): string | undefined {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, entry);
  const [, , ...callers] = String(holder.stack).split('\n');
  return callers.map((line) => /(?:\(|at (?!.*\())(?!node:)(.+:\d+:\d+)\)?$/.exec(line)?.[1]).find(Boolean);
}
