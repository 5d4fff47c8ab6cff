// Programs whose async rounds, all started at once, use files synchronously around awaits that need no I/O.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, for a million, `generateProgram` gives these. */
export const firstGatheredSeed = 18_000_000;

export function generateGatheredProgram(seed: number, opening: readonly string[], folder: string): string {
  const random = new Random(seed);
  const isEntangled = random.chance(0.4);
  const path = (): string =>
    `\`${folder}/\${${isEntangled ? random.pick(['n', '(n + 1) % 5', '0']) : 'n'}}${random.pick(['', '', '.out'])}\``;
  const step = (): string =>
    random.choose(
      [4, () => `if (fs.existsSync(${path()})) v = mix(v, 1);`],
      [
        4,
        () =>
          `v = mix(v, digest(fs.readFileSync(\`${folder}/\${${isEntangled ? '(n + 4) % 5' : 'n'}}\`, 'utf8')));`,
      ],
      [4, () => `fs.${random.pick(['writeFileSync', 'appendFileSync'])}(${path()}, String(v));`],
      [4, () => 'v = await slow(v);'],
      [1, () => `v += fs.readdirSync('${folder}').length;`],
      [1, () => `fs.rmSync(\`${folder}/\${n}.out\`, { force: true });`],
      [1, () => 'console.log(n, v);'],
      [1, () => 'if (v % 7 === 0) throw new Failure(v);'],
    );
  const round = block([
    'let v = work(n);',
    ...random.repeat(1, 2, step),
    'v = await slow(v);',
    ...random.repeat(1, 2, step),
    'return v;',
  ]);
  const gather = random.pick(['all', 'allSettled']);
  const main = [
    ...opening,
    `fs.mkdirSync('${folder}');`,
    `for (let n = 0; n < 5; n++) fs.writeFileSync(\`${folder}/\${n}\`, 'start' + n);`,
    'try { console.log(await all()); } catch (error) { console.log(describe(error)); }',
    `console.log(fs.readdirSync('${folder}').map((name) => fs.readFileSync('${folder}/' + name, 'utf8')));`,
    'await new Promise((resolve) => setImmediate(resolve));',
  ];
  return [
    `import fs from 'node:fs';`,
    `import { delay, describe, digest, Failure, mix } from './support.js';`,
    'function work(n: number): number { delay(n); for (let i = 0; i < 3; i++) n = mix(n, i); return n; }',
    'async function slow(n: number): Promise<number> { for (let i = n % 3; i > 0; i--) await null; return work(n); }',
    `async function all() {\n// @task\nconst ends = await Promise.${gather}([0, 1, 2, 3, 4].map(async (n) => ${round}));`,
    `return JSON.stringify(ends); }`,
    `export async function main() ${block(main)}\n`,
  ].join('\n');
}
