import { installFileView } from './files/view.js';
import { installGuards } from './io/guards.js';
import { captureWrite, installOutputCapture } from './io/output.js';
import { patchChildProcesses } from './sandbox/patch.js';
import { setStandardStreams } from './sandbox/stand-ins.js';
import type { Setup } from '../shared/board.js';

// Each makes its thread safe for the user's code: nothing that it does there is real yet.

export function prepareWorker({ terminal }: Pick<Setup, 'terminal'>): void {
  installOutputCapture(terminal);
  installFileView({ writeStandardStream: captureWrite });
  setStandardStreams(terminal.streams);
  patchChildProcesses();
  installGuards('worker');
}

/** The scout starts no program, so its bundle does without the sandbox. */
export function prepareScout({ terminal }: Setup): void {
  installOutputCapture(terminal);
  installFileView({ writeStandardStream: captureWrite });
  installGuards('scout');
}
