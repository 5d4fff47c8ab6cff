import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** One module in this many has a task, and a loop that calls it. */
const TASK_SPACING = 10;

function moduleSource(n: number): string {
  const [parent, sibling] = [n >> 1, Math.floor(n / 3)];
  const imports =
    n === 0
      ? 'const inherited = (value: number): number => value;\nconst label = (value: number): string => `${value}`;'
      : `import { scale${parent} as inherited } from './m${parent}.js';\nimport { describe${sibling} as label } from './m${sibling}.js';`;
  return `${imports}

export interface Item${n} {
  readonly id: number;
  readonly name: string;
  weight: number;
  tags: string[];
}

export type Outcome${n}<T> = { ok: true; value: T } | { ok: false; reason: string };

const limits = { least: 1, most: ${100 + n} };

export function scale${n}(value: number): number {
  return Math.min(limits.most, Math.max(limits.least, inherited(value) * 1.5));
}

export function describe${n}(value: number): string {
  return value > limits.most ? label(value - 1) : \`item \${value.toFixed(0)}\`;
}

export class Store${n} {
  readonly #items = new Map<number, Item${n}>();

  add(id: number, ...tags: string[]): Outcome${n}<Item${n}> {
    if (this.#items.has(id)) return { ok: false, reason: \`\${id} is taken\` };
    const item = { id, name: describe${n}(id), weight: scale${n}(id), tags };
    this.#items.set(id, item);
    return { ok: true, value: item };
  }

  heaviest(count: number): Item${n}[] {
    return [...this.#items.values()].sort((a, b) => b.weight - a.weight || a.id - b.id).slice(0, count);
  }

  countTags(): Record<string, number> {
    const counts: Record<string, number> = {};
    for (const { tags } of this.#items.values()) {
      for (const tag of tags) counts[tag] = (counts[tag] ?? 0) + 1;
    }
    return counts;
  }
}

${n % TASK_SPACING === 0 ? '/** @task */' : '/** Weighs a store of the given size. */'}
export function weigh${n}(size: number): number {
  const store = new Store${n}();
  for (let id = 0; id < size; id++) {
    const outcome = store.add(id % 7, id % 2 === 0 ? 'even' : 'odd');
    if (outcome.ok) outcome.value.weight += id;
  }
  return store.heaviest(3).reduce((sum, { weight }) => sum + weight, store.countTags().even ?? 0);
}

export function summarise${n}(sizes: readonly number[]): string {
  let total = 0;
  for (const size of sizes) total += weigh${n}(size);
  return \`\${describe${n}(sizes.length)}: \${total.toFixed(2)}\`;
}
`;
}

/** Writes a project of so many modules, which import each other, and returns its tsconfig. */
export function writeProject(folder: string, files: number): string {
  const numbers = Array.from({ length: files - 1 }, (_, n) => n);
  mkdirSync(join(folder, 'src'), { recursive: true });
  for (const n of numbers) writeFileSync(join(folder, `src/m${n}.ts`), moduleSource(n));
  const main = [
    ...numbers.map((n) => `import { summarise${n} } from './m${n}.js';\n`),
    ...numbers.map((n) => `console.log(summarise${n}([3, 5, 8]));\n`),
  ];
  writeFileSync(join(folder, 'src/main.ts'), main.join(''));

  const compilerOptions = {
    target: 'ES2022',
    module: 'NodeNext',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    declaration: true,
    sourceMap: true,
    rootDir: 'src',
    outDir: 'dist',
  };
  const tsconfig = join(folder, 'tsconfig.json');
  writeFileSync(tsconfig, JSON.stringify({ compilerOptions, include: ['src'] }));
  return tsconfig;
}
