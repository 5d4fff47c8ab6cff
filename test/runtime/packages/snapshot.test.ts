// The short cuts by which a snapshot is read and checked must miss no change. This runs on one thread, so it is quick.
import { Session } from 'node:inspector';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { asFirstSeen } from '../../../runtime/effects/packages/builtins.js';
import { StateReaders, TrackedState } from '../../../runtime/effects/packages/state.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';
import { writeTree } from '../../cluster/code-project.js';

const workspace = createWorkspace();
let questions = 0;

class CountingSession extends Session {
  override post(method, ...rest) {
    if (method === 'Runtime.getProperties') questions++;
    super.post(method, ...rest);
  }
}

const readers = new StateReaders({
  realm: { classOf: () => undefined } as never,
  reference: asFirstSeen,
  runtime: pathToFileURL(join(projectRoot, 'dist/runtime/')).href,
  openSession: () => new CountingSession(),
  unwatched: (action) => action(),
});

let projects = 0;

/** The first file is `p/index.js`, and the others lie beside that package. Only its export `state` is a root. */
async function track(index: string, others = {}) {
  const folder = join(workspace, `${projects++}/node_modules`);
  const manifest = { type: 'module', main: 'index.js' };
  writeTree(folder, {
    'p/package.json': manifest,
    'q/package.json': manifest,
    'p/index.js': index,
    ...others,
  });
  const module = await import(pathToFileURL(join(folder, 'p/index.js')).href);
  const tracked = new TrackedState(readers, []);
  return { change: module.change, digest: () => tracked.digest([module.state]) };
}

const ROWS = `export const state = [0, 1, 2].map(() => ({ a: 1, list: [1], f() {}, plain: function () {},
  long: Array(99).fill(0), bytes: new Uint8Array(99), map: new Map([[1, 0], [2, 0]]), set: new Set([0, 1]) }));
  const last = state[2];`;
const LEVEL = 'export let level = 0; export const fixed = 1; export const raise = () => void level++;';
const reading = (imports: string): string => `import ${imports}; export const state = () => value;
  export { raise as change } from 'q/level.js';`;
const helpers = (count: number): string =>
  Array.from({ length: count }, (_, i) => `function f${i}() { return ${i}; }`).join(' ');

const changes: Record<string, [index: string, others?: object]> = {
  ...Object.fromEntries(
    [
      'last.a = 2',
      'last.b = 1',
      'last[0] = 1',
      'last[Symbol()] = 1',
      'delete last.f',
      'last.list.b = 1',
      'last.f.b = 1',
      'last.f[0] = 1',
      'delete last.f.length',
      'last.plain.prototype.b = 1',
      'last.plain.prototype = {}',
      'last.long.b = 1',
      'last.bytes.b = 1',
      'last.map.set(1, 1)',
      'last.map.delete(2)',
      'last.set.add(2)',
      '{ last.set.delete(0); last.set.add(0); }',
      'Object.defineProperty(last, 0, { value: 1 })',
      'Object.defineProperty(last.f, "name", { value: "g" })',
      'Object.setPrototypeOf(last, null)',
      'Object.preventExtensions(last)',
      'state.forEach((row) => (row.b = 1))',
    ].map((change) => [change, [`${ROWS} export const change = () => ${change};`]]),
  ),
  'an export of another package': [
    reading(`{ level as value } from 'q'`),
    { 'q/index.js': `export * from './level.js';`, 'q/level.js': LEVEL },
  ],
  'an export that is renamed on its way': [
    reading(`value from 'q'`),
    {
      'q/index.js': `import { depth } from './names.js'; export { depth as default };`,
      'q/names.js': `export { level as depth } from './level.js'; export * from './index.js';`,
      'q/level.js': LEVEL,
    },
  ],
  'a default export that is assigned': [
    reading(`value from 'q/level.js'`),
    { 'q/level.js': 'export default function f() {} export const raise = () => void (f = 1);' },
  ],
  'an export that eval assigns': [
    reading(`{ level as value } from 'q/level.js'`),
    { 'q/level.js': `export let level = 0; export const raise = () => eval('level++');` },
  ],
  'a variable in the second run of a small factory': [
    `function make() { let n = 0; ${helpers(3)} function peek() { return n; } function step() { n++; return peek; }
      return { peek, step }; }
    const [a, b] = [make(), make()]; export const state = [a.peek, a.step, b.peek], change = b.step;`,
  ],
  'a variable in the second run of a factory that reuses a function of the first': [
    `let first; function make() { let n = 0; ${helpers(3)} const shared = (first ??= function shared() { return n; });
      return { get: () => shared, shared, peek: () => [n, shared], step: () => n++ }; }
    const [a, b] = [make(), make()]; export const state = [a.get, [a.shared], [[b.peek]]], change = b.step;`,
  ],
  'a variable of a function that is called where it stands, in a loop': [
    `export const state = []; export let change;
    for (var i = 0; i < 2; i++) (function () { let n = 0; ${helpers(3)}
      state.push(i ? () => n : () => +n); change = () => n++; })();`,
  ],
  'a variable of the second of two functions with one text': [
    `const make = (n) => [() => n, () => n++]; const n = 0, [peek, step] = make(0);
    export const state = [() => n, peek], change = step;`,
  ],
};

for (const [name, [index, others]] of Object.entries(changes)) {
  test.serial(`it sees the change: ${name}`, async (t) => {
    const { digest, change } = await track(index, others);
    const first = digest();
    t.deepEqual([digest(), digest()], [first, first]);
    change();
    t.not(digest(), first);
  });
}

test.serial('functions without variables of their own, and fixed imports, cost no question', async (t) => {
  const { digest } = await track(
    `import { fixed } from 'q'; const make = (n) => [() => fixed, () => 0];
    export const state = [make, ...Array.from({ length: 100 }, make)];`,
    { 'q/index.js': `export * from './level.js';`, 'q/level.js': LEVEL },
  );
  questions = 0;
  digest();
  t.true(questions <= 2, `${questions}`);
  questions = 0;
  digest();
  t.is(questions, 0);
});

test.serial('the grammar of css-tree counts wherever it may differ from its definition', async (t) => {
  const { fork, createLexer } = await import(
    pathToFileURL(join(projectRoot, 'node_modules/css-tree/lib/index.js')).href
  );
  const digestOf = (root, names: string[] = []) => new TrackedState(readers, names).digest([root]);
  const [a, b] = ['<length>', '<color>'].map((size) => ({ properties: { size } }));
  t.not(digestOf(createLexer(a)), digestOf(createLexer(b)));
  const syntax = fork(a);
  t.not(digestOf(syntax), digestOf(fork(b)));
  const tracked = new TrackedState(readers, ['lexer']);
  const first = tracked.digest([syntax]);
  delete syntax.lexer.properties.size;
  t.not(tracked.digest([syntax]), first);
});
