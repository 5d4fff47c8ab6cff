// Most calls of a large run are members of a frame that needed no other call. Their events are written piece by piece.
import type { TracedCall } from '../run.js';
import { Category } from './format.js';
import type { JsonBytes } from './json-bytes.js';

const TEXTS = {
  ts: ',"ts":',
  dur: ',"dur":',
  id: ',"args":{"id":',
  task: ',"task":',
  issued: ',"state":"returned","needs":[],"issued":{"time":',
  flight: ',"flight":',
  worker: '},"ran":{"worker":',
  start: ',"start":',
  end: ',"end":',
  order: '},"visit":{"order":',
  reached: ',"reached":',
  retired: ',"retired":',
  mark: ',"mark":',
  args: ',"args":',
  result: ',"result":',
  frame: ',"frame":',
  closing: '}}}',
};
const PIECES = Object.fromEntries(
  Object.entries(TEXTS).map(([name, text]) => [name, Buffer.from(text)]),
) as Record<keyof typeof TEXTS, Buffer>;

/** All that comes before the track, in the events of a task's calls. */
export function openingOf(name: string): Buffer {
  return Buffer.from(`,\n{"name":${JSON.stringify(name)},"cat":"${Category.task}","ph":"X","pid":1,"tid":`);
}

/** Writes the call's slice, with the call as `JSON.stringify` would have it. Gives false for any other kind of call. */
export function writeMember(out: JsonBytes, opening: Buffer, track: number, call: TracedCall): boolean {
  const { id, task, needs, issued } = call;
  const { order, reached, retired, mark, fence, args, result, output, frame } = call.visit!;
  if (frame === undefined || !issued || needs.length > 0 || fence !== undefined || output !== undefined)
    return false;
  const { worker, start, end } = call.ran!;
  const ts = Math.round(1000 * start);
  out.whole(opening, track).whole(PIECES.ts, ts);
  out.whole(PIECES.dur, Math.round(1000 * end) - ts);
  out.whole(PIECES.id, id).whole(PIECES.task, task);
  out.time(PIECES.issued, issued.time).whole(PIECES.flight, issued.flight);
  out.whole(PIECES.worker, worker).time(PIECES.start, start).time(PIECES.end, end);
  out.whole(PIECES.order, order).time(PIECES.reached, reached).time(PIECES.retired, retired);
  if (mark !== undefined) out.whole(PIECES.mark, mark);
  out.string(PIECES.args, args);
  if (result !== undefined) out.string(PIECES.result, result);
  out.whole(PIECES.frame, frame).piece(PIECES.closing);
  return true;
}
