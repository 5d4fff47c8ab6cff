// What the TypeScript of a GEL workflow imports. Only generated code calls this.
export type { Step } from './batch.js';
export { type Branch, type Flow, type Job, strip } from './branch.js';
export { type Directory, merge } from './directory.js';
export { type Call, runJob } from './job.js';
export { main, removeObsolete } from './main.js';
