// What the TypeScript of a GEL workflow imports. Only generated code calls this.
export type { Component } from '../component.js';
export type { Step } from './batch.js';
export { type Branch, type Flow, strip } from './branch.js';
export type { Call } from './call.js';
export type { Job } from './definition.js';
export { type Directory, type Joining, merge } from './directory.js';
export { cell } from './items.js';
export { runJob } from './job.js';
export { main, retire } from './main.js';
