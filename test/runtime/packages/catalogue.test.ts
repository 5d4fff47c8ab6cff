// Known packages keep their calls on workers, with the sequential results.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { countPlaces, readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();

const HIGHLIGHTER = `import hljs from 'highlight.js/lib/core'; import css from 'highlight.js/lib/languages/css';
  import sql from 'highlight.js/lib/languages/sql';
  hljs.registerLanguage('css', css); hljs.registerLanguage('sql', sql);`;
const HIGHLIGHT = `hljs.highlight(n % 2 ? 'a { top: 1px } /* b */' : 'select spark from t', { language: n % 2 ? 'css' : 'sql' }).value`;

/** The set-up, the value of a call, and whether the calls reach workers. */
const cases: Record<string, [before: string, task: string, isRemote: boolean]> = {
  'Handlebars, semver and luxon': [
    `import Handlebars from 'handlebars'; import semver from 'semver'; import { DateTime } from 'luxon';
      const page = Handlebars.compile('<p>{{n}}</p>');`,
    `[page({ n }), Handlebars.compile('{{#each this}}' + n + '{{/each}}')([1, 2]), semver.satisfies('1.3.0', '^1.' + n),
      DateTime.utc(2024, 1, 31).plus({ months: n }).toFormat('LLLL ' + 'd'.repeat(n % 2 + 1))]`,
    true,
  ],
  'semver, with a range that the program has changed': [
    `import semver from 'semver'; for (const list of new semver.Range('>=1.2.0 <2').set) list.pop();`,
    `semver.satisfies('2.5.' + n, '>=1.2.0 <2')`,
    false,
  ],
  'luxon, with a clock that the program has moved': [
    `import { DateTime, Settings } from 'luxon';
      const zone = 'America/New_York';
      Settings.now = () => Date.UTC(2020, 0);
      console.log(DateTime.local(2020, 5, 1, { zone }).offset);
      Settings.now = () => Date.UTC(2020, 6);`,
    `DateTime.local(2020, 11, 1, 1, n, { zone }).offset`,
    false,
  ],
  'terser and csso': [
    `import { minify_sync } from 'terser'; import { minify } from 'csso';`,
    `[minify_sync('function f(first, other) { return first * other + "' + 'xyz'[n % 3].repeat(40) + '"; }').code,
      minify('a { --v' + n + ': 0; margin: 0px } b { margin: 0 }').css]`,
    true,
  ],
  UglifyJS: [
    `import uglify from 'uglify-js';`,
    `uglify.minify('function f(first, other) { return first * other + "' + 'xyz'[n % 3].repeat(40) + '"; }').code`,
    true,
  ],
  'highlight.js': [HIGHLIGHTER, HIGHLIGHT, true],
  'highlight.js, with a language that the program has changed': [
    `${HIGHLIGHTER} for (const { keywords } of [hljs.getLanguage('sql')]) keywords.keyword.push('spark');`,
    HIGHLIGHT,
    false,
  ],
  'highlight.js, with one that it has changed through the method of version 10': [
    `${HIGHLIGHTER} const older = { requireLanguage: Reflect.get(hljs, 'get'.concat('Language')) };
      for (const { keywords } of [older.requireLanguage('sql')]) keywords.keyword.push('spark');`,
    HIGHLIGHT,
    false,
  ],
};

for (const [index, [name, [before, task, isRemote]]] of Object.entries(cases).entries()) {
  test.serial(name, async (t) => {
    const source = join(workspace, `main${index}.mjs`);
    writeFileSync(
      source,
      `${before}
/** @task */
function work(n) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  return ${task};
}
for (let n = 0; n < 12; n++) console.log(work(n));
`,
    );
    const { main } = buildProgram(source, join(workspace, `built${index}`));
    const events = join(workspace, `events${index}.jsonl`);
    const cwd = join(workspace, `work${index}`);
    const expected = await observe([source], { cwd, env: {} });
    const env = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: events };
    t.is(expected.stderr, '');
    t.like(await observe([main], { cwd, env }), { stdout: expected.stdout, stderr: '', status: 0 });
    const places = countPlaces(readEvents(events));
    t.is((places.get('worker') ?? 0) >= 3, isRemote, JSON.stringify([...places]));
  });
}
