// Programs whose counting loops have many short rounds that share an object, so that one call makes several.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, for a million, `generateProgram` gives these. */
export const firstStridesSeed = 17_000_000;

const HEADS = [
  'i = 0; i < size; i++',
  'i = 0; i < grid.length * 30; ++i',
  'i = size - 1; i >= 0; i--',
  'i = -40; i <= limits.end; i += 3',
  'i = size + 0; i > 5; i -= 2',
  'i = 0.1; i < size; i++',
  'i = 2 ** 53 - 300; i < 2 ** 53 - 2; i += 1',
  'i = 0; i !== size; i++',
  'i = 0; i < countOf(grid); i++',
  'i = 0; i * i < 90000 && grid[0][0] < 5; i++',
  'i = 0; i < 200 - hits / 4; i++',
  'i = 0; i < limits.none; i++',
];

const STEPS = [
  'total += v / 7;',
  'if (v % 3 === 0) hits++;',
  'if (v < least) least = v;',
  'view[at] = v;',
  'cells[at] = { v };',
  'if (v % 50 === 0) list.push(i);',
  'if (v % 50 === 1) readers.push(() => i);',
  'if (v % 90 === 0) console.log(i, v);',
  'if (v % 4 === 0) continue;',
  'if (at === 170) throw new Failure(v);',
  'if (at === 130) grid[1][1] = v;',
  'if (at === 110) i += 2;',
  'if (at === 190) break;',
  'counts.set(v % 5, (counts.get(v % 5) ?? 0) + 1);',
  'if (at === 150) limits.end -= 30;',
];

function loop(random: Random, number: number): string {
  const keyword = random.pick(['let', 'let', 'var']);
  const body = [
    `${random.pick(['const', 'var'])} at = Math.abs(Math.floor(i)) % 400;`,
    `${random.pick(['let', 'var'])} v = at;`,
    `for (${random.pick(['let ', 'var '])}j = 0; j < 3; j++) v = mix(v, grid[at % 9][j] + source[(at + j) % 400]);`,
    ...random.repeat(1, 3, () => random.pick(STEPS)),
  ];
  const after = keyword === 'var' && random.chance(0.3) ? ['console.log(i);'] : [];
  const tagged = `\n// @task\nfor (${keyword} ${random.pick(HEADS)}) ${block(body)}`;
  return `function loop${number}(source: any, view: any) ${block([tagged, ...after])}`;
}

export function generateStridesProgram(seed: number, opening: readonly string[]): string {
  const random = new Random(seed);
  const loops = random.repeat(1, 2, (number) => loop(random, number));
  const calls = random.repeat(2, 3, () => {
    const given = random.pick(['front, back', 'front, back', 'back, front', 'front, front']);
    const call = `loop${random.between(0, loops.length - 1)}(${given});`;
    return `try { ${call} } catch (error) { console.log(describe(error)); }\ngrid[2][0]++;`;
  });
  const memory = random.pick(['ArrayBuffer', 'SharedArrayBuffer']);
  const shown = 'total, hits, least, list.join(), counts, readers.map((read) => read()).join()';
  return [
    `import { describe, digest, Failure, mix, upTo } from './support.js';`,
    `let size = ${random.pick([0, 7, 240, 333])}, total = 0, hits = 0, least = 900;`,
    'const grid = [...upTo(9)].map((y) => [y, 2 * y, 3]), limits: any = { end: 500 };',
    `const memory = new ${memory}(6400), front = new Float64Array(memory, 0, 400), back = new Float64Array(memory, 3200);`,
    'const cells: any[] = [], list: number[] = [], readers: (() => number)[] = [], counts = new Map<number, number>();',
    'function countOf(rows: number[][]) { return rows.flat().length * 11; }',
    ...loops,
    `export async function main() ${block([
      ...opening,
      'size += 0;',
      ...calls,
      `console.log(${shown}, digest(JSON.stringify([cells, [...front], [...back]])));`,
    ])}\n`,
  ].join('\n');
}
