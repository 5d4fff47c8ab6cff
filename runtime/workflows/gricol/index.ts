// `superscalar/gricol`: what the program of a study imports.
export { firstRound, join, nextRound, pointsBehind, receive, release, slotsBehind } from './control.js';
export { Execution } from './execution.js';
export type { Gathering } from './modules.js';
export { type PlannedSweep, readPlan } from './plan.js';
export { type Item, label, type Point, route, type RunSlot, type Slot } from './points.js';
export { tabulate } from './rows.js';
export { type Outcome, solve } from './run.js';
export { slotOf, sweep } from './sweep.js';
