// A pool thread formats and records what a task prints; the main thread prints it when the call retires.

export { captureWrite, installOutputCapture, onOutput, takeOutput } from './capture.js';
export { canReplayOutput, replayOutput } from './replay.js';
export { describeTerminal, type Terminal } from './terminal.js';
export type { Output } from './transcript.js';
