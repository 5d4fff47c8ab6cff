// Programs whose tasks update variables and containers inside their work, and whose stores may be entangled or changed.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, for a million, `generateProgram` gives these. */
export const firstStoresSeed = 12_000_000;

const VIEWS = ['Uint8Array', 'Int16Array', 'Uint8ClampedArray', 'Float32Array', 'Float64Array'];
const STARTS = ['0', '0', '7', '0.1', '-0', '"5"', 'undefined', 'NaN', '2 ** 53 - 900'];
const SHOWN = 'total, stats, [...view], cells, rows, bodies, list, seen, counts, index, `${sheet}`';

class Writer {
  readonly #random: Random;
  /** A program that looks at few of its stores keeps the others as stores. */
  readonly #looks: boolean;

  constructor(random: Random) {
    this.#random = random;
    this.#looks = random.chance(0.4);
  }

  declarations(): string[] {
    const random = this.#random;
    const start = (): string => random.pick(STARTS);
    const row = random.pick(['[1, 2, 3]', 'new Float64Array(3)', 'Int8Array.of(1, 2, 3)']);
    return [
      `let total: any = ${start()};`,
      `const stats: any = { a: ${start()}, b: ${start()}, scale: 3 }, view: any = new ${random.pick(VIEWS)}(36).fill(9);`,
      `const cells: any[] = [...upTo(36)].map(() => ${start()}), rows: any[] = [...upTo(12)].map(() => ${row});`,
      'const bodies = [...upTo(12)].map((x) => ({ x, past: [] as number[] })), list: any[] = [], index: any = { k1: 0.5 };',
      'const seen = new Set<any>(), counts = new Map<any, any>();',
      'class Sheet { #data = new Uint16Array(36); #puts = 0; put(at: number, v: number) { this.#data[at] = v; this.#puts++; } toString() { return this.#puts + this.#data.join(); } }',
      'const sheet = new Sheet();',
      'function put(target: any, at: number, value: any) { target[at] = value; }',
      'function bump(): number { total += 1; stats.a++; return 2; }',
    ];
  }

  #key(): string {
    return this.#random.choose(
      [8, () => '3 * n + (i % 3)'],
      [2, () => '(n + i) % 5'],
      [1, () => this.#random.pick(['3 * n + 3', '40', '-1', '0.5', 'i % 36'])],
    );
  }

  #operand(): string {
    const random = this.#random;
    return random.choose(
      [8, () => random.pick(['v', 'v % 7', '1', 'i - 2', 'v / 7', 'stats.scale'])],
      [1, () => random.pick(['"s"', '-0', 'NaN', 'null', '300', 'bump()'])],
      [
        this.#looks && 3,
        () =>
          random.pick([`view[${this.#key()}]`, `cells[${this.#key()}]`, 'rows[n][i % 3]', 'cells.length']),
      ],
    );
  }

  #place(): string {
    return this.#random.pick([
      'total',
      'stats.a',
      'stats.b',
      `view[${this.#key()}]`,
      `view[${this.#key()}]`,
      `cells[${this.#key()}]`,
      'rows[n][i % 3]',
      'rows[(n + i) % 4][1]',
      'bodies[n].x',
      'index["k" + (i % 3)]',
    ]);
  }

  update(): string {
    const random = this.#random;
    const [place, operand, key] = [this.#place(), this.#operand(), this.#key()];
    return random.choose(
      [4, () => `${place} = ${operand};`],
      [5, () => `${place} ${random.pick(['+', '+', '+', '-', '*', '|', '^'])}= ${operand};`],
      [3, () => random.pick([`${place}++;`, `--${place};`, `i % 2 && ${place}++;`])],
      [1, () => `${place} = (${place} ${random.pick(['??', '||'])} 0) + ${operand};`],
      [1, () => `${place} = Math.${random.pick(['min', 'max'])}(${place}, ${operand});`],
      [2, () => `if (v ${random.pick(['<', '>', '<=', '>='])} ${place}) ${place} = v;`],
      [2, () => `put(${random.pick(['view', 'cells'])}, ${key}, ${operand});`],
      [2, () => `sheet.put(${key}, ${operand});`],
      [
        2,
        () =>
          `if (i < 2) ${random.pick(['list', 'bodies[n].past'])}.push(${random.pick([operand, 'made'])});`,
      ],
      [2, () => `seen.${random.pick(['add', 'add', 'delete'])}(v % 9);`],
      [2, () => `counts.set(v % 4, ${random.chance(0.7) ? '(counts.get(v % 4) ?? 0) + ' : ''}${operand});`],
      [1, () => `${random.pick(['view', 'cells'])}.fill(${operand}, 3 * n, 3 * n + 2);`],
      [1, () => `view.set([v, i], ${random.pick(['3 * n', '5 * n'])});`],
      [1, () => `view.subarray(3 * n, 3 * n + 3)[i % 4] += ${operand};`],
      [1, () => `if (i === 1) rows[n] = [v];`],
    );
  }

  /** What the main program does between two calls. */
  disturbance(): string {
    return this.#random.pick([
      'rows[5] = rows[6];',
      'rows[7] = view.subarray(20, 23);',
      'bodies[7] = bodies[3];',
      'stats.scale = 0.25;',
      'view[20] = 77; cells[20] = 77;',
      'total = { valueOf: () => 4 };',
      'Object.freeze(list);',
      'Object.freeze(stats);',
      'Object.defineProperty(cells, 21, { get: () => 1, set: (v) => list.length < 99 && seen.add(v) });',
    ]);
  }
}

export function generateStoresProgram(seed: number, opening: readonly string[]): string {
  const random = new Random(seed);
  const writer = new Writer(random);
  const work = [
    'if (i === 0) delay(n);',
    'const v = mix(n, i) % 1000;',
    ...random.repeat(1, 4, () => writer.update()),
    ...(random.chance(0.15) ? ['if (n === 5 && i === 2) throw new Failure(n);'] : []),
  ];
  const body = [
    'const made = { n };',
    `for (let i = 0; i < ${random.pick([3, 3, 7, 700])}; i++) ${block(work)}`,
    `return ${random.pick(['made', 'n'])};`,
  ];
  const round = [
    'try { const result = subject(n); console.log(result, list.includes(result), total, stats.a); } catch (error) { console.log(describe(error)); }',
    ...(random.chance(0.3) ? [`if (n === 3 && total !== 0.5) { ${writer.disturbance()} }`] : []),
  ];
  const main = [
    ...opening,
    `for (let pass = 0; pass < ${random.between(1, 2)}; pass++) for (let n = 0; n < 12; n++) ${block(round)}`,
    `console.log(${SHOWN});`,
  ];
  return [
    `import { delay, describe, Failure, mix, upTo } from './support.js';`,
    ...writer.declarations(),
    `/** @task */\nfunction subject(n: number) ${block(body)}`,
    `export async function main() ${block(main)}\n`,
  ].join('\n');
}
