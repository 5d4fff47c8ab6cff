// Programs whose loops, blocks and functions are tasks, with work, updates, closures and jumps in any order.
import { block } from './model.js';
import { Random } from './random.js';

/** From this seed on, for a million, `generateProgram` gives these. */
export const firstRoundsSeed = 7_000_000;

interface Place {
  /** Expressions that give a number, and those of them that can be assigned. */
  readonly numbers: string[];
  readonly variables: string[];
  readonly jumps: readonly string[];
  readonly canAwait: boolean;
  readonly depth: number;
}

const SHARED = [
  'let total = 1, best = 0;',
  'const list: unknown[] = [], cells = [1, 2, 3, 4], counts = new Map<number, number>(), later: (() => number)[] = [];',
  'const log = { info: (...parts: unknown[]) => void list.push(parts.join()) }, ticket = makeTickets();',
  'function work(n: number): number { delay(n); for (let i = 0; i < 3; i++) n = mix(n, i); return n; }',
  'function risky(n: number): number { if (work(n) % 11 === 0) throw new Failure(n); return n; }',
  'async function slow(n: number): Promise<number> { if (n % 2) await null; return work(n); }',
  'function record(n: number): number { const made = work(n); list.push(made); return made + 1; }',
  'const boxes = [1, 2, 3].map((n) => ({ n })), models: { n: number }[] = [];',
  'function swap(box = { n: 0 }, n = 0): number { boxes.reverse(); return (box.n = work(box.n + n)); }',
  'async function* stream(count: number) { yield* upTo(count); }',
];

class Writer {
  readonly #random: Random;
  #names = 0;

  constructor(random: Random) {
    this.#random = random;
  }

  #name(prefix: string): string {
    return `${prefix}${this.#names++}`;
  }

  #inside(place: Place, changes: Partial<Place> = {}): Place {
    return {
      ...place,
      numbers: [...place.numbers],
      variables: [...place.variables],
      depth: place.depth + 1,
      ...changes,
    };
  }

  value(place: Place, depth = 0): string {
    const random = this.#random;
    const part = (): string => this.value(place, depth + 1);
    if (depth > 1) return random.pick(place.numbers);
    return random.choose(
      [4, () => random.pick(place.numbers)],
      [6, () => `work(${part()})`],
      [1, () => `risky(${part()})`],
      [1, () => `work(cells[${random.pick(place.variables)}] ?? 1)`],
      [1, () => `swap(boxes[n], ${part()})`],
      [
        1,
        () => random.pick([`record(${part()})`, 'total', 'list.length', 'ticket()', `cells[${part()} % 4]`]),
      ],
      [2, () => `mix(${part()}, ${part()})`],
      [1, () => `(${part()} % 2 ? ${part()} : ${part()})`],
      [place.canAwait && 3, () => `(await slow(${part()}))`],
    );
  }

  statements(place: Place, least = 1): string[] {
    return this.#random.repeat(least, place.depth > 1 ? 2 : 6, () => this.#statement(place));
  }

  #branch(place: Place): string {
    return block(this.statements(this.#inside(place)));
  }

  #declaration(place: Place): string {
    const [name, value] = [this.#name('v'), this.value(place)];
    const keyword = this.#random.pick(['const', 'const', 'let', 'var']);
    place.numbers.push(name);
    if (keyword !== 'const') place.variables.push(name);
    return this.#random.pick([
      `${keyword} ${name} = ${value};`,
      `${keyword} { n: ${name} } = { n: ${value} };`,
    ]);
  }

  #update(place: Place): string {
    const value = (): string => this.value(place);
    return this.#random.choose(
      [2, () => `total += ${value()};`],
      [2, () => `list.push(${value()}, ${value()});`],
      [1, () => `cells[${value()} % 4] = ${value()};`],
      [1, () => `counts.set(${value()} % 3, (counts.get(0) ?? 0) + ${value()});`],
      [1, () => `best = Math.max(best, ${value()});`],
      [1, () => `log.info(${value()});`],
      [1, () => `console.log(${value()});`],
    );
  }

  #statement(place: Place): string {
    const random = this.#random;
    const value = (): string => this.value(place);
    const nests = place.depth < 3;
    const plain = { ...place, canAwait: false };
    return random.choose(
      [8, () => this.#declaration(place)],
      [6, () => this.#update(place)],
      [3, () => `${random.pick(place.variables)} ${random.pick(['=', '=', '+='])} ${value()};`],
      [
        place.jumps.length > 0 && 3,
        () => `if (${value()} % 4 === 0) ${random.pick(place.jumps).replace('$', value())};`,
      ],
      [1, () => `later.push(() => ${random.pick(place.numbers)});`],
      [1, () => this.#closure(place)],
      [1, () => this.#element(place)],
      [nests && 2, () => `if (${value()} % 2) ${this.#branch(place)} else ${this.#branch(place)}`],
      [
        nests && 1,
        () =>
          `try ${this.#branch(place)} catch (error) { list.push(describe(error), ${random.pick(place.numbers)}); }`,
      ],
      [nests && 1, () => `try ${this.#branch(place)} finally ${this.#branch(place)}`],
      [
        nests && 1,
        () =>
          `switch (${value()} % 3) { case 0: ${this.#update(place)} case 1: ${this.#branch(place)} break; default: ${this.#branch(place)} }`,
      ],
      [nests && 2, () => this.loop(place, random.chance(0.15))],
      [
        nests && 1,
        () =>
          `[1, 2].forEach((each) => ${block(this.statements(this.#inside(plain, { jumps: ['return'], numbers: [...place.numbers, 'each'] })))});`,
      ],
    );
  }

  /** A round puts an object in a list, and works on it there. */
  #element(place: Place): string {
    const at = this.#name('at');
    return [
      `const ${at} = ${this.#random.pick(place.numbers)} % 5;`,
      `models[${at}] = { n: ${this.value(place)} };`,
      `models[${at}].n = work(models[${at}].n);`,
      this.#random.pick([
        `total += work(models[${at}].n);`,
        `list.push(work(models[${at}].n), models.length);`,
        '',
      ]),
    ].join('\n');
  }

  #closure(place: Place): string {
    const name = this.#name('f');
    const value = this.#random.pick([
      `${this.#random.pick(place.variables)}++`,
      this.#random.pick(place.numbers),
    ]);
    place.numbers.push(`${name}()`);
    const declared = `function ${name}() { return ${value}; }`;
    return this.#random.pick([`const ${name} = () => ${value};`, declared, `${declared} work(${name}());`]);
  }

  loop(place: Place, isTask: boolean): string {
    const random = this.#random;
    const [i, label, count] = [
      this.#name('i'),
      this.#name('loop'),
      place.depth > 0 ? 2 : random.between(3, 6),
    ];
    const jumps = [...place.jumps, 'continue', 'continue', 'break', `continue ${label}`, `break ${label}`];
    const statements = this.statements(this.#inside(place, { jumps, numbers: [...place.numbers, i, i] }), 2);
    const body = block(statements);
    const tag = isTask ? `// @task${random.pick(['', '', ' @speculate', ' @limit 3'])}\n` : '';
    const start = `${tag}${label}:`;
    return random.choose(
      [
        3,
        () =>
          `${start} for (${random.pick(['let', 'let', 'var'])} ${i} = 0; ${i} < ${count}; ${i}++) ${body}`,
      ],
      [2, () => `${start} for (const ${i} of [...upTo(${count})]) ${body}`],
      [1, () => `var ${i} = 0;\n${start} while (${i}++ < ${count}) ${body}`],
      [1, () => `let ${i} = 0;\n${start} do ${body} while (++${i} < ${count});`],
      [place.canAwait && 1, () => `${start} for await (const ${i} of stream(${count})) ${body}`],
    );
  }

  /** A function that is a task, or that holds some. It takes `n`. */
  function(name: string, isTask: boolean, canAwait: boolean): string {
    const random = this.#random;
    const place: Place = { numbers: ['n', '7'], variables: ['n'], jumps: ['return $'], canAwait, depth: 0 };
    const scratch = random.chance(0.5) ? [`${random.pick(['let', 'var'])} scratch = 0;`] : [];
    if (scratch.length > 0) for (const names of [place.numbers, place.variables]) names.push('scratch');
    const body = isTask
      ? this.statements(place, 3)
      : random.repeat(1, 2, () =>
          random.choose(
            [4, () => this.loop(place, true)],
            [1, () => `// @task\n{ work(n); ${this.statements(this.#inside(place)).join('\n')} }`],
          ),
        );
    const head = `${isTask ? '/** @task */\n' : ''}${canAwait ? 'async ' : ''}function ${name}(n: number)`;
    return `${head} ${block([...scratch, ...body, `return ${random.pick(place.numbers)};`])}`;
  }
}

export function generateRoundsProgram(seed: number, opening: readonly string[]): string {
  const random = new Random(seed);
  const [isTask, isAsync] = [random.chance(0.35), random.chance(0.4)];
  // Another chain counts the microtasks.
  const hasTicks = isAsync && random.chance(0.5);
  const call = `console.log(${isAsync ? 'await ' : ''}subject(n));`;
  const main = [
    ...opening,
    ...(hasTicks
      ? ['const ticks = (async () => { for (let tick = 0; tick < 60; tick++) list.push(await tick); })();']
      : []),
    `for (let n = 0; n < ${isTask ? 6 : 2}; n++) try { ${call} } catch (error) { console.log(describe(error)); }`,
    ...(hasTicks ? ['await ticks;'] : []),
    'console.log(total, best, list.join(), cells, boxes, models, counts, later.map((read) => read()).join(), ticket());',
  ];
  return [
    `import { delay, describe, Failure, makeTickets, mix, upTo } from './support.js';`,
    ...SHARED,
    new Writer(random).function('subject', isTask, isAsync),
    `export async function main() ${block(main)}\n`,
  ].join('\n');
}
