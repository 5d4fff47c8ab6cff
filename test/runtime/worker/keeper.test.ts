import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';

test('a worker that keeps dying before its first call is given up', async (t) => {
  const cwd = createWorkspace();
  const runtime = pathToFileURL(join(projectRoot, 'runtime')).href;
  writeFileSync(join(cwd, 'job.cjs'), `module.exports = () => { throw new Error('no start'); };`);
  writeFileSync(
    join(cwd, 'main.js'),
    `import { Board, Role } from '${runtime}/shared/board.ts';
    import { Keeper } from '${runtime}/worker/keeper.ts';
    const board = new Board({ workers: 1, manifest: { tasks: [] }, ...Board.createBuffers(1, 0) }, Role.Coordinator);
    // As if each thread had got as far as to say who it is.
    board.workers[0].threadId.get = () => 1;
    process.on('unhandledRejection', ({ message }) => {
      console.log(message);
      process.exit();
    });
    new Keeper(board, new URL('job.cjs', import.meta.url), () => {});`,
  );
  t.like(await runNode(['--import', 'tsx', 'main.js'], { cwd, timeoutMs: 60_000 }), {
    status: 0,
    stdout: 'no start\n',
  });
});
