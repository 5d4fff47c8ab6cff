import { peakOverlap } from '../../scripts/harness/events.js';
import { needing } from '../runtime/monitor/tools.js';
import { addWideWorker, RemoteLab, test } from './remote-lab.js';

(needing('mpirun').path ? test : needing('mpirun').test)(
  'remote runs get their cores and licences, and are stale after an edit of what they read',
  async (t) => {
    await addWideWorker(3);
    const lab = new RemoteLab(t, {
      's.gricol.yaml': `
licences: { solver: 1 }
blocks:
  mpi:
    parameters: { i: [1, 2, 3] }
    compute:
      command: [mpirun, -n, '\${cores}', printenv, OMPI_COMM_WORLD_SIZE]
      env: { OMPI_ALLOW_RUN_AS_ROOT: 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1 }
      resources: { cores: 2 }
  licensed:
    parameters: { i: [1, 2, 3] }
    compute: { command: [./bin/tool], resources: { licences: [solver] } }`,
      'bin/tool': '#!/bin/sh\n. "$(dirname "$0")/k.sh"\nsleep 0.05\necho $K\n',
      'bin/k.sh': 'K=1',
    }).build();
    t.like(await lab.remotely(0), { status: 0, stderr: '' });
    t.deepEqual(lab.reasons, []);
    t.is(lab.fileOf(lab.runs('mpi')[0]), '2\n2\n');
    t.is(peakOverlap(lab.calls('mpi')), 1);
    t.is(peakOverlap(lab.calls('licensed')), 1);
    lab.write({ 'bin/k.sh': 'K=2' });
    t.is((await lab.remotely(0)).stdout, 'mpi: 3 already finished\nlicensed: 3 ran\n');
    t.is(lab.fileOf(lab.runs('licensed')[0]), '2\n');
  },
);
