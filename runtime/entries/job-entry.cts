// Piscina loads its file with `require`. Node 20 aborts the process if a thread is stopped while it requires an ES module.
import type job from './job.js' with { 'resolution-mode': 'import' };

export = async (order: Parameters<typeof job>[0]): Promise<never> =>
  (await import('./job.js')).default(order);
