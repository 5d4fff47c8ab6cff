// A task's code means the same in the task module as in its own file.
import test from 'ava';
import { CLI, ES_PACKAGE, Workspace } from '../workspace.js';
import { runCounting } from './calls.js';

const runtime = (name: string): Record<string, string> => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({
    type: 'module',
    exports: { '.': './index.js', './jsx-runtime': './index.js', './jsx-dev-runtime': './index.js' },
  }),
  [`node_modules/${name}/index.js`]: `
    const show = (tag, props, ...rest) => typeof tag === 'function' ? tag(props) : ['${name}', tag, props, ...rest];
    export const Fragment = 'fragment', createElement = show, jsx = show, jsxs = show;
    export const jsxDEV = (tag, props, key) => show(tag, props, key);
    export default { createElement, Fragment };`,
});

const LOOP = 'for (const n of [1, 2, 3]) console.log(JSON.stringify(work(n)));';

for (const jsx of ['react', 'react-jsx', 'react-jsxdev']) {
  test(`JSX runs on workers with "${jsx}", and with each file's own pragmas`, async (t) => {
    const space = new Workspace(t, {
      ...ES_PACKAGE,
      ...runtime('react'),
      ...runtime('other'),
      'tsconfig.json': JSON.stringify({ compilerOptions: { jsx } }),
      'classic.tsx': `/** @jsxRuntime classic */ /** @jsx h */ /** @jsxFrag Many */
        const Many = 'many';
        function h(tag: string, props: unknown, ...children: unknown[]) { return ['own', tag, props, children]; }
        export const classic = (n: number) => <><i id="a&amp;b">{n}&nbsp;
          text</i></>;`,
      'automatic.tsx': `/** @jsxRuntime automatic */ /** @jsxImportSource other */
        export const automatic = (n: number) => <ul {...{ n }} key="k"><li key={n} />{[n].map((m) => <li>{m}</li>)}</ul>;`,
      'local.tsx': `/** @jsxRuntime automatic */ /** @jsxImportSource ./own */
        export const local = (n: number) => <p>{n}</p>;`,
      'own/jsx-runtime.ts': 'export const jsx = (tag: string, props: unknown) => ["local", tag, props];',
      'own/jsx-dev-runtime.ts': 'export { jsx as jsxDEV } from "./jsx-runtime";',
      'plain.ts': 'export const same = <T>(value: T) => <T>value;',
      'main.tsx': `import React from 'react';
        import { classic } from './classic';
        import { automatic } from './automatic';
        import { local } from './local';
        import { same } from './plain';
        const b = 'no tag';
        const Box = ({ n }: { n: number }) => <b title={b}>{n}</b>;
        const ui = { Box };
        /** @task */
        function work(n: number) {
          return <><Box n={n}></Box><ui.Box n={same(n)} /><a-b>{classic(n)}{automatic(n)}{local(n)}</a-b></>;
        }
        ${LOOP}`,
    });
    const expected = await space.cli('run', '--workers', '0', 'main.tsx');
    t.regex(expected.stdout, /"react".*"own".*"other".*"local"/);
    t.deepEqual(await runCounting(space, [CLI, 'run', 'main.tsx']), { ...expected, onWorkers: 3 });
  });
}

const PROJECTS: Record<string, [options: object, source: string, expected: string]> = {
  'fields that are assigned': [
    { useDefineForClassFields: false },
    `class Base { set x(value: number) { (this as any).seen = value; } }
    class Derived extends Base { x = 1; absent?: number; constructor(readonly n: number) { super(); } }
    /** @task */ function work(n: number) { return Object.keys(new Derived(n)); }`,
    '["n","seen"]',
  ],
  'a declared const enum': [
    {},
    `declare const enum Size { Large = -7 }
    /** @task */ function work(n: number) { try { return 0 * n - Size.Large; } catch { return 'missing'; } }`,
    '7',
  ],
  'the target ES5': [
    { target: 'ES5' },
    `/** @task */ function work(n: number) { let count = 0 * n; for (const _ of '😀') count++; return count; }`,
    '2',
  ],
  'a namespace import in CommonJS': [
    { esModuleInterop: true },
    `import * as old from 'old';
    /** @task */ function work(n: number) { return [typeof old, typeof old.default, 0 * n]; }`,
    '["object","function",0]',
  ],
};

for (const [subject, [options, source, expected]] of Object.entries(PROJECTS)) {
  test(`a project's tasks follow its options: ${subject}`, async (t) => {
    const compilerOptions = { module: 'CommonJS', outDir: 'dist', types: [], ...options };
    const space = new Workspace(t, {
      'package.json': '{}',
      'node_modules/old/index.js': 'module.exports = () => {};',
      'tsconfig.json': JSON.stringify({ compilerOptions }),
      'main.ts': `${source}\n${LOOP}\nexport {};`,
    });
    t.like(await space.cli('build', '-p', '.', '--no-check'), { status: 0, stderr: '' });
    t.like(await runCounting(space, ['dist/main.js']), { stdout: `${expected}\n`.repeat(3), onWorkers: 3 });
  });
}

test('the decorator of a parameter runs once', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true } }',
    'main.ts': `const mark = (type: any) => { type.prototype.marked = true; };
      class Item { constructor(@mark readonly n: number) {} }
      /** @task */ function work(n: number) { return (new Item(n) as any).marked; }
      ${LOOP}`,
  });
  t.like(await runCounting(space, [CLI, 'run', 'main.ts']), { stdout: 'true\n'.repeat(3) });
});

test('a program whose task module would be invalid is built as it stands, with a warning', async (t) => {
  const space = new Workspace(t, {
    'package.json': '{}',
    'main.cjs': `/** @task */ function work(n) { with (Math) return abs(-n); }\n${LOOP}`,
  });
  t.regex((await space.cli('build', 'main.cjs')).stderr, /main\.cjs:2.*will run sequentially/s);
  t.deepEqual(await space.node(['dist/main.cjs']), { status: 0, stdout: '1\n2\n3\n', stderr: '' });
});

test("a project's tasks see what code that was not compiled changes in an exported table", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'tsconfig.json': '{ "compilerOptions": { "module": "nodenext", "outDir": "dist", "types": [] } }',
    'lib.ts': `export const RATES = { tax: 1 };
      /** @task */ function work(n: number) { return n * RATES.tax; }
      export function show() { ${LOOP} }`,
    'user.js': "import { RATES, show } from './dist/lib.js'; RATES.tax = 2; show();",
  });
  t.like(await space.cli('build', '-p', '.', '--no-check'), { status: 0, stderr: '' });
  t.like(await runCounting(space, ['user.js']), { stdout: '2\n4\n6\n', onWorkers: 3 });
});
