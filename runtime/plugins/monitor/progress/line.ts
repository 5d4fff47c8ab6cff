// On the coordinator's thread, whose timers run while the main program blocks.
import type { Board } from '../../../shared/board.js';
import { CallState, WINDOW } from '../../../shared/slots.js';
import { formatCount } from '../words.js';
import { Screen } from './screen.js';

const FIRST_AFTER_S = 1;
const TICK_MS = 100;
/** A program that has stopped calling tasks may be reading from the terminal. */
const QUIET_TICKS = 10;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

function countCalls(board: Board): { finished: number; running: number; waiting: number; busy: number } {
  const counts = { finished: 0, running: 0, waiting: 0, busy: board.hosts.busy.get() };
  const issued = board.scout.issued.get();
  const isFlying = board.program.cancelled.get() < board.scout.started.get();
  const first = Math.max(board.program.retired.get(), board.scout.firstCall.get(), issued - WINDOW);
  for (let call = first; isFlying && call < issued; call++) {
    const state = board.slots.state(call);
    if (state === CallState.Running || state === CallState.Suspended) counts.running++;
    else if (state === CallState.Returned || state === CallState.Threw) counts.finished++;
    else counts.waiting++;
  }
  for (let worker = 0; worker < board.setup.workers; worker++)
    if (board.workers[worker].current.get() > 0) counts.busy++;
  return counts;
}

export function showProgress(board: Board, buffer: SharedArrayBuffer): void {
  const screen = new Screen(buffer);
  const { workers, terminal } = board.setup;
  const columns = terminal.stderr?.columns || 80;
  let [ticks, lastDone, lastActive] = [0, 0, 0];
  setInterval(() => {
    ticks++;
    const seconds = process.uptime();
    if (seconds < FIRST_AFTER_S) return;
    const { finished, running, waiting, busy } = countCalls(board);
    const done = screen.done[0] + finished;
    if (running + waiting > 0 || done !== lastDone) [lastDone, lastActive] = [done, ticks];
    if (ticks - lastActive > QUIET_TICKS) return screen.draw(undefined);
    const calls = `${formatCount(done)} done, ${running} running, ${formatCount(waiting)} waiting`;
    const text = ` ${calls} · ${busy}/${workers} workers busy · ${Math.floor(seconds)} s`.slice(
      0,
      columns - 2,
    );
    const spinner = SPINNER[ticks % SPINNER.length];
    screen.draw(process.env.NO_COLOR ? spinner + text : `\x1b[36m${spinner}\x1b[39;2m${text}\x1b[22m`);
  }, TICK_MS);
}
