/**
 * A package and a program that uses it. The program imports all of the package as `p`, and `work(n)` is a task that
 * gives the value of `task`. It prints six calls, and then the value of `after`.
 */
export interface Case {
  readonly pkg?: string;
  readonly files?: Record<string, string>;
  readonly before?: string;
  readonly tags?: string;
  readonly task: string;
  /** Runs before the fourth call. */
  readonly between?: string;
  readonly after?: string;
  /** In place of six. */
  readonly calls?: number;
  /** How many calls must retire from workers. */
  readonly remote?: number;
}

const TWIN = 'let n = 0; export const peek = () => n; export const step = () => ++n;';

/** What tasks change, later tasks and the main program see. */
export const changes: Record<string, Case> = {
  'a counter in a module': { pkg: 'let n = 0; export const next = () => ++n;', task: 'p.next()' },
  'a counter in a closure': {
    pkg: 'const make = (n) => () => ++n; export const a = make(0), b = make(0);',
    task: 'n % 2 ? p.a() : p.b()',
    after: 'p.a()',
  },
  'a counter in a private field': {
    pkg: 'class C { #n = 0; next() { return ++this.#n; } } export const c = new C();',
    task: 'p.c.next()',
  },
  'a counter in a private static field': {
    pkg: 'export class C { static #n = 0; static next() { return ++C.#n; } }',
    task: 'p.C.next()',
  },
  'a counter that only an arrow holds': {
    pkg: 'class C { n = 0; next = () => ++this.n; } export const { next } = new C();',
    task: 'p.next()',
  },
  'a counter that only an arrow holds, beside another instance': {
    pkg: 'class C { n = 0; next = () => ++this.n; } export const { next } = new C(), other = new C();',
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter in a context of node:vm': {
    pkg: `import vm from 'node:vm'; const context = vm.createContext(); vm.runInContext('let n = 0', context);
      export const next = () => vm.runInContext('++n', context);`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter that a script has declared': {
    pkg: `import vm from 'node:vm'; vm.runInThisContext('let count = 0');
      export const next = () => vm.runInThisContext('++count');`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a decoder that is fed in parts': {
    pkg: `const decoder = new TextDecoder(); const bytes = Buffer.from('€€€');
      export const next = (n) => decoder.decode(bytes.subarray(n, n + 1), { stream: true });`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  'counters in private fields of one name': {
    pkg: `class A { #n = 0; a() { return this.#n; } } class B extends A { #n = 0; b() { return ++this.#n; } }
      export const c = new B();`,
    task: 'n > 2 ? p.c.b() : p.c.a()',
    after: 'p.c.b()',
  },
  'an object that is replaced by an equal one, and then by another': {
    pkg: `const held = { options: { n: 0 } };
      export const next = (n) => [held.options.n, (held.options = { n: n > 2 ? n : 0 }).n];`,
    task: 'p.next(n)',
    after: 'p.next(0)',
  },
  'an object with two holders, of which one gets a copy': {
    pkg: `const a = { n: 0 }; const held = { a };
      export const next = (n) => { const isSame = held.a === a; if (n > 2) held.a = { ...a }; return isSame; };`,
    task: 'p.next(n)',
    after: 'p.next(0)',
  },
  'a counter in the second of two modules with one text': {
    pkg: `export { peek } from './a.js'; export { step } from './b.js';`,
    files: { 'a.js': TWIN, 'b.js': TWIN },
    task: 'p.peek() + p.step()',
    after: 'p.step()',
  },
  'a counter in the second run of a large factory': {
    pkg: `function make() { let n = 0; ${Array.from({ length: 40 }, (_, i) => `function f${i}() { return ${i}; }`).join(' ')}
      function peek() { return n; } function step() { return ++n; } return { peek, step }; }
      export const { peek } = make(), { step } = make();`,
    task: 'p.peek() + p.step()',
    after: 'p.step()',
  },
  'a counter in a global of WebAssembly': {
    pkg: `const code = Buffer.from('0061736d010000000105016000017f030201000606017f0141000b070801046e65787400000a0d010b00230041016a240023000b', 'hex');
      export const { next } = new WebAssembly.Instance(new WebAssembly.Module(code)).exports;`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'an iterator of an array': {
    pkg: 'const colours = [1, 2, 3, 4, 5, 6, 7].values(); export const next = () => colours.next().value;',
    task: 'p.next()',
    after: 'p.next()',
  },
  'an iterator of matches': {
    pkg: `const words = 'a b c d e f g'.matchAll(/[a-z]/g); export const next = () => words.next().value[0];`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'parameters of an address': {
    pkg: `const query = new URLSearchParams(); export const next = (n) => (query.append('n', n), query.size);`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  headers: {
    pkg: `const headers = new Headers(); export const next = (n) => (headers.append('n', n), headers.get('n'));`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  'a signal that is aborted': {
    pkg: `const stop = new AbortController(); export const next = (n) => (n === 2 && stop.abort(1), stop.signal.aborted);`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  'a histogram of node:perf_hooks': {
    pkg: `import { createHistogram } from 'node:perf_hooks'; const times = createHistogram();
      export const next = (n) => (times.record(n + 1), times.count);`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  'a counter in arguments': {
    files: {
      'c.cjs':
        'module.exports = (function (n) { var given = arguments; return { next: () => ++given[0], peek: () => n }; })(0);',
    },
    pkg: `import c from './c.cjs'; export const { next, peek } = c;`,
    task: 'p.next() + p.peek()',
    after: 'p.peek()',
  },
  'a counter on a function of Node': {
    pkg: `import { format } from 'node:util'; export const next = () => (format.count = (format.count ?? 0) + 1);`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter on a native function that is bound': {
    pkg: `const list = []; export const next = Array.prototype.push.bind(list, 0);`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter on a typed array': {
    pkg: `const bytes = Buffer.alloc(8); bytes.used = 0; export const next = () => ++bytes.used;`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter under a pending promise': {
    pkg: `let open; const opened = new Promise((resolve) => (open = resolve)); import { inspect } from 'node:util';
      export const next = (n) => (n === 2 && open(1), inspect(opened));`,
    task: 'p.next(n)',
    after: 'p.next(6)',
  },
  'a counter in a weak map, under a pattern of the package': {
    pkg: `const counts = new WeakMap(); const key = (strings) => strings;
      export const next = () => { const site = key\`a\`; return counts.set(site, (counts.get(site) ?? 0) + 1).get(site); };`,
    task: 'p.next()',
    after: 'p.next()',
  },
  'a counter behind a bound function': {
    pkg: 'export const next = function () { return ++this.n; }.bind({ n: 0 });',
    task: 'p.next()',
  },
  'a counter behind a proxy': {
    pkg: 'export const c = new Proxy({ n: 0 }, { get: (target) => ++target.n });',
    task: 'p.c.any',
  },
  'a counter behind promisify': {
    pkg: `import { promisify } from 'node:util'; let n = 0;
      export const next = promisify((done) => done(null, ++n));`,
    task: '(void p.next(), n)',
    after: 'await p.next()',
  },
  'a counter in a weak map, under a built-in': {
    pkg: 'const counts = new WeakMap([[Math, { n: 0 }]]); export const next = () => ++counts.get(Math).n;',
    task: 'p.next()',
  },
  'a generator': {
    pkg: 'const ids = (function* () { for (let n = 0; ; n++) yield n; })(); export const next = () => ids.next().value;',
    task: 'p.next()',
  },
  'a sticky pattern': {
    pkg: String.raw`const word = /\w/y; export const next = () => word.exec('abcdefgh')[0];`,
    task: 'p.next()',
  },
  'a typed array': {
    pkg: 'const s = Uint32Array.of(1); export const draw = () => (s[0] *= 7);',
    task: 'p.draw()',
  },
  'a hash that is fed in parts': {
    pkg: `import { createHash } from 'node:crypto'; const hash = createHash('md5');
      export const feed = (text) => void hash.update(text), sum = () => hash.digest('hex');`,
    task: 'p.feed(String(n))',
    after: 'p.sum()',
  },
  'a table that numbers what it meets': {
    pkg: 'const ids = new Map(); export const idOf = (key) => ids.get(key) ?? ids.set(key, ids.size).size - 1;',
    task: 'p.idOf(n % 4)',
  },
  'a warning that is given once': {
    pkg: `let warned = false; export function f(n) { if (!warned) console.log('old'); warned = true; return n; }`,
    task: 'p.f(n)',
    remote: 1,
  },
  'a registry on globalThis': {
    pkg: `const key = Symbol.for('p'); export const add = (n) => (globalThis[key] ??= []).push(n);`,
    task: 'p.add(n)',
  },
  'an export that is assigned in another module': {
    files: { 'level.js': 'export let level = 0; export const raise = () => void level++;' },
    pkg: `import { level } from './level.js'; export { raise } from './level.js'; export const read = () => level;`,
    task: '(n % 2 && p.raise(), p.read())',
  },
  'a module that is required at each call': {
    files: { 'ids.cjs': 'let n = 0; module.exports = () => ++n;' },
    pkg: `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);
      export const next = () => require('./ids.cjs')();`,
    task: 'p.next()',
  },
  'a counter on the module object': {
    files: { 'ids.cjs': 'module.count = 0; exports.next = () => ++module.count;' },
    pkg: `export { next } from './ids.cjs';`,
    task: 'p.next()',
  },
  'a module that an earlier call writes': {
    pkg: `import { createRequire } from 'node:module'; import { writeFileSync } from 'node:fs';
      export const save = (n) => writeFileSync(\`\${n}.json\`, String(n));
      export function load(n) { try { return createRequire(process.cwd() + '/')(\`./\${n}.json\`); } catch { return 'none'; } }`,
    task: '(p.save(n), p.load(n - 1))',
  },
  'a mark on the result in a weak set': {
    pkg: 'const made = new WeakSet(); export const make = () => { const o = {}; made.add(o); return o; }, isMade = (o) => made.has(o);',
    task: 'p.make()',
    after: 'results.map(p.isMade)',
  },
  'a result that the package keeps': {
    pkg: 'const none = []; export const find = () => none;',
    task: 'p.find()',
    after: 'new Set(results).size',
  },
  'a method that a task adds to arrays': {
    before: 'const lists = Object.getPrototypeOf([]);',
    task: '(Object.getPrototypeOf([])[`m${n}`] = n)',
    after: 'Object.keys(lists)',
  },
};

/** A task sees the state as it is at the call, whoever has set it and however. */
export const settings: Record<string, Case> = {
  'a setting that is awaited, and one with a value of the program': {
    pkg: `let factor = 1; export const times = (n) => n * factor;
      export async function set(next) { await new Promise((resolve) => setTimeout(resolve, 5)); factor *= next; }`,
    before: 'await p.set(2); for (const { k } of [{ k: 3 }, { k: 5 }]) await p.set(k);',
    between: 'await p.set(n);',
    task: 'p.times(n)',
    remote: 4,
  },
  'a setting in a global whose name is put together': {
    pkg: `const key = ['my', 'unit'].join('_');
      export const set = (unit) => (globalThis[key] = unit), show = (n) => n + (globalThis[key] ?? 'm');`,
    between: `console.log(p.set('km'));`,
    task: 'p.show(n)',
  },
  'a setting that is kept on the process': {
    pkg: 'export const set = (unit) => (process.__unit = unit), show = (n) => n + (process.__unit ?? "m");',
    between: `console.log(p.set('km'));`,
    task: 'p.show(n)',
  },
  'a width that is assigned to stdout': {
    pkg: 'export const width = () => process.stdout.columns;',
    task: 'p.width()',
    between: 'process.stdout.columns = 40;',
    remote: 3,
  },
  'a width that the task itself asks for': {
    task: 'process.stdout.columns',
    between: 'process.stdout.columns = 40;',
    remote: 3,
  },
  'a plain setting': {
    pkg: 'let unit = "m"; export const choose = (u) => (unit = u), show = (n) => n + unit;',
    before: `const chosen = p.choose('km');`,
    task: 'p.show(n)',
    after: 'chosen',
    remote: 6,
  },
  'a setting from a table with a function of the program': {
    pkg: 'const hooks = []; export const plug = (o) => void hooks.push(o.hook), run = (n) => hooks.reduce((v, h) => h(v), n);',
    before: 'const factor = 3; const plugIn = { hook: (v: number) => v * factor }; p.plug(plugIn);',
    task: 'p.run(n)',
    remote: 6,
  },
  'a setting through an object that the package gave out': {
    pkg: 'const style = { unit: "m" }; export const options = () => style, show = (n) => n + style.unit;',
    before: 'const held = [p.options()];',
    task: 'p.show(n)',
    between: `for (const style of held) style.unit = 'km';`,
    remote: 3,
  },
  'a setting by a function that no task reaches': {
    files: { 'impl.js': 'export let round = (n) => n; export const replace = (f) => void (round = f);' },
    pkg: `import { round } from './impl.js'; export const show = (n) => round(n / 2);`,
    before: `import { replace } from 'p/impl.js'; const later = [replace];`,
    task: 'p.show(n)',
    between: 'later[0](Math.ceil);',
    remote: 3,
  },
  'a variable of the program that a hook reads': {
    pkg: 'let hook; export const plug = (h) => void (hook = h), run = (n) => hook(n);',
    before: 'let offset = 1; p.plug((n: number) => n + offset);',
    task: 'p.run(n)',
    between: 'offset = 100;',
  },
  'a note on an argument in a weak map': {
    pkg: 'const notes = new WeakMap(); export const note = (o, v) => void notes.set(o, v), read = (o) => notes.get(o);',
    before:
      'const rows = [0, 1, 2, 3, 4, 5].map((id) => ({ id })); rows.forEach((row) => p.note(row, row.id));',
    task: 'p.read(rows[n])',
  },
  'a note on a class of the program': {
    pkg: 'const notes = new WeakMap(); export const note = (o, v) => void notes.set(o, v), read = (o) => notes.get(o);',
    before: 'class Row {} for (const unit of ["km"]) p.note(Row, unit);',
    task: 'n + p.read(Row)',
  },
  'a value that differs at each load': {
    pkg: 'const salt = Math.random(); export const read = () => salt;',
    before: 'const first = p.read();',
    task: 'p.read() === first',
  },
  'a built-in that a package patches half-way': {
    pkg: 'export const stub = (holder, key, value) => void (holder[key] = value);',
    before: 'const targets: any[] = [Math];',
    task: 'Math.round(n / 2)',
    between: `p.stub(targets[0], 'round', Math.floor);`,
    remote: 3,
  },
  'a clock that a package replaces': {
    pkg: 'export const freeze = () => void (globalThis.Date = class extends Date { static now = () => 7; });',
    before: '[p.freeze].forEach((f) => f());',
    task: 'Date.now() + n',
  },
  'the colours of inspect': {
    before: `import { inspect } from 'node:util'; Object.assign(inspect.styles, { number: process.argv[9] ?? 'red' });`,
    task: 'inspect(n, { colors: true })',
    remote: 6,
  },
  'a mock of node:os': {
    pkg: `import os from 'node:os'; export const fake = () => void (os.platform = () => 'plan9');`,
    before: `import os from 'node:os'; [p.fake].forEach((f) => f());`,
    task: 'os.platform() + n',
  },
  'a method that the program adds to arrays': {
    before:
      '(Array.prototype as any).sum = function () { return this.reduce((a: number, b: number) => a + b, 0); };',
    task: '([n, 1] as any).sum()',
    remote: 6,
  },
};

/** What must stay parallel. */
export const steady: Record<string, Case> = {
  'options that each call replaces by a copy': {
    pkg: 'const held = { options: { n: 2 } }; export const scale = (n) => n * (held.options = { ...held.options }).n;',
    task: 'p.scale(n)',
    remote: 6,
  },
  'a @local import that fills a global of its own on first use': {
    pkg: 'const config = (globalThis.config = {}); export const scale = (n) => n * (config.by ??= 2);',
    tags: '@local p',
    task: 'p.scale(n)',
    remote: 6,
  },
  'a copy of node:fs with wrappers, as graceful-fs makes': {
    pkg: `export { default } from './copy.cjs';`,
    files: {
      'copy.cjs': `const fs = require('fs');
        const copy = Object.defineProperties({}, Object.getOwnPropertyDescriptors(fs));
        const { existsSync } = fs;
        fs.existsSync = (path) => existsSync(path);
        module.exports = { copy, members: { ...copy }, has: (path) => copy.existsSync(path) };`,
    },
    task: "p.default.has('file' + n)",
    remote: 6,
  },
  'a lazy table': {
    pkg: 'let table; export const square = (n) => (table ??= Array.from({ length: 9 }, (_, i) => i * i))[n];',
    task: 'p.square(n)',
    remote: 4,
  },
  'a pattern whose position is set before each use': {
    pkg: String.raw`export const word = /\w+/g; export const at = (n) => ((word.lastIndex = n), word.exec('a bc def')[0]);`,
    task: 'p.at(n)',
    after: 'p.word.lastIndex',
    remote: 6,
  },
  'weak entries for objects that the call drops': {
    pkg: 'const sizes = new WeakMap(); export function size(n) { const o = {}; sizes.set(o, n); return sizes.get(o); }',
    task: 'p.size(n)',
    remote: 6,
  },
  'a cache whose import is @local': {
    pkg: 'const cache = new Map(); export const square = (n) => cache.get(n) ?? cache.set(n, n * n).get(n);',
    tags: '@local p',
    task: 'p.square(n)',
    remote: 6,
  },
  'a @local import with a setting': {
    pkg: 'const seen = []; let unit = "m"; export const choose = (u) => void (unit = u), show = (n) => (seen.push(n), n + unit);',
    before: `p.choose('km');`,
    tags: '@local p',
    task: 'p.show(n)',
    remote: 6,
  },
  'a @local table that the program fills in a loop': {
    before: 'const names = new Map<number, string>(); for (const n of [1, 2]) names.set(n, `name ${n}`);',
    tags: '@local names',
    task: 'names.get(n)',
  },
  'a @local instance that a call leaves half changed': {
    pkg: `export class Writer { busy = false; write(f) { if (this.busy) return 'lost'; this.busy = true; const v = f(); this.busy = false; return v; } }`,
    before: 'const writer = new p.Writer();',
    tags: '@local writer',
    task: `writer.write(() => (n < 3 && performance.mark('m'), n))`,
  },
};
