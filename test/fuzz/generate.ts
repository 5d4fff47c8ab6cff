// Turns a seed into an annotated program that is valid, ends, and prints all of its state.
import { firstGatheredSeed, generateGatheredProgram } from './gathered.js';
import { firstHelpersSeed, generateHelpersProgram } from './helpers.js';
import { firstLargeSeed, generateLargeProgram } from './large.js';
import {
  arrayLength,
  block,
  featureNames,
  type Features,
  fileCount,
  type Program,
  type Scope,
  type Topic,
} from './model.js';
import { Random } from './random.js';
import { firstRoundsSeed, generateRoundsProgram } from './rounds.js';
import { guarded, helper, loop, statements } from './statements.js';
import { firstStoresSeed, generateStoresProgram } from './stores.js';
import { firstStridesSeed, generateStridesProgram } from './strides.js';
import { generateTask } from './tasks.js';
import { chains } from './topics/chains.js';
import { commands } from './topics/commands.js';
import { firstNestingSeed, nesting } from './topics/nesting.js';
import { packages } from './topics/packages.js';
import { requests } from './topics/requests.js';

/** Starts the output of a program, on both streams. Its seed follows. */
export const banner = '=== program ';

/** The name of a program's module, and of the folder for its files. */
export function programName(seed: number): string {
  return `p${seed}`;
}

const when = (condition: boolean, ...lines: string[]) => (condition ? lines : []);

function declarations({ features, tasks, topics }: Program): string[] {
  const accountMembers = [
    '#balance: number;',
    'readonly history: number[] = [];',
    'constructor(balance: number) { this.#balance = balance; }',
    'get balance(): number { return this.#balance; }',
    'add(n: number): void { this.history.push(this.#balance); this.#balance = mix(this.#balance, n); }',
    ...tasks.filter(({ isMethod }) => isMethod).map(({ source }) => source),
  ];
  return [
    ...when(features.files, `import fs, { readFileSync, writeFileSync } from 'node:fs';`),
    `import { type Box, delay, describe, digest, Failure, makeTickets, mix, upTo } from './support.js';`,
    ...topics.flatMap((topic) => topic.declarations),
    ...when(
      features.outer,
      'let setting = 3;',
      'let counter = 0;',
      'const ledger: number[] = [];',
      'const memo = new Map<number, number>();',
      `function remembered(n: number): number ${block(['if (!memo.has(n)) memo.set(n, mix(n, n));', 'return memo.get(n)!;'])}`,
    ),
    ...when(features.accounts, `class Account ${block(accountMembers)}`),
    ...tasks.filter(({ isMethod }) => !isMethod).map(({ source }) => source),
  ];
}

function state({ features, random }: Program): string[] {
  const buffers = [
    `let front: Float64Array = new Float64Array(${arrayLength}), back: Float64Array = front.map((_, i) => i);`,
    `const whole = new Float64Array(${2 * arrayLength + 1}).map((_, i) => i);\nlet front = whole.subarray(1, ${arrayLength + 1}), back = whole.subarray(${arrayLength + 1});`,
  ];
  return [
    'let total = 0, fraction = 0, best = 0, steps = 0;',
    'const results: number[] = [], queue = [4, 9, 2];',
    'const table = new Map<number, number>();',
    'const nextTicket = makeTickets();',
    ...when(
      features.boxes,
      'const boxes: Box[] = [1, 2, 3].map((n) => ({ n, items: [n] }));',
      'boxes.push(boxes[0]);',
    ),
    ...when(features.accounts, 'const accounts = [1, 2, 3].map((n) => new Account(n));'),
    ...when(features.arrays, random.pick(buffers)),
  ];
}

function banners(seed: number): string[] {
  return [`console.log('${banner}${seed}');`, `console.error('${banner}${seed}');`];
}

function opening({ features, folder, topics }: Program, seed: number): string[] {
  return [
    ...banners(seed),
    ...when(
      features.files,
      `fs.mkdirSync('${folder}/d', { recursive: true });`,
      `for (let f = 0; f < ${fileCount}; f++) writeFileSync(\`${folder}/f\${f}\`, \`start\${f}\`);`,
    ),
    ...topics.flatMap((topic) => topic.opening ?? []),
  ];
}

function closing({ features, topics }: Program): string[] {
  return [
    'console.log(total, fraction, best, steps, results.join(), queue.join(), table, nextTicket());',
    ...when(
      features.boxes,
      "console.log(boxes, boxes.map((a) => boxes.map((b) => [a === b, a.next === b, a.items === b.items].map(Number).join('')).join()));",
    ),
    ...when(
      features.accounts,
      'console.log(accounts.map((account) => `${account.balance}: ${account.history.join()}`));',
    ),
    ...when(features.arrays, 'console.log(front.join(), back.join());'),
    ...when(features.outer, 'console.log(setting, counter, ledger.join());'),
    ...topics.flatMap((topic) => topic.closing ?? []),
  ];
}

function work(program: Program, isShort: boolean): string[] {
  const { random, features, topics } = program;
  // Requests and processes are dear, so their loops do not nest.
  const depth = topics.length > 0 ? 2 : 0;
  const scope: Scope = { numbers: [], repeats: 1, depth, canAwait: features.async, exits: [] };
  const parts = random.repeat(isShort ? 1 : 2, isShort ? 1 : 3, () => {
    const part = random.chance(0.8) ? [loop(program, scope)] : statements(program, scope);
    return features.throws && random.chance(0.7) ? guarded(program, scope, part) : part.join('\n');
  });
  parts.push(...topics.flatMap((topic) => topic.parts ?? []));
  // Programs share a process, so none may let an error out.
  return features.throws
    ? [`try ${block(parts)} catch (error) ${block([`console.log('ended by', describe(error));`])}`]
    : parts;
}

export interface Generated {
  readonly source: string;
  /** Without a `main` to call, the program runs as its module loads. */
  readonly exportsMain: boolean;
  /** What else it needs, by path from its module. */
  readonly files?: Readonly<Record<string, string>>;
}

/** From this seed on, programs have one outer loop and fewer helpers, and so cost far less to check. */
const firstShortSeed = 1_000_000;

/** From this seed on, programs are shorter still, and take the topics below in turn. */
export const firstTopicSeed = 3_000_000;

/** Each with the features that it needs. */
const topicLists: readonly (readonly [((program: Program) => Topic)[], Partial<Features>])[] = [
  [[packages], {}],
  [[requests], { async: true }],
  [[commands], { files: true }],
  [[chains], { async: true }],
  [[packages], {}],
  [[packages, requests], { async: true }],
  [[packages, commands], { files: true }],
  [[packages, chains], { async: true }],
];

export function generateProgram(seed: number): Generated {
  if (seed >= firstRoundsSeed && seed < firstRoundsSeed + 1_000_000)
    return { source: generateRoundsProgram(seed, banners(seed)), exportsMain: true };
  if (seed >= firstStoresSeed && seed < firstStoresSeed + 1_000_000)
    return { source: generateStoresProgram(seed, banners(seed)), exportsMain: true };
  if (seed >= firstHelpersSeed && seed < firstHelpersSeed + 1_000_000)
    return { source: generateHelpersProgram(seed, banners(seed)), exportsMain: true };
  if (seed >= firstStridesSeed && seed < firstStridesSeed + 1_000_000)
    return { source: generateStridesProgram(seed, banners(seed)), exportsMain: true };
  if (seed >= firstGatheredSeed && seed < firstGatheredSeed + 1_000_000)
    return { source: generateGatheredProgram(seed, banners(seed), programName(seed)), exportsMain: true };
  const hasTopic = seed >= firstTopicSeed;
  if (seed >= firstLargeSeed && !hasTopic)
    return { source: generateLargeProgram(seed, banners(seed)), exportsMain: true };
  const isShort = seed >= firstShortSeed;
  const random = new Random(seed);
  let names = 0;
  const isNesting = seed >= firstNestingSeed && seed < firstNestingSeed + 1_000_000;
  const [topicMakers, needed] = isNesting
    ? [[nesting], {}]
    : hasTopic
      ? topicLists[seed % topicLists.length]
      : [[], {}];
  const chosen = featureNames.map((name) => [
    name,
    random.chance(hasTopic && name !== 'throws' ? 0.15 : 0.4),
  ]);
  const program: Program = {
    random,
    features: { ...(Object.fromEntries(chosen) as Features), ...needed },
    folder: programName(seed),
    tasks: [],
    topics: [],
    helpers: [],
    freshName: (prefix) => `${prefix}${names++}`,
  };
  for (const make of topicMakers) program.topics.push(make(program));
  random.repeat(2, isShort ? 2 : 4, () => program.tasks.push(generateTask(program)));

  const setUp = [
    ...state(program),
    ...random.repeat(0, hasTopic ? Number(random.chance(0.4)) : isShort ? 1 : 2, () => helper(program)),
  ];
  const body = [...opening(program, seed), ...work(program, isShort), ...closing(program)];
  const main = (lines: string[]) =>
    `export ${program.features.async ? 'async ' : ''}function main() ${block(lines)}`;
  // Modules that await at their top level would run among each other, so those programs have a `main`.
  const exportsMain = program.features.async || random.chance(0.6);
  const rest = exportsMain
    ? random.pick([[main([...setUp, ...body])], [...setUp, main(body)]])
    : [...setUp, ...body];
  const files = Object.fromEntries(program.topics.flatMap((topic) => Object.entries(topic.files ?? {})));
  return { source: `${[...declarations(program), ...rest].join('\n')}\n`, exportsMain, files };
}
