// This file stands beside the entry file, so these paths hold whether or not the two are bundled into one.
export const RUNTIME = new URL('.', import.meta.url);
export const COORDINATOR = new URL('threads/coordinator.cjs', import.meta.url);
export const SCOUT = new URL('threads/scout.cjs', import.meta.url);
export const BROKER_CHECK = new URL('cluster/check-thread.js', import.meta.url);
export const DISPATCHER = new URL('cluster/master/thread.js', import.meta.url);
export const MONITOR = new URL('monitor/session.js', import.meta.url);
export const PROGRESS = new URL('monitor/progress/guard.js', import.meta.url);
export const FILE_RETIREMENT = new URL('files/retire.js', import.meta.url);
export const CHECKPOINT = new URL('checkpoint/main.js', import.meta.url);
