// This file stands beside the entry file, so these paths hold whether or not the two are bundled into one.
export const RUNTIME = new URL('.', import.meta.url);
export const COORDINATOR = new URL('entries/coordinator.cjs', import.meta.url);
export const SCOUT = new URL('entries/scout.cjs', import.meta.url);
export const BROKER_CHECK = new URL('plugins/cluster/check-thread.js', import.meta.url);
export const DISPATCHER = new URL('plugins/cluster/master/thread.js', import.meta.url);
export const MONITOR = new URL('plugins/monitor/session.js', import.meta.url);
export const PROGRESS = new URL('plugins/monitor/progress/guard.js', import.meta.url);
export const FILE_RETIREMENT = new URL('effects/files/retire.js', import.meta.url);
export const WARM = new URL('plugins/warm/main.js', import.meta.url);
export const CHECKPOINT = new URL('plugins/checkpoint/main.js', import.meta.url);
