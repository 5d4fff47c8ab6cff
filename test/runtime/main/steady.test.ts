import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { isEnginePristine } from '../../../runtime/memory/tame.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

test('the engine counts as untouched until a function is put in its library', (t) => {
  t.true(isEnginePristine());
  const { max } = Math;
  for (const replacement of [(...values: number[]) => max(...values), max.bind(Math), new Proxy(max, {})]) {
    Math.max = replacement;
    const isPristine = isEnginePristine();
    Math.max = max;
    t.false(isPristine);
  }
});

test('a large input that the program is proved to leave alone is compared once', async (t) => {
  const { cwd, main } = build(
    'steady',
    `/** @task @in table */ function probe(table: Float64Array, n: number) { return table[n]; }
    const table = new Float64Array(125_000).fill(2);
    let sum = 0;
    for (let n = 0; n < 50; n++) sum += probe(table, n);
    console.log(sum);`,
  );
  // Loaded before the runtime, it passes for a part of Node.
  const spy = join(cwd, 'spy.mjs');
  writeFileSync(
    spy,
    `const { compare } = Buffer;
    let bytes = 0;
    Buffer.compare = (a, b) => ((bytes += a.length), compare(a, b));
    process.on('exit', () => console.log(Math.round(bytes / 1e6), 'MB'));`,
  );
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' };
  const { stdout } = await runNode(['--import', pathToFileURL(spy).href, main], { cwd, env });
  t.is(stdout, '100\n1 MB\n');
});
