import test from 'ava';
import { Action, type Output } from '../../runtime/effects/io/transcript.js';
import { LiveOutput } from '../../runtime/main/live.js';
import type { Graph } from '../../runtime/values/codec/index.js';
import type { Board } from '../../runtime/shared/board.js';
import { Feed } from '../../runtime/shared/feed.js';
import { CallState } from '../../runtime/shared/slots.js';
import { Broadcast } from '../../runtime/worker/broadcast.js';

test('a call that is sent round again while it is awaited prints each piece once', (t) => {
  const slots = { state: () => CallState.Running, get: () => 0, has: () => false };
  const setup = { feeds: Feed.createBuffer(1), workers: 1 };
  const board = { slots, setup, folderOf: () => '' } as unknown as Board;
  const live = new LiveOutput(board, 0, { spans: [] } as unknown as Graph, () => true);
  for (const length of [2, 3]) {
    const data = Array.from({ length }, () => Buffer.alloc(0));
    const output: Output = { methods: [], settings: '', actions: data.map(() => Action.streamOut), data };
    new Broadcast(board, 0).catchUp(output);
    live.poll();
    t.is(live.printed, length);
  }
});
