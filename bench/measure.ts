import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Bench } from 'tinybench';
import { buildWithCommand, transpileFolder } from '../scripts/harness/build.js';
import { findDifference, type Observation, observe } from '../scripts/harness/observe.js';
import { createWorkspace, projectRoot } from '../scripts/harness/workspace.js';

export interface Variant {
  readonly name: string;
  /** The arguments of Node. */
  readonly command: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** How many processes run at once. The time is their mean. */
  readonly copies?: number;
  /** Variants of one group must give the same output and files. By default there is one group. */
  readonly group?: string;
  /** A run that takes longer has missed its target too far to be waited for. Its median is `NaN`. */
  readonly patienceMs?: number;
}

export interface Timing {
  readonly medianMs: number;
  readonly runsMs: readonly number[];
  /** The medians of what the program measured itself, and printed with `report`. */
  readonly figures: Readonly<Record<string, number>>;
  /** What every run printed. */
  readonly stdout: string;
}

const figureLine = /^# (\S+) (.+)\n/gm;

/** A workspace with the sources of all that is measured and, under `plain/`, the same without types. */
export function prepareWorkspace(...others: string[]): string {
  const folders = ['samples', 'bench/peers', 'bench/graphs', 'bench/programs', ...others];
  const workspace = createWorkspace(...folders);
  for (const folder of folders) transpileFolder(join(workspace, folder), join(workspace, 'plain', folder));
  return workspace;
}

/** The files that run a program under `bench/` with its types stripped, and after `superscalar build`. */
export async function prepareProgram(workspace: string, name: string) {
  return {
    plain: join(workspace, 'plain/bench', `${name}.js`),
    built: await buildWithCommand(join(workspace, 'bench', `${name}.ts`), join(workspace, 'built', name)),
  };
}

/** Arguments of Node that add `peakMb` and `cpuMs` to a run's figures. */
export function withUsage(workspace: string): string[] {
  return ['--import', pathToFileURL(join(workspace, 'plain/bench/programs/usage.js')).href];
}

export function rounded(value: number, digits = 2): number {
  return Number(value.toFixed(digits));
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean([sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]);
}

/**
 * Times whole processes, from start to exit. The variants take turns, so that a drift in the machine's speed
 * touches all alike. Every run must give the output and the files of its group's first.
 */
export async function measure(
  workspace: string,
  variants: readonly Variant[],
  repeats: number,
): Promise<Record<string, Timing>> {
  const references = new Map<string | undefined, Observation>();
  // Without `async`, tinybench would call each function once more to see whether it returns a promise.
  const bench = new Bench({ iterations: 1, time: 0, warmup: false, throws: true });
  const stopped = new Set<string>();
  const runsMs = new Map(variants.map(({ name }) => [name, [] as number[]]));
  const figures = new Map(variants.map(({ name }) => [name, new Map<string, number[]>()]));

  for (const { name, command, env, group, copies = 1, patienceMs = 120_000 } of variants) {
    const seen = figures.get(name)!;
    bench.add(
      name,
      async () => {
        const folders = Array.from({ length: copies }, (_, copy) => join(workspace, `work-${copy}`));
        const runs = await Promise.all(
          folders.map((cwd) => observe(command, { cwd, env, timeoutMs: patienceMs })),
        );
        if (runs.some(({ ms }) => ms >= patienceMs)) {
          console.log(`${name} was stopped after ${patienceMs} ms: ${command.join(' ')}`);
          stopped.add(name);
          return { overriddenDuration: patienceMs };
        }
        for (const whole of runs) {
          for (const [, value, key] of whole.stderr.matchAll(figureLine))
            seen.set(key, [...(seen.get(key) ?? []), Number(value)]);
          const run = { ...whole, stderr: whole.stderr.replace(figureLine, '') };
          if (!references.has(group)) references.set(group, run);
          const problem =
            run.status === 0
              ? findDifference(references.get(group)!, run)
              : `ended with ${run.status}\n${run.stdout}${run.stderr}`;
          if (problem !== undefined)
            throw new Error(`${name} went wrong on ${command.join(' ')}: ${problem}`);
        }
        return { overriddenDuration: mean(runs.map(({ ms }) => ms)) };
      },
      { async: true },
    );
  }

  for (let round = 0; round < repeats; round++) {
    for (const name of stopped) bench.remove(name);
    bench.reset();
    for (const { name, result } of await bench.run()) {
      if (result.state === 'completed') runsMs.get(name)!.push(result.latency.mean);
    }
  }
  return Object.fromEntries(
    variants.map(({ name, group }) => {
      const runs = runsMs.get(name)!;
      const stdout = references.get(group)?.stdout ?? '';
      const medians = [...figures.get(name)!].map(([key, values]) => [key, median(values)] as const);
      return [
        name,
        {
          medianMs: stopped.has(name) ? NaN : median(runs),
          runsMs: runs,
          figures: Object.fromEntries(medians),
          stdout,
        },
      ];
    }),
  );
}

export function writeResult(name: string, content: string): void {
  const folder = join(projectRoot, 'bench/results');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), content);
  console.log(`Wrote bench/results/${name}`);
}

export function writeJson(name: string, results: object): void {
  const withoutOutput = (key: string, value: unknown) => (key === 'stdout' ? undefined : value);
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), node: process.version };
  writeResult(name, `${JSON.stringify({ machine, ...results }, withoutOutput, 2)}\n`);
}
