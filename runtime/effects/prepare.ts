import { installFileView } from './files/view.js';
import { installGuards } from './io/guards.js';
import { captureWrite, installOutputCapture } from './io/output.js';
import type { Setup } from '../shared/board.js';

/** Makes this thread safe for the user's code: nothing that it does there is real yet. */
export function prepareThread({ terminal }: Setup, role: 'scout' | 'worker'): void {
  installOutputCapture(terminal);
  installFileView({ writeStandardStream: captureWrite });
  installGuards(role);
}
