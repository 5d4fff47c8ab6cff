// Programs made of real libraries, each against a version for piscina, at several lengths.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildWithCommand } from '../../scripts/harness/build.js';
import { projectRoot } from '../../scripts/harness/workspace.js';
import { mean, measure, prepareWorkspace, rounded, writeJson } from '../measure.js';
import { atLeast, type Target } from '../targets.js';
import { inputFiles, type InputKind } from './inputs.js';

const INPUTS: Record<string, InputKind> = {
  minify: 'js',
  icons: 'svg',
  styles: 'css',
  manual: 'md',
  pictures: 'png',
  ridge: 'table.json',
  sales: 'csv',
  archive: 'log',
  links: 'html',
  transpile: 'js',
  revisions: 'txt',
  lookup: 'products.json',
};

export const realNames = Object.keys(INPUTS);

export interface RealOptions {
  /** Lengths of the sequential run. */
  readonly seconds: readonly number[];
  readonly repeats: number;
}

const FEWEST_ITEMS = 4;
/** A shorter run is judged only against the sequential one. */
const SHORTEST_RACE_S = 1;
const BEARABLE_LOSS_MS = 50;

/** The libraries are many, and nothing else needs them, so they have a lock file of their own. */
export function prepare(): string {
  const folder = join(projectRoot, 'bench/real');
  if (!existsSync(join(folder, 'node_modules')))
    execSync('npm ci --no-audit --no-fund --ignore-scripts', { cwd: folder, stdio: 'inherit' });
  const workspace = prepareWorkspace('bench/real/programs', 'bench/real/peers');
  for (const root of [workspace, join(workspace, 'plain')])
    symlinkSync(join(folder, 'node_modules'), join(root, 'bench/real/node_modules'), 'junction');
  return workspace;
}

export function argumentsFor(workspace: string, name: string, count: number): string[] {
  const folder = join(workspace, 'inputs');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [file, content] of inputFiles(INPUTS[name], count)) writeFileSync(join(folder, file), content);
  return [folder, `${count}`];
}

/** Gives the number of items for a length in ms. A library speeds up as it warms, so the latest trials count. */
export async function calibrate(workspace: string, name: string, plain: string, longestMs: number) {
  const trials: { count: number; ms: number }[] = [];
  for (
    let count = FEWEST_ITEMS;
    trials.length < 2 || trials.at(-1)!.ms < Math.min(longestMs, 3000) / 2;
    count *= 3
  ) {
    const command = [plain, ...argumentsFor(workspace, name, count)];
    trials.push({ count, ms: (await measure(workspace, [{ name: 'trial', command }], 1)).trial.medianMs });
  }
  return (wantedMs: number): number => {
    const next = trials.findIndex(({ ms }) => ms >= wantedMs);
    const [low, high] = next === -1 ? trials.slice(-2) : [trials[next - 1], trials[next]];
    if (low === undefined) return FEWEST_ITEMS;
    return Math.round(low.count + ((high.count - low.count) * (wantedMs - low.ms)) / (high.ms - low.ms));
  };
}

/** The files that run it with its types stripped, on piscina, and after `superscalar build`. */
export async function prepareReal(workspace: string, name: string) {
  const [plain, peer] = ['programs', 'peers'].map((kind) =>
    join(workspace, 'plain/bench/real', kind, `${name}.js`),
  );
  const folder = join(workspace, 'bench/real');
  const built = await buildWithCommand(join(folder, 'programs', `${name}.ts`), join(folder, 'built', name));
  return { plain, peer, built };
}

async function measureProgram(workspace: string, name: string, { seconds, repeats }: RealOptions) {
  const { plain, peer, built } = await prepareReal(workspace, name);
  const countFor = await calibrate(workspace, name, plain, 1000 * Math.max(...seconds));
  const results = [];
  for (const length of seconds) {
    const count = countFor(1000 * length);
    const args = argumentsFor(workspace, name, count);
    const variants = Object.entries({ sequential: plain, superscalar: built, piscina: peer }).map(
      ([variant, file]) => ({ name: variant, command: [file, ...args] }),
    );
    const timings = await measure(workspace, variants, repeats);
    const [sequentialMs, ourMs, piscinaMs] = variants.map((variant) => timings[variant.name].medianMs);
    results.push({ name, length, count, sequentialMs, ourMs, piscinaMs });
  }
  return results;
}

export async function benchReal(names: readonly string[], options: RealOptions): Promise<Target[]> {
  const workspace = prepare();
  const results = [];
  for (const name of names) {
    console.log(`Measuring ${name}`);
    results.push(...(await measureProgram(workspace, name, options)));
  }
  console.log(
    `\nSpeed-ups over the sequential run, from medians of ${options.repeats}. All outputs are equal.`,
  );
  console.table(
    results.map(({ name, count, sequentialMs, ourMs, piscinaMs }) => ({
      program: name,
      items: count,
      'sequential s': rounded(sequentialMs / 1000),
      superscalar: rounded(sequentialMs / ourMs),
      piscina: rounded(sequentialMs / piscinaMs),
    })),
  );
  writeJson('real.json', { repeats: options.repeats, results });
  const overSequential = results.map(({ sequentialMs, ourMs }) =>
    ourMs - sequentialMs <= BEARABLE_LOSS_MS ? Math.max(1, sequentialMs / ourMs) : sequentialMs / ourMs,
  );
  const targets = [atLeast('real programs: the worst, over sequential', Math.min(...overSequential), 0.95)];
  const races = results.filter(({ length }) => length >= SHORTEST_RACE_S);
  if (races.length === 0) return targets;
  const overPiscina = races.map(({ piscinaMs, ourMs }) => piscinaMs / ourMs);
  return [
    atLeast('real programs: geometric mean, over piscina', Math.exp(mean(overPiscina.map(Math.log))), 1.05),
    atLeast('real programs: the worst, over piscina', Math.min(...overPiscina), 0.95),
    ...targets,
  ];
}
