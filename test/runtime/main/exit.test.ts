import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

const { cwd, main } = build(
  'exit',
  `/** @task */ function square(n: number) { return n * n; }
  for (const n of [1, 2, 3]) console.log(square(n));`,
);

// Node can lose a termination that comes while a thread loads a module. This makes one more worker, which joins the
// run when it is over, and which nothing terminates or wakes.
const latecomer = join(cwd, 'latecomer.mjs');
writeFileSync(
  latecomer,
  `import { syncBuiltinESMExports } from 'node:module';
  import threads from 'node:worker_threads';
  const { Worker } = threads;
  let setup, job;
  threads.Worker = class extends Worker {
    constructor(entry, options) {
      super(entry, options);
      setup = options.workerData;
      job = new URL('job-entry.cjs', entry).href;
    }
  };
  syncBuiltinESMExports();
  await import(${JSON.stringify(main)});
  const code = \`const { job, setup } = require('node:worker_threads').workerData;
    import(job).then((entry) => entry.default({ setup, thread: 0 }));\`;
  setImmediate(() => {
    process.emit('exit', 0);
    new Worker(code, { eval: true, workerData: { job, setup } }).on('exit', (code) => console.log('ended', code));
  });`,
);

test('a worker that is still loading when the run ends does not keep the process alive', async (t) => {
  const env = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_INLINE: 'never' };
  t.like(await runNode([latecomer], { cwd, env, timeoutMs: 120_000 }), {
    status: 0,
    stdout: '1\n4\n9\nended 0\n',
  });
});
