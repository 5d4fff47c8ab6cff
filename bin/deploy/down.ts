import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import { counted, type Deployment, forEachHost, problemOf, type Say } from './deployment.js';
import type { Sighting } from './host/protocol.js';
import type { HostConnection } from './session.js';
import { Tunnel } from './tunnel.js';

/** For a worker that is told to stop at once to clear its cache, and then for a killed one to go. */
const GRACE_MS = 5000;
const KILL_MS = 120_000;
const PATIENCE_MS = 3000;

/** Waits longer as time goes on, since each look may be a request to a batch system. */
export function pause(since: number): Promise<void> {
  return sleep(Math.min(5000, 200 + (Date.now() - since) / 5));
}

/** Ends the workers, and removes what the host keeps of them. */
export async function retire(
  session: HostConnection,
  workers: readonly Sighting[],
  isForced: boolean,
  say: (text: string) => void,
): Promise<void> {
  const idsOf = (some: readonly Sighting[]): string[] => some.map(({ id }) => id);
  const [ids, since, killed] = [idsOf(workers), Date.now(), new Set<string>()];
  let left = workers.filter(({ phase }) => phase !== 'over');
  let hasSaid = isForced;
  await session.call('order', idsOf(left), isForced ? 'stop' : 'drain');
  await session.call('kill', idsOf(workers.filter(({ isInDoubt }) => isInDoubt)));
  while (left.length > 0) {
    const waited = Date.now() - since;
    const isLate = isForced && waited > GRACE_MS;
    // One that has yet to start has nothing to drain.
    const overdue = left.filter(
      ({ id, phase, pulse }) => !killed.has(id) && (isLate || phase === 'queued' || !pulse),
    );
    await session.call('kill', idsOf(overdue));
    for (const { id } of overdue) killed.add(id);
    // Of a cancelled job, nothing more may ever be heard.
    left = left.filter(({ id, starter }) => !(killed.has(id) && starter.kind === 'template'));
    const names = left.map(({ name }) => name).join(', ');
    if (isLate && waited > KILL_MS)
      throw new ClusterProblem(`Cannot end ${names}. See ${left[0].log} there.`);
    if (!hasSaid && waited > PATIENCE_MS && left.length > 0) {
      say(
        `waiting for the calls on ${names} to end (to end them now, interrupt this and run "deploy down --force")`,
      );
      hasSaid = true;
    }
    await pause(since);
    const awaited = idsOf(left);
    left = (await session.call('list')).filter(({ id, phase }) => awaited.includes(id) && phase !== 'over');
  }
  await session.call('remove', ids);
}

export interface DownFlags {
  readonly force?: boolean;
  readonly forget?: boolean;
}

async function takeDown(deployment: Deployment, name: string, flags: DownFlags, say: Say): Promise<void> {
  const visit = deployment.state.get(name);
  if (!visit) return say(name, 'nothing is deployed');
  try {
    await deployment.visit(visit, async (session) => {
      const workers = await session.call('list');
      // Without its tunnel, a worker can hand in no result.
      const isCutOff = visit.tunnel !== undefined && !(await new Tunnel(visit.tunnel.socket).isOpen());
      try {
        await retire(session, workers, flags.force === true || isCutOff, (text) => say(name, text));
      } catch (error) {
        // Or the next `up` would meet the same jobs. One that starts after all finds no folder, and ends.
        if (flags.forget)
          await session.call(
            'remove',
            workers.map(({ id }) => id),
          );
        throw error;
      }
      const count = workers.filter(({ phase }) => phase !== 'over').length;
      say(name, count > 0 ? `stopped ${counted(count, 'worker')}` : 'no worker was running');
    });
  } catch (error) {
    const problem = problemOf(error);
    if (!flags.forget)
      throw new ClusterProblem(
        `${problem}\nIf the host or its jobs are gone for good, run "deploy down --forget ${name}".`,
      );
    say(name, `forgotten, though its workers may still run. ${problem}`);
  }
  if (visit.tunnel) await new Tunnel(visit.tunnel.socket).close();
  deployment.state.forget(name);
}

/** Gives whether all went well. */
export function down(
  deployment: Deployment,
  patterns: readonly string[],
  flags: DownFlags,
  [say, complain]: readonly [Say, Say],
): Promise<boolean> {
  const names = deployment.known(patterns);
  return deployment.state.change(() =>
    forEachHost(names, complain, (name) => takeDown(deployment, name, flags, say)),
  );
}
