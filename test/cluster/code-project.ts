// A project whose packages are laid out, and load, in many ways.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A text that starts with `-> ` makes a link. */
export function writeTree(folder: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'string' && content.startsWith('-> ')) symlinkSync(content.slice(3), path);
    else writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
}

/** A CommonJS package in `folder`, whose function `run` has this body. */
export function commonJs(folder: string, body: string, about: object = {}, top = '') {
  return {
    [`${folder}/package.json`]: { name: folder.split('/').at(-1), version: '1.0.0', ...about },
    [`${folder}/index.js`]: `'use strict';${top}\nexports.run = function run(n) { ${body} };\n`,
  };
}

function esModule(folder: string, body: string, about: object = {}, top = '') {
  return {
    [`${folder}/package.json`]: {
      name: folder.split('/').at(-1),
      type: 'module',
      exports: './index.js',
      ...about,
    },
    [`${folder}/index.js`]: `${top} export function run(n) { ${body} }\n`,
  };
}

const ATTEMPT = `function attempt(load) { try { return load(); } catch (error) { return error.code; } }`;
const STORE = 'node_modules/.pnpm';

export const PACKAGES = {
  '.env': 'SECRET=of the project',
  'settings.txt': 'of the project',
  ...commonJs('node_modules/leaf', 'return "leaf 1"'),
  ...commonJs('node_modules/peer', 'return "peer"'),
  ...commonJs('node_modules/phantom', 'return "phantom"'),
  ...commonJs('node_modules/unsent', 'return "unsent"'),

  ...commonJs('node_modules/nested/node_modules/leaf', 'return "leaf 2"'),
  ...commonJs(
    'node_modules/nested',
    'return ["leaf", "pe" + "er"].map((name) => require(name).run()) + require("phantom").run()',
    {
      dependencies: { leaf: '2' },
      peerDependencies: { peer: '1' },
      optionalDependencies: { 'not-installed': '1' },
    },
  ),

  ...esModule(
    'node_modules/mapped',
    'return [inner, leaf(), self]',
    {
      exports: { '.': { import: './index.js' }, './self': './lib/self.js' },
      imports: { '#inner': { node: './lib/inner.js' }, '#leaf': 'leaf' },
      dependencies: { leaf: '1' },
    },
    `import inner from '#inner'; import { run as leaf } from '#leaf'; import self from 'mapped/self';`,
  ),
  'node_modules/mapped/lib/inner.js': 'export default "inner";',
  'node_modules/mapped/lib/self.js': 'export default "self";',

  'node_modules/stored': '-> .pnpm/stored@1/node_modules/stored',
  ...commonJs(`${STORE}/stored@1/node_modules/stored`, 'return require("@in/store").run()', {
    dependencies: { '@in/store': '1' },
  }),
  [`${STORE}/stored@1/node_modules/@in/store`]: '-> ../../../@in+store@1/node_modules/@in/store',
  ...commonJs(`${STORE}/@in+store@1/node_modules/@in/store`, 'return __filename'),

  'node_modules/linked': '-> ../packages/linked',
  ...commonJs(
    'packages/linked',
    'return [words, require("./lib/help"), require(`./locales/${n % 2}.js`), attempt(() => require("./local"))]',
    {},
    `${ATTEMPT} const words = require('fs').readFileSync(require('path').join(__dirname, 'words.txt'), 'utf8');`,
  ),
  'packages/linked/words.txt': 'words',
  'packages/linked/lib/help.js': 'module.exports = require("../deep/tools");',
  'packages/linked/deep/tools/index.js': 'module.exports = require("leaf").run();',
  'packages/linked/locales/0.js': 'module.exports = "even";',
  'packages/linked/locales/1.js': 'module.exports = "odd";',
  'packages/linked/.env': 'SECRET=of the package',
  'packages/linked/notes.md': 'not for workers',

  // Only a digest comes back, so nothing but the path mapping can make it right.
  ...commonJs(
    'node_modules/located',
    `const seen = [__dirname, __filename, module.filename, require.resolve('./data.txt'), require.resolve('leaf'), early,
      require.cache[__filename] === module, new Error().stack.split('\\n')[1], fs.readFileSync(__dirname + '/data.txt', 'utf8')];
    return require('crypto').hash('md5', seen.join());`,
    {},
    `${ATTEMPT} const fs = require('fs');
    const early = [process.cwd(), fs.readFileSync('node_modules/located/data.txt'), fs.readdirSync(__dirname), fs.realpathSync(__filename), fs.existsSync(__dirname + '/none'),
      attempt(() => fs.readFileSync(__dirname + '/none'))];`,
  ),
  'node_modules/located/data.txt': 'data',
  ...esModule(
    'node_modules/located-module',
    `return hash('md5', [import.meta.url, import.meta.dirname, import.meta.resolve('./data.json'), early, new Error().stack.split('\\n')[1]].join());`,
    {},
    `import { hash } from 'crypto'; import fs from 'fs/promises'; import { createRequire } from 'module'; const data = new URL('data.json', import.meta.url); ` +
      `const early = [await fs.readFile(data, 'utf8'), createRequire(import.meta.url)('./data.json'), (await import(new URL('more.js', import.meta.url))).default];`,
  ),
  'node_modules/located-module/data.json': '[1]',
  'node_modules/located-module/more.js': '#!/usr/bin/env node\nexport default import.meta.filename;',

  // `only-on-worker` is where the worker could find it, if it looked.
  ...commonJs(
    'node_modules/optional',
    'return [early, attempt(() => require("not-installed"))]',
    {},
    `${ATTEMPT} const early = attempt(() => require('only-on-worker'));`,
  ),
  ...esModule(
    'node_modules/optional-module',
    'return early',
    {},
    `const early = await import('only-on-worker').catch((error) => error.message);`,
  ),
  ...commonJs('node_modules/requires-module', 'return require("mapped/self").default', {
    dependencies: { mapped: '1' },
  }),
  'node_modules/re-exports/package.json': { dependencies: { leaf: '1' } },
  'node_modules/re-exports/index.js': 'module.exports = require("./inner");',
  'node_modules/re-exports/inner.js': 'module.exports = require("leaf");',
  ...esModule('node_modules/lazy-module', 'return import("leaf").then(({ run }) => run())', {
    dependencies: { leaf: '1' },
  }),

  ...esModule(
    'node_modules/uses-ours',
    'return Object.keys(gel)',
    { peerDependencies: { superscalar: '*' } },
    `import * as gel from 'superscalar/gel';`,
  ),

  ...commonJs(
    'node_modules/unfit',
    'return early',
    {},
    `${ATTEMPT} const early = attempt(() => require('./unfit.node'));`,
  ),
  'node_modules/unfit/unfit.node': 'for another machine',
  ...commonJs(
    'node_modules/betrayed',
    'return module.children[0].id + Object.keys(require.cache).find((key) => key.endsWith("betrayed/index.js"))',
    {},
    'require("./package.json");',
  ),
  ...commonJs('node_modules/climbs', 'return attempt(() => require("./part.mjs").run())', {}, ATTEMPT),
  'node_modules/climbs/part.mjs': 'export { run } from "only-on-worker";',
  ...commonJs(
    'node_modules/computed',
    'return early',
    {},
    `${ATTEMPT} const early = attempt(() => require('un' + 'sent').run());`,
  ),
  ...commonJs(
    'node_modules/computed-late',
    'return kept ??= attempt(() => require("un" + "sent").run())',
    {},
    `${ATTEMPT} let kept;`,
  ),
  ...esModule(
    'node_modules/computed-module',
    'return kept ??= import("un" + "sent").then(({ run }) => run(), () => "none")',
    {},
    'let kept;',
  ),
  ...commonJs(
    'node_modules/reads-project',
    'return early',
    {},
    `${ATTEMPT} const early = attempt(() => require('fs').readFileSync(__dirname + '/../../settings.txt', 'utf8'));`,
  ),
};

export const TRAVELLING = [
  'nested',
  'mapped',
  'stored',
  'linked',
  'located',
  'located-module',
  'optional',
  'optional-module',
  'requires-module',
  're-exports',
  'uses-ours',
];
export const STAYING = [
  // No variable holds what it imports, so that module's state cannot be compared.
  'lazy-module',
  'unfit',
  'betrayed',
  'climbs',
  'computed',
  'computed-late',
  'computed-module',
  'reads-project',
];

export const taskOf = (name: string): string => name.replaceAll('-', '_');

/** A program with one task for each package, which it calls four times. */
export function programOver(names: readonly string[]): string {
  const tasks = names.map(taskOf);
  return [
    ...names.map((name, index) => `import { run as run${index} } from '${name}';`),
    ...tasks.map(
      (task, index) => `/** @task */\nasync function ${task}(n: number) { return await run${index}(n); }`,
    ),
    'async function main() {',
    'for (let n = 0; n < 4; n++) {',
    ...tasks.map((task) => `console.log('${task}', await ${task}(n));`),
    '}',
    '}',
    'void main();',
  ].join('\n');
}
