// One program through each way in, on a small input and a large one.
import { join } from 'node:path';
import { build } from 'esbuild';
import superscalar from '../compiler/build/bundlers/plugin.js';
import { command } from '../scripts/harness/build.js';
import { measure, prepareProgram, prepareWorkspace, rounded, type Variant, writeJson } from './measure.js';
import { atLeast, type Target } from './targets.js';

const SIZES = { small: 400, large: 2400 };

export async function benchWays(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const source = join(workspace, 'bench/programs/shapes/rows.ts');
  const { plain, built } = await prepareProgram(workspace, 'programs/shapes/rows');
  const outdir = join(workspace, 'bundle');
  const options = { bundle: true, platform: 'node', format: 'esm' } as const;
  await build({ ...options, entryPoints: [source], outdir, plugins: [superscalar.esbuild()] });
  const env = { SUPERSCALAR_CACHE_DIR: join(workspace, 'cache') };
  const ways = {
    sequential: [plain],
    built: [built],
    run: [command, 'run', source],
    loader: ['--import', 'superscalar/register', source],
    bundle: [join(outdir, 'rows.js')],
  };
  const results: Record<string, Record<string, number>> = {};
  for (const [name, size] of Object.entries(SIZES)) {
    const variants: Variant[] = Object.entries(ways).map(([way, args]) => ({
      name: way,
      command: [...args, `${size}`],
      env,
    }));
    // Fills the caches.
    if (size === SIZES.small) await measure(workspace, variants, 1);
    const timings = await measure(workspace, variants, repeats);
    results[name] = Object.fromEntries(
      variants.map((way) => [way.name, rounded(timings[way.name].medianMs, 0)]),
    );
  }
  console.log(`\nMilliseconds from start to exit, medians of ${repeats}. All outputs are equal.`);
  console.table(results);
  writeJson('ways.json', { repeats, results });
  const { built: builtMs, run, loader, bundle } = results.large;
  return [
    atLeast('the slowest way in: speed over the built program', builtMs / Math.max(run, loader, bundle), 0.9),
  ];
}
