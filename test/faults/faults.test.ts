import test from 'ava';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Random } from '../fuzz/random.js';
import { generated, ledger, sample, Trial, type Tally } from './trial.js';

const workspace = createWorkspace('samples');

for (const [subject, kills] of [
  [ledger(workspace), 2],
  [sample(workspace, 'cholesky'), 1],
  [generated(workspace, 1_000_000, 2), 1],
] as const) {
  test.serial(`${subject.name} ends as the sequential run does after SIGKILL`, async (t) => {
    const tally: Tally = { kills: 0, inSteps: 0, replayed: 0, failures: [] };
    await new Trial(workspace, subject, tally).run(new Random(1), kills, false);
    t.deepEqual(tally.failures, []);
    t.is(tally.kills, kills);
  });
}
