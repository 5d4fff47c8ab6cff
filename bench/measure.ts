import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { Bench } from 'tinybench';
import { transpileFolder } from '../scripts/harness/build.js';
import { findDifference, type Observation, observe } from '../scripts/harness/observe.js';
import { createWorkspace, projectRoot } from '../scripts/harness/workspace.js';

export interface Variant {
  readonly name: string;
  /** The arguments of Node. */
  readonly command: readonly string[];
  /** How many processes run at once. The time is their mean. */
  readonly copies?: number;
}

export interface Timing {
  readonly medianMs: number;
  readonly runsMs: readonly number[];
}

/** A workspace with the sources of all that is measured and, under `plain/`, the same without types. */
export function prepareWorkspace(): string {
  const folders = ['samples', 'bench/peers', 'bench/graphs'];
  const workspace = createWorkspace(...folders);
  for (const folder of folders) transpileFolder(join(workspace, folder), join(workspace, 'plain', folder));
  return workspace;
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean([sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]);
}

/**
 * Times whole processes, from start to exit. The variants take turns, so that a drift in the machine's speed
 * touches all alike. Every run must give the output and the files of the first.
 */
export async function measure(
  workspace: string,
  variants: readonly Variant[],
  repeats: number,
): Promise<Record<string, Timing>> {
  let reference: Observation | undefined;
  // Without `async`, tinybench would call each function once more to see whether it returns a promise.
  const bench = new Bench({ iterations: 1, time: 0, warmup: false, throws: true });
  const runsMs = new Map(variants.map(({ name }) => [name, [] as number[]]));

  for (const { name, command, copies = 1 } of variants) {
    bench.add(
      name,
      async () => {
        const folders = Array.from({ length: copies }, (_, copy) => join(workspace, `work-${copy}`));
        const runs = await Promise.all(folders.map((cwd) => observe(command, { cwd })));
        for (const run of runs) {
          const problem = run.status === 0 ? findDifference((reference ??= run), run) : run.stderr;
          if (problem !== undefined)
            throw new Error(`${name} went wrong on ${command.join(' ')}: ${problem}`);
        }
        return { overriddenDuration: mean(runs.map(({ ms }) => ms)) };
      },
      { async: true },
    );
  }

  for (let round = 0; round < repeats; round++) {
    bench.reset();
    for (const { name, result } of await bench.run()) {
      if (result.state === 'completed') runsMs.get(name)!.push(result.latency.mean);
    }
  }
  return Object.fromEntries(
    [...runsMs].map(([name, runs]) => [name, { medianMs: median(runs), runsMs: runs }]),
  );
}

export function writeResult(name: string, content: string): void {
  const folder = join(projectRoot, 'bench/results');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), content);
  console.log(`Wrote bench/results/${name}`);
}

export function writeJson(name: string, results: object): void {
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), node: process.version };
  writeResult(name, `${JSON.stringify({ machine, ...results }, null, 2)}\n`);
}
