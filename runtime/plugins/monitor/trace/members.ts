// Most calls of a large run are members of a frame that needed no other call. Their events are written piece by piece.
import type { TracedCall } from '../run.js';
import { Category } from './format.js';
import type { JsonBytes } from './json-bytes.js';

/** What comes before each number, and whether that is a time. One loop over these is far less for V8 to compile. */
const NUMBERS = (
  [
    [',"ts":'],
    [',"dur":'],
    [',"args":{"id":'],
    [',"task":'],
    [',"state":"returned","needs":[],"issued":{"time":', true],
    [',"flight":'],
    ['},"ran":{"worker":'],
    [',"start":', true],
    [',"end":', true],
    ['},"visit":{"order":'],
    [',"reached":', true],
    [',"retired":', true],
    [',"frame":'],
    [',"mark":'],
  ] as const
).map(([text, isTime = false]) => ({ before: Buffer.from(text), isTime }));
const [ARGS, RESULT, CLOSING] = [',"args":', ',"result":', '}}}'].map((text) => Buffer.from(text));

/** All that comes before the track, in the events of a task's calls. */
export function openingOf(name: string): Buffer {
  return Buffer.from(`,\n{"name":${JSON.stringify(name)},"cat":"${Category.task}","ph":"X","pid":1,"tid":`);
}

/** Writes the call's slice, with all that `JSON.stringify` would write of the call. Gives false for any other kind of call. */
export function writeMember(out: JsonBytes, opening: Buffer, track: number, call: TracedCall): boolean {
  const { id, task, needs, issued } = call;
  const { order, reached, retired, mark, fence, args, result, output, frame, parent } = call.visit!;
  if (frame === undefined || !issued || needs.length > 0 || (fence ?? output ?? parent) !== undefined)
    return false;
  const { worker, start, end } = call.ran!;
  const ts = Math.round(1000 * start);
  const dur = Math.round(1000 * end) - ts;
  const numbers = [
    ts,
    dur,
    id,
    task,
    issued.time,
    issued.flight,
    worker,
    start,
    end,
    order,
    reached,
    retired,
    frame,
    mark ?? 0,
  ];
  out.number(opening, track, false);
  for (let i = 0; i < NUMBERS.length - Number(mark === undefined); i++)
    out.number(NUMBERS[i].before, numbers[i], NUMBERS[i].isTime);
  out.string(ARGS, args);
  if (result !== undefined) out.string(RESULT, result);
  out.piece(CLOSING);
  return true;
}
