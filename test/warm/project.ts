// A project that can be edited in every way that a resident worker might miss. Its state says what each file holds.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface ProjectState {
  /** The versions of the task's own code, of a package, of a part of one that is loaded late, and of their data. */
  code: number;
  library: number;
  late: number;
  table: number;
  template: number;
  /** How many lines come before the package's code, which only a stack trace shows. */
  margin: number;
  /** Which of the program's settings are in its source, and the value that one is given as an argument. */
  setting: number;
  argument: number;
  /** Whether it imports a package that patches a built-in. */
  patches: boolean;
  /** Whether the package keeps a cache, whose entries the program prints. */
  caches: boolean;
  variable: number;
  zone: number;
  flag: number;
  inputs: number[];
}

export const FIRST_STATE: ProjectState = {
  code: 0,
  library: 0,
  late: 0,
  table: 0,
  template: 0,
  margin: 0,
  setting: 0,
  argument: 0,
  patches: false,
  caches: false,
  variable: 0,
  zone: 0,
  flag: 0,
  inputs: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
};

const SETTINGS = [
  '',
  "words.use('a');",
  "words.use('b'); words.use(process.argv[2]);",
  "if (process.argv[2] === '1') (Array.prototype as any).glue = function () { return this.join('+'); };",
];

function mainOf({ code, setting, patches }: ProjectState): string {
  return `import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import words from 'words';
${patches ? "import patch from 'patch';" : ''}

class Page {
  constructor(readonly text: string) {}
  get weight(): number { return this.text.length * ${code + 1}; }
}
const page = words.compile(readFileSync(new URL('../template.txt', import.meta.url), 'utf8'));
const lengths = new Map<number, number>();
function collatz(n: number): number {
  if (n <= 1) return 0;
  if (!lengths.has(n)) lengths.set(n, ${code + 1} + collatz(n % 2 ? 3 * n + 1 : n / 2));
  return lengths.get(n)!;
}
${SETTINGS[setting % SETTINGS.length]}

/** @task */
function render(name: string, counts: Int32Array): Page {
  const text = readFileSync(new URL(\`../inputs/\${name}\`, import.meta.url), 'utf8');
  const parts: any = [page(text), words.shout(text), words.late(text), words.where(), new Date(0).getHours()];
  const result = parts.glue ? parts.glue() : parts.join('|')${patches ? ' + patch.name' : ''};
  counts[0] = text.length;
  console.log(name, process.env.WORD, (text as any).mirror?.(), collatz(Number(text)));
  writeFileSync(name, result.repeat(Number(text) * 40));
  return new Page(result);
}

/** @task */
async function check(name: string): Promise<string> {
  const text = await readFile(name, 'utf8');
  if (text.length % 5 === 0) throw new Error(\`version ${code} of \${words.shout(name)}\`);
  return words.shout(text).slice(0, 30);
}

const names = readdirSync(new URL('../inputs', import.meta.url));
for (const name of names) {
  const counts = new Int32Array(2);
  const made = render(name, counts);
  console.log(made.text, made.weight, counts[0]);
}
for (const name of names) {
  try {
    console.log(await check(name));
  } catch (error) {
    console.log((error as Error).message);
  }
}
console.log(words.cached(), lengths.size);
`;
}

function libraryOf({ library, margin, caches }: ProjectState): string {
  return `${'\n'.repeat(margin)}const fs = require('node:fs');
const table = fs.readFileSync(__dirname + '/table.txt', 'utf8');
const mood = process.env.WORD;
const used = [];
const cache = new Map();
exports.use = (word) => void used.push(word);
exports.compile = (template) => (text) => template.replace('_', text);
exports.shout = (text) => {
  const weight = cache.get(text.length) ?? text.length * ${library + 2};
  ${caches ? 'cache.set(text.length, weight);' : ''}
  return [text.toUpperCase().slice(0, 40), weight, table, mood, ...used].join();
};
exports.late = (text) => require('./late.js')(text);
exports.where = () => /:(\\d+):\\d+\\)?$/.exec(new Error().stack.split('\\n')[1])[1];
exports.cached = () => [...cache].join(';');
`;
}

export function filesOf(state: ProjectState): Record<string, string> {
  return {
    'src/main.ts': mainOf(state),
    'template.txt': `<${state.template} _>`,
    'node_modules/words/package.json': '{ "name": "words" }',
    'node_modules/words/index.js': libraryOf(state),
    'node_modules/words/late.js': `module.exports = (text) => text + ${state.late};`,
    'node_modules/words/table.txt': `table ${state.table}`,
    'node_modules/patch/package.json': '{ "name": "patch" }',
    'node_modules/patch/index.js':
      "String.prototype.mirror = function () { return [...this].reverse().join(''); }; exports.name = 'patch';",
    ...Object.fromEntries(state.inputs.map((value, index) => [`inputs/${index}.txt`, `${value}`])),
  };
}

/** Writes only what differs from `before`, as an editor would. */
export function writeProject(root: string, state: ProjectState, before?: ProjectState): void {
  const [files, old] = [filesOf(state), before ? filesOf(before) : {}];
  for (const name of Object.keys(old)) if (!(name in files)) rmSync(join(root, name));
  for (const [name, text] of Object.entries(files)) {
    if (old[name] === text) continue;
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
}

export function environmentOf({ variable, zone, flag }: ProjectState): Record<string, string> {
  return {
    WORD: `word ${variable}`,
    TZ: ['UTC', 'Asia/Tokyo', 'America/Lima'][zone % 3],
    NODE_OPTIONS: ['', '--stack-trace-limit=5'][flag % 2],
  };
}
