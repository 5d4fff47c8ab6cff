// An editor without its page, for tests that run workflows.
import type { ExecutionContext } from 'ava';
import { isUnderWay, type LaunchStatus } from '../../bin/editor/model/run-protocol.js';
import type { Workspace } from '../compiler/workspace.js';
import { until } from '../deploy/machine.js';
import { startEditor } from './harness.js';

/** Jobs can reach the workspace as $HERE. */
export async function serveWorkflow(t: ExecutionContext, space: Workspace, file: string) {
  const { request: ask, service } = await startEditor(t, file, space.root, { HERE: space.root });
  // A run would outlive the test.
  t.teardown(() => ask('runs.stop', {}).catch(() => {}) as Promise<void>);
  return {
    ask,
    pid: service.child.pid!,
    /** By default, until it has ended. */
    async follow(
      kind: 'run' | 'trial',
      holds = (status: LaunchStatus): boolean => !isUnderWay(status),
    ): Promise<LaunchStatus> {
      let status: LaunchStatus | undefined;
      await until(`the ${kind}`, async () => {
        status = (await ask('runs.state', {}))[kind];
        return status && (holds(status) || !isUnderWay(status));
      });
      if (!holds(status!)) throw new Error(`It has ended too early: ${JSON.stringify(status)}`);
      return status!;
    },
    async read(path: string): Promise<string> {
      return Buffer.from(
        (await ask('outputs.read', { path, offset: 0, length: 1000 })).data,
        'base64',
      ).toString();
    },
    async end(): Promise<void> {
      service.child.kill('SIGKILL');
      await service.ended;
    },
  };
}
