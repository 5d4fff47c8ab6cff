import { ES_PACKAGE } from '../workspace.js';

interface Program {
  readonly entry: string;
  readonly files: Record<string, string>;
}

/** Programs that lean on how `tsx` loads modules. Each has a task that needs what it imports. */
export const PROGRAMS: Record<string, Program> = {
  'ES modules': {
    entry: 'src/app/main.ts',
    files: {
      ...ES_PACKAGE,
      'tsconfig.json': `{ // with a comment
        "extends": "./base.json", "include": ["src"] }`,
      'base.json': '{ "compilerOptions": { "target": "ES2020", "paths": { "@lib/*": ["./src/lib/*"] } } }',
      'node_modules/dual/package.json': '{ "exports": { "import": "./a.mjs", "require": "./a.cjs" } }',
      'node_modules/dual/a.mjs': 'export const via = "import";',
      'node_modules/dual/a.cjs': 'exports.via = "require";',
      'src/lib/index.ts': 'export const enum Sign { Plus = "+" }\nexport class Point { x?: number; y = 2 }',
      'src/lib/types.ts': 'console.log("never loaded"); export interface Shape {}',
      'src/lib/100%.mts': 'export const percent: number = 100;',
      'src/lib/aliased.ts': 'export default "aliased";',
      'src/app/old.cts': 'export const old = typeof __dirname;',
      'src/app/older.cjs': 'const older = 1; module.exports = { older };',
      'src/app/script.js': 'export const script = "js";',
      'src/app/script.d.ts': 'export declare const script: string;',
      'src/app/lazy.ts': 'console.log("lazy"); export const late = 1;',
      'src/data.json': '{ "size": 3, "not a name": 4 }',
      'src/app/main.ts': `\uFEFF#!/usr/bin/env node\r
        import { Point, Sign } from '../lib';\r
        import { Shape } from '../lib/types';
        import { percent } from '../lib/100%25.mjs';
        import aliased from '@lib/aliased';
        import { old } from './old.cjs';
        import { older } from './older.cjs';
        import { script } from './script.js';
        import data, { size } from '../data.json';
        import manifest from '../../package.json' with { type: 'json' };
        import { via } from 'dual';
        /** @task */
        function work(n: number, shape?: Shape) { return [n, Sign.Plus, new Point(), data, size, via]; }
        for (const n of [1, 2]) console.log(work(n));
        console.log(percent, aliased, old, older, script, manifest, process.argv.slice(2));
        console.log((await import('./lazy.ts')).late);
        process.exitCode = 3;`,
    },
  },
  'CommonJS, in a package without a type': {
    entry: 'src/main.ts',
    files: {
      'package.json': '{}',
      'node_modules/dual/package.json': '{ "exports": { "import": "./a.mjs", "require": "./a.cjs" } }',
      'node_modules/dual/a.mjs': 'export const via = "import";',
      'node_modules/dual/a.cjs': 'exports.via = "require";',
      'shared/data.json': '{ "size": 3 }',
      'src/sloppy.js': 'leaked = 1; module.exports = { sloppy: (function () { return typeof this; })() };',
      'src/required.ts': 'export const required: string = "required";',
      'src/main.ts': `import path from 'node:path';
        import { via } from 'dual';
        import data from '../shared/data.json';
        import { sloppy } from './sloppy';
        /** @task */
        function work(n: number) { return [n, via, data.size, path.sep]; }
        if (require.main === module) for (const n of [1, 2]) console.log(work(n));
        console.log(sloppy, require('./required').required, import.meta.url.startsWith('file:'));
        try { require('./optional'); } catch (error: any) { console.log(error.code); }`,
    },
  },
};
