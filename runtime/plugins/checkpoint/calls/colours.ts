import { SHOWS_VALUES } from '../../../effects/io/transcript.js';
import type { TaskInfo } from '../../../manifest.js';
import type { Setup } from '../../../shared/board.js';
import type { Effects } from './body.js';
import type { RecordQuery } from './queries.js';

type Terminal = Setup['terminal'];

const ESCAPE = '\x1b[';

/** Text is serialised with one byte to a character, or with two. */
function hasEscape(output: Buffer): boolean {
  return output.includes(ESCAPE, 0, 'latin1') || output.includes(Buffer.from(ESCAPE, 'utf16le'));
}

/** On a terminal the console colours the values that it is given, and a package may colour what it returns. */
function mayColour(
  terminal: Terminal,
  task: TaskInfo,
  printed: readonly (Uint8Array | undefined)[],
): boolean {
  const { stdout, stderr } = terminal;
  if (!stdout && !stderr) return false;
  const shows = (screen: unknown, mark: string): boolean =>
    screen !== undefined && printed.some((bytes) => bytes && Buffer.from(bytes).includes(mark));
  return (
    (stdout !== undefined && task.code!.packages.length > 0) ||
    shows(stdout, SHOWS_VALUES.stdout) ||
    shows(stderr, SHOWS_VALUES.stderr)
  );
}

export function isColoured(
  terminal: Terminal,
  task: TaskInfo,
  printed: readonly (Buffer | undefined)[],
): boolean {
  return printed.some((bytes) => bytes && hasEscape(bytes)) || mayColour(terminal, task, printed);
}

/** Whether a record that was made through a pipe would now be wrong. The first release did not mark values. */
export function lacksColours(
  terminal: Terminal,
  task: TaskInfo,
  queries: readonly RecordQuery[],
  { output, earlyOutput }: Effects,
): boolean {
  if (queries.some(([kind]) => kind === 'terminal')) return false;
  const { stdout, stderr } = terminal;
  if (queries[0]?.[0] !== 'engine' && (output ?? earlyOutput) && (stdout ?? stderr)) return true;
  return mayColour(terminal, task, [output, earlyOutput]);
}
