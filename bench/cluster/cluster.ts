// Remote workers, all on this machine's loopback.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildWithCommand } from '../../scripts/harness/build.js';
import { Cluster, Service } from '../../scripts/harness/cluster.js';
import { findDifference, observe } from '../../scripts/harness/observe.js';
import { projectRoot } from '../../scripts/harness/workspace.js';
import {
  measure,
  median,
  prepareProgram,
  prepareWorkspace,
  rounded,
  withUsage,
  writeJson,
} from '../measure.js';
import { samples } from '../samples.js';
import { atLeast, atMost, type Target } from '../targets.js';

interface Part {
  readonly workers: number;
  measure(
    cluster: Cluster,
    workspace: string,
    repeats: number,
  ): Promise<{ figures: object; targets: Target[] }>;
}

const settingsFor = ({ url }: Cluster) => ({ SUPERSCALAR_CLUSTER: url, SUPERSCALAR_INLINE: 'never' });

const sleeping: Part = {
  workers: 16,
  async measure(cluster, workspace, repeats) {
    const [first, rest, ms] = [160, 1440, 200];
    const { built } = await prepareProgram(workspace, 'programs/naps');
    const variant = {
      name: 'remote',
      command: [built, `${first}`, `${rest}`, `${ms}`],
      env: settingsFor(cluster),
    };
    const { medianMs, figures } = (await measure(workspace, [variant], repeats)).remote;
    // The sequential run cannot take less than its sleeps.
    const [whole, started] = [((first + rest) * ms) / medianMs, (rest * ms) / figures.warmMs];
    return {
      figures: { whole, started },
      targets: [
        atLeast('16 workers, 200 ms tasks: speed-up from start to exit', whole, 14),
        atLeast('The same, once the workers have started', started, 14),
      ],
    };
  },
};

const empty: Part = {
  workers: 2,
  async measure(cluster, workspace, repeats) {
    const [warmUps, count] = [2000, 20_000];
    const { built } = await prepareProgram(workspace, 'programs/naps');
    const bare = join(workspace, 'plain/bench/peers/bare-jobs.js');
    const servers = [0, 1].map(() => new Service([process.execPath, bare, 'serve', cluster.url]));
    cluster.workers.push(...servers);
    await Promise.all(servers.map((server) => server.says(/ready/)));
    const counts = [`${warmUps}`, `${count}`];
    const timings = await measure(
      workspace,
      [
        { name: 'bullmq', command: [bare, 'send', cluster.url, ...counts] },
        { name: 'superscalar', command: [built, ...counts, '0'], env: settingsFor(cluster) },
      ],
      repeats,
    );
    const [jobs, calls] = [timings.bullmq, timings.superscalar].map(({ figures }) =>
      Math.round((1000 * count) / figures.warmMs),
    );
    return {
      figures: { jobsPerSecond: jobs, callsPerSecond: calls },
      targets: [atLeast('Empty tasks a second, over bare BullMQ jobs', calls / jobs, 1)],
    };
  },
};

/** In MB, from the lines of `--report`. */
function trafficIn(report: string): { toWorkers: number; home: number } {
  const sum = (pattern: RegExp): number =>
    [...report.matchAll(pattern)].reduce(
      (total, [, size, unit]) => total + Number(size) * 1000 ** (['B', 'kB', 'MB', 'GB'].indexOf(unit) - 2),
      0,
    );
  return { toWorkers: sum(/([\d.]+) (\w+) from/g), home: sum(/([\d.]+) (\w+) home/g) };
}

const locality: Part = {
  workers: 4,
  async measure(cluster, workspace, repeats) {
    const args = [...samples.matmul.args(workspace), `${this.workers}`];
    const programs = {
      placed: await buildWithCommand(
        join(workspace, 'samples/matmul/main.ts'),
        join(workspace, 'built/matmul'),
      ),
      inTurn: (await prepareProgram(workspace, 'programs/matmul-in-turn')).built,
    };
    const cwd = join(workspace, 'work');
    const expected = await observe([join(workspace, 'plain/samples/matmul/main.js'), ...args], {
      cwd,
      timeoutMs: 120_000,
    });
    const moved = async (program: string) => {
      const runs = [];
      for (let round = 0; round < repeats; round++) {
        const run = await observe([program, ...args], {
          cwd,
          env: { ...settingsFor(cluster), SUPERSCALAR_REPORT: '1' },
          timeoutMs: 120_000,
        });
        const problem = findDifference(expected, {
          ...run,
          stderr: run.stderr.replace(/^superscalar: w\d+ ran .*\n/gm, ''),
        });
        if (problem) throw new Error(`${program}: ${problem}`);
        runs.push(trafficIn(run.stderr));
      }
      return {
        toWorkers: median(runs.map(({ toWorkers }) => toWorkers)),
        home: median(runs.map(({ home }) => home)),
      };
    };
    const [placed, inTurn] = [await moved(programs.placed), await moved(programs.inTurn)];
    const all = ({ toWorkers, home }: typeof placed): number => toWorkers + home;
    return {
      figures: { placed, inTurn },
      targets: [
        atMost('matmul: bytes moved to workers, over round-robin', placed.toWorkers / inTurn.toWorkers, 0.5),
        atMost('matmul: the same with the results that go home', all(placed) / all(inTurn), 0.5),
      ],
    };
  },
};

/** The peak memory of a process and of its children, in MB. */
function peaksOf(pid: number): number[] {
  try {
    const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024e-6;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return [own, ...children.flatMap((child) => peaksOf(Number(child)))];
  } catch {
    return []; // It has just ended.
  }
}

const large: Part = {
  workers: 2,
  async measure(cluster, workspace) {
    const { plain, built } = await prepareProgram(workspace, 'programs/large-file');
    let workerMb = 0;
    const watch = setInterval(
      () => (workerMb = Math.max(workerMb, ...cluster.workers.flatMap(({ child }) => peaksOf(child.pid!)))),
      50,
    );
    const variants = [
      { name: 'sequential', command: [plain, '1000'] },
      { name: 'remote', command: [...withUsage(workspace), built, '1000'], env: settingsFor(cluster) },
    ];
    const { sequential, remote } = await measure(workspace, variants, 1).finally(() => clearInterval(watch));
    const masterMb = remote.figures.peakMb;
    return {
      figures: { masterMb, workerMb, timeOverSequential: remote.medianMs / sequential.medianMs },
      targets: [
        atMost('A 1 GB file: peak MB of the master', masterMb, 300),
        atMost("A 1 GB file: peak MB of any worker's process", workerMb, 300),
      ],
    };
  },
};

const scale: Part = {
  workers: 0,
  async measure(cluster, workspace) {
    const [workers, count] = [1000, 20_000];
    const { built } = await prepareProgram(workspace, 'programs/naps');
    const script = join(projectRoot, 'bench/cluster/simulated.ts');
    const simulator = new Service([process.execPath, '--import', 'tsx', script, cluster.url, `${workers}`], {
      cwd: projectRoot,
    });
    cluster.workers.push(simulator);
    await simulator.says(/ready/);
    const figures: Record<string, object> = {};
    for (const ms of [1000, 300, 100, 10]) {
      const command = [built, `${4 * workers}`, `${count}`, `${ms}`];
      const { warmMs, warmCpuMs } = (
        await measure(workspace, [{ name: 'run', command, env: settingsFor(cluster) }], 1)
      ).run.figures;
      figures[`${ms} ms`] = {
        callsPerSecond: Math.round((1000 * count) / warmMs),
        workersKeptBusy: Math.round((count * ms) / warmMs),
        masterMicrosecondsPerCall: rounded((1000 * warmCpuMs) / count, 0),
      };
    }
    return { figures, targets: [] };
  },
};

const PARTS: Record<string, Part> = { sleeping, empty, locality, large, scale };
export const clusterParts = Object.keys(PARTS);

export async function benchCluster(names: readonly string[], repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const results: Record<string, object> = {};
  const targets: Target[] = [];
  for (const name of names) {
    const cluster = await Cluster.start();
    try {
      await Promise.all(
        Array.from({ length: PARTS[name].workers }, (_, index) =>
          cluster.addWorker(`w${index}`, { hidden: workspace }),
        ),
      );
      const found = await PARTS[name].measure(cluster, workspace, repeats);
      console.log(name, (results[name] = found.figures));
      targets.push(...found.targets);
    } finally {
      await cluster.stop();
    }
  }
  writeJson('cluster.json', { results, targets });
  return targets;
}
