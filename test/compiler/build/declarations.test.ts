import path from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { BuildInputs, stillHold } from '../../../compiler/build/inputs.js';
import { loadProgram } from '../../../compiler/build/load.js';
import { ts } from '../../../compiler/typescript.js';
import { ES_PACKAGE, Workspace } from '../workspace.js';

/** The types that the analysis sees for the constants of main.ts. */
function typesIn(t: ExecutionContext, files: Record<string, string>) {
  const space = new Workspace(t, { ...ES_PACKAGE, ...files });
  const inputs = new BuildInputs();
  const sources = loadProgram(space.path('main.ts'), inputs);
  const typesBy = (program: ts.Program): Record<string, string> => {
    const checker = program.getTypeChecker();
    const constants = program
      .getSourceFile(sources.entry)!
      .statements.filter(ts.isVariableStatement)
      .flatMap(({ declarationList }) => declarationList.declarations.map(({ name }) => name));
    return Object.fromEntries(
      constants.map((name) => [name.getText(), checker.typeToString(checker.getTypeAtLocation(name))]),
    );
  };
  const types = typesBy(sources.program);
  t.deepEqual(typesBy(sources.reparse(new Map([[sources.entry, `${files['main.ts']}\n`]]))), types);
  const read = inputs.observations.flatMap(([question, file]) =>
    question === 'content' ? [path.basename(file)] : [],
  );
  return { space, inputs, types, read, program: sources.program };
}

const packageOf = (name: string, files: Record<string, string>): Record<string, string> =>
  Object.fromEntries(
    Object.entries({ 'package.json': '{ "main": "index.js" }', 'index.js': '', ...files }).map(
      ([file, text]) => [`node_modules/${name}/${file}`, text],
    ),
  );

test("the analysis knows Node's modules, though it parses only those that are used", (t) => {
  const { types, program } = typesIn(t, {
    ...packageOf('events', { 'index.d.ts': 'export {};' }),
    ...packageOf('os', { 'index.d.ts': 'export function hostname(): number;' }),
    'main.ts': `import fs, { promises } from 'node:fs';
      import * as path from 'path';
      import { join } from 'node:path/posix';
      import { hostname } from 'os';
      import { Readable } from 'node:stream';
      declare module 'fs' { interface Stats { added: bigint } }
      const text = fs.readFileSync('a', 'utf8');
      const stats = await promises.stat('a');
      const added = stats.added;
      const parts = path.parse('a');
      const joined = join('a');
      const host = hostname();
      const stream = Readable.from([]).on('end', () => {});
      const columns = process.stdout.columns;
      const zipped = (await import('node:zlib')).gzipSync('a').length;
      const subtle = crypto.subtle;
      const bytes = new TextEncoder().encode('a').length;
      const search = new URL('a').searchParams.size;
      const locked = new ReadableStream().locked;
      const port = new MessageChannel().port1;
      const timer = setTimeout(() => {}).hasRef();
      const now = performance.now();
      const status = (await fetch('a')).status;`,
  });
  t.deepEqual(types, {
    text: 'string',
    stats: 'Stats',
    added: 'bigint',
    parts: 'ParsedPath',
    joined: 'string',
    host: 'string',
    stream: 'Readable',
    columns: 'number',
    zipped: 'number',
    subtle: 'SubtleCrypto',
    bytes: 'number',
    search: 'number',
    locked: 'boolean',
    port: 'MessagePort',
    timer: 'boolean',
    now: 'number',
    status: 'number',
  });
  t.false(
    program
      .getSourceFiles()
      .some(({ fileName }) => /\/(http2|fs|crypto|undici-types\/.*)\.d\.ts$/.test(fileName)),
  );
});

test("a package's inner declarations are read when they are needed, and then count as inputs", (t) => {
  const { space, inputs, types, read } = typesIn(t, {
    ...packageOf('p', {
      'index.d.ts': `/// <reference lib="dom" />
        import './plug-in.js';
        export { open } from './open.js';
        export { unused } from './unused.js';`,
      'open.d.ts': `import type { Stats } from 'node:fs';
        export interface Handle { stats: Stats; other: import('q').Other }
        export function open(): Handle;`,
      'plug-in.d.ts': `export {};\ndeclare module './open.js' { interface Handle { extra: string[] } }`,
      'unused.d.ts': `export const unused: import('./never.js').Never;`,
      'never.d.ts': 'export type Never = never;',
    }),
    ...packageOf('q', {
      'index.d.ts': `export * from './other.js';`,
      'other.d.ts': 'export type Other = Set<1>;',
    }),
    'main.ts': `import { open } from 'p';
      const size = open().stats.size;
      const other = open().other.size;
      const extra = open().extra;`,
  });
  t.deepEqual(types, { size: 'number', other: 'number', extra: 'string[]' });
  t.false(read.includes('unused.d.ts') || read.includes('never.d.ts'), read.join());
  t.true(stillHold(inputs.observations));
  space.write({ 'node_modules/q/other.d.ts': 'export type Other = string;' });
  t.false(stillHold(inputs.observations));
});

test('declarations from DefinitelyTyped may add to each other at any depth', (t) => {
  const { types } = typesIn(t, {
    ...packageOf('each', {}),
    ...packageOf('@types/each', {
      'index.d.ts': `export { default as sum } from './sum.js';`,
      'sum.d.ts': `import { sum } from 'whole';\nexport default sum;`,
    }),
    ...packageOf('@types/whole', {
      'index.d.ts': `/// <reference path="./math.d.ts" />\nexport = _;\ndeclare const _: _.All;\ndeclare namespace _ { interface All {} }`,
      'math.d.ts': `import _ = require('./index');\ndeclare module './index' { interface All { sum(list: number[]): number } }`,
    }),
    'main.ts': `import { sum } from 'each';\nconst total = sum([1]);`,
  });
  t.deepEqual(types, { total: 'number' });
});
