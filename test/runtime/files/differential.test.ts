import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { FileTimeline } from '../../../runtime/effects/files/timeline.js';
import { type Call, calls, populate, runCalls } from './random-calls.js';
import { really, type Run, snapshot, Workspace } from './support.js';

const seed = 20;
const scale = Number(process.env.FUZZ_SCALE ?? 1);

function start(space: Workspace): void {
  space.reset();
  really(populate);
}

function sequentially(space: Workspace, scripts: Call[][]): unknown {
  start(space);
  return [really(() => scripts.map(runCalls)), snapshot(space.cwd)];
}

function retireOrRepeat(space: Workspace, run: Run<unknown[]>, script: Call[]): unknown {
  return space.retire(run) ? run.value : really(() => runCalls(script));
}

test.serial('a call that runs ahead leaves the disk alone, and retires as if it had run in place', (t) => {
  const space = new Workspace(t);
  let retired = 0;
  const property = fc.property(calls, (script) => {
    const expected = sequentially(space, [script]);
    start(space);
    const before = snapshot(space.cwd);
    const run = space.ahead(() => runCalls(script));
    assert.deepEqual(snapshot(space.cwd), before);
    if (run.abandoned !== undefined) return;
    assert.ok(space.retire(run));
    assert.deepEqual([[run.value], snapshot(space.cwd)], expected);
    retired++;
  });
  fc.assert(property, { seed, numRuns: 400 * scale });
  t.true(retired > 200 * scale, `${retired} retired`);
});

test.serial('a call that ran too early retires only if it made no difference', (t) => {
  const space = new Workspace(t);
  const property = fc.property(calls, calls, (earlier, script) => {
    const expected = sequentially(space, [earlier, script]);
    start(space);
    const run = space.ahead(() => runCalls(script));
    const results = [really(() => runCalls(earlier)), retireOrRepeat(space, run, script)];
    assert.deepEqual([results, snapshot(space.cwd)], expected);
  });
  t.notThrows(() => fc.assert(property, { seed, numRuns: 400 * scale }));
});

test.serial('calls that inherit from one another all retire', (t) => {
  const space = new Workspace(t);
  const property = fc.property(fc.array(calls, { minLength: 2, maxLength: 4 }), (all) => {
    start(space);
    const timeline = new FileTimeline({
      folder: space.newFolder(),
      cwd: () => space.cwd,
      onUnknown: assert.fail,
    });
    const runs = all.flatMap((script, call) => {
      timeline.issue(call, []);
      const run = space.ahead(() => runCalls(script), { inherited: timeline.inheritedBy(call) });
      if (run.abandoned !== undefined) return [];
      assert.ok(!timeline.isStale(call, run.record));
      timeline.finished(call, run.record);
      return [{ script, call, run }];
    });
    for (const { call, run } of runs) {
      assert.ok(space.retire(run), `call ${call} holds`);
      timeline.retired(call);
    }
    timeline.close();
    const actual = [runs.map(({ run }) => run.value), snapshot(space.cwd)];
    assert.deepEqual(
      actual,
      sequentially(
        space,
        runs.map(({ script }) => script),
      ),
    );
  });
  t.notThrows(() => fc.assert(property, { seed, numRuns: 200 * scale }));
});
