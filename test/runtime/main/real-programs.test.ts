// Shapes of other people's programs that once stayed on the main thread. Each runs with default settings, on 4 workers.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { peakReady, readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
const PAUSE = 'function pause(ms) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); }';

/** Compares the first of the files, built, with its plain run. Gives the calls that ran on workers, and the others. */
async function compare(t: ExecutionContext, files: Record<string, string>, preload?: string) {
  const folder = join(workspace, t.title.replace(/\W+/g, '-').slice(0, 60));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const entry = join(folder, Object.keys(files)[0]);
  const { main } = buildProgram(entry, join(folder, 'built'));
  const [cwd, log] = [join(folder, 'work'), join(folder, 'events.jsonl')];
  const flags = preload ? ['--require', join(folder, preload)] : [];
  const { status, stdout, stderr, files: left } = await observe([...flags, entry], { cwd });
  t.is(status, 0, stderr);
  const env = { SUPERSCALAR_WORKERS: delegatingWorkers(4), SUPERSCALAR_EVENTS: log };
  t.like(await observe([...flags, main], { cwd, env }), { status, stdout, stderr, files: left });
  const events = readEvents(log);
  return {
    away: events.filter(({ where }) => where === 'worker'),
    inPlace: events.filter(({ where }) => where !== 'worker'),
  };
}

for (const end of ['rounds', 'Math.abs(rounds)']) {
  test.serial(`short rounds that share a grid go many to a call, up to ${end}`, async (t) => {
    const { away, inPlace } = await compare(t, {
      'main.mjs': `const grid = Array.from({ length: 40 }, (_, y) => Array.from({ length: 40 }, (_, x) => [x ^ y]));
      let rounds = 12000, total = 0;
      // @task
      for (let i = 0; i < ${end}; i++) {
        if (i % 7 === 0) continue;
        let sum = 0;
        for (const row of grid) for (const [cell] of row) sum += (cell * i) % 11;
        total += sum / 3;
      }
      console.log(total);`,
    });
    t.true(away.length > 10 && away.length + inPlace.length < 4000, `${away.length} and ${inPlace.length}`);
  });
}

const SUMS = `const memory = new SharedArrayBuffer(160);
  const from = new Float64Array(memory, 0, 10).fill(2), to = new Float64Array(memory, 80);
  function fill(from, to) {
    // @task
    for (let i = 0; i < to.length; i++) {
      let sum = i;
      for (let j = 0; j < 3e6; j++) sum += from[j % 10] / (j + 1);
      to[i] = sum;
    }
  }`;

test.serial('views of shared memory travel', async (t) => {
  const { away } = await compare(t, {
    'main.mjs': `${SUMS}\nfill(from, to); fill(to, from); console.log(from, to);`,
  });
  t.true(away.length >= 10);
});

test.serial('they stay once the program has started a thread', async (t) => {
  const { away } = await compare(t, {
    'main.mjs': `import { Worker } from 'node:worker_threads';
    ${SUMS}
    new Worker('', { eval: true, workerData: memory });
    fill(from, to); console.log(to);`,
  });
  t.deepEqual(away, []);
});

test.serial('they stay if a preload has started one', async (t) => {
  const files = {
    'main.mjs': `${SUMS}\nshare(memory); fill(from, to); console.log(to);`,
    'pool.cjs': `const { Worker, isMainThread } = require('node:worker_threads');
      const thread = isMainThread && new Worker('', { eval: true, execArgv: [] });
      globalThis.share = (memory) => thread.postMessage(memory);`,
  };
  t.deepEqual((await compare(t, files, 'pool.cjs')).away, []);
});

test.serial('views of one memory that a package has cloned see the writes to each other', async (t) => {
  const { away } = await compare(t, {
    'main.mjs': `import { clone } from 'cloner';
    /** @task */ function echo(from, to, value) { for (let i = 0; i < 2e7; i++) value += i >> 30; to.fill(value); return from.join(); }
    const rows = Array.from({ length: 8 }, () => new Int32Array(new SharedArrayBuffer(8)));
    const clones = clone(rows);
    for (let i = 0; i < 8; i++) console.log(echo(rows[i], clones[i], i + 1));`,
    'node_modules/cloner/index.js': 'exports.clone = (value) => structuredClone(value);',
  });
  t.deepEqual(away, []);
});

test.serial('a task whose calls keep failing on workers is sent there less and less', async (t) => {
  const { inPlace } = await compare(t, {
    'main.mjs': `${PAUSE}
    /** @task */ function box(n) { pause(25); return Object.defineProperty({}, 'n', { get: () => n }); }
    for (let n = 0; n < 40; n++) console.log(box(n).n);`,
  });
  t.is(inPlace.length, 40);
  t.true(inPlace.filter(({ inherited }) => inherited).length >= 5);
});

const PACKER = {
  'node_modules/packer/package.json': '{ "name": "packer" }',
  'node_modules/packer/index.js': `${PAUSE}
    exports.pack = async (text) => { for (let n = text.length % 3; n >= 0; n--) await n; pause(60); return text.toUpperCase(); };
    exports.make = (options) => ({ render(text) { pause(60); return options.mark(text); } });
    exports.mark = (text) => { if (text.length === 2) throw new Error('short'); return '<' + text + '>'; };`,
};
const FOLDER = `const fs = require('node:fs'), packer = require('packer');
  const names = ['a', 'bb', 'ccc', 'dddd', 'e', 'ff'];
  for (const name of names) fs.writeFileSync(name, name + '.');`;

for (const [shape, start, end] of [
  ['forEach', 'names.forEach(', `); console.log('started');`],
  ['Promise.all', 'await Promise.all(names.map(', `)); console.log(fs.readFileSync('a', 'utf8'));`],
]) {
  const program = (target: string): string => `${FOLDER}
    ${shape === 'forEach' ? '' : 'async '}function packAll() {
      // @task
      ${start}async (name) => {
        const packed = await packer.pack(fs.readFileSync(name, 'utf8'));
        fs.writeFileSync(${target}, packed);
        console.log(name, packed);
      }${end}
    }
    packAll();`;

  test.serial(`async rounds of ${shape} use their own files synchronously`, async (t) => {
    const { away } = await compare(t, { 'main.cjs': program('name'), ...PACKER });
    t.is(away.length, 6);
  });

  test.serial(`async rounds of ${shape} that write what others read stay in place`, async (t) => {
    const { away } = await compare(t, {
      'main.cjs': program(`names[(names.indexOf(name) + 1) % 6]`),
      ...PACKER,
    });
    t.deepEqual(away, []);
  });
}

test.serial('an async task that works, notes and then awaits a write has its work on workers', async (t) => {
  const { away, inPlace } = await compare(t, {
    'main.cjs': `${FOLDER}
    const renderer = packer.make({ mark: function (text) { try { return packer.mark(text); } catch (error) { return ''; } } });
    const numbers = {};
    function numberOf(name) { return (numbers[name] ??= Object.keys(numbers).length); }
    // @task
    async function build(name) {
      const page = { html: renderer.render(fs.readFileSync(name, 'utf8')), number: numberOf(name) };
      const whole = renderer.render(page.html + page.number);
      function part(at) { return whole.slice(at); }
      page.title = part(1) + part(2);
      await fs.promises.writeFile(name + '.html', page.title);
      return page;
    }
    Promise.all(names.map((name) => build(name))).then((pages) => console.log(pages, numbers));`,
    ...PACKER,
  });
  t.deepEqual(inPlace, []);
  t.is(away.length, 12);
});

test.serial('rounds that each put a model of a package in a list, and train it there, overlap', async (t) => {
  const { away, inPlace } = await compare(t, {
    'main.mjs': `import { Mean, Total } from 'models';
    class Ensemble {
      train(data, averages) {
        let Model = Total, seed = 1;
        if (averages) Model = Mean;
        this.models = new Array(6);
        const scores = [];
        // @task
        for (let i = 0; i < 6; i++) {
          seed = (seed * 7) % 11;
          const offset = seed;
          this.models[i] = new Model(offset);
          this.models[i].train(data);
          if (i % 2) scores[i] = this.models[i].predict(i);
        }
        return scores;
      }
    }
    const ensemble = new Ensemble();
    console.log(ensemble.train([1, 2, 6], true), ensemble.models);`,
    'node_modules/models/package.json': '{ "name": "models", "type": "module", "main": "index.js" }',
    'node_modules/models/index.js': `${PAUSE}
      export class Total {
        constructor(offset) { this.offset = offset; }
        train(data) { pause(60); this.value = data.reduce((a, b) => a + b, this.offset); }
        predict(n) { return this.value * n; }
      }
      export class Mean extends Total { train(data) { super.train(data); this.value /= data.length; } }`,
  });
  t.deepEqual(inPlace, []);
  t.true(peakReady(away) > 1);
});

test.serial("a task may require the program's modules, once one call has loaded them", async (t) => {
  const { away } = await compare(t, {
    'main.cjs': `${PAUSE}
    function deal(n) {
      const { cards } = require('./deck.cjs');
      if (n === 11) return require('./deck.cjs').missing();
      return cards(n).length * require('./rules.json').factor;
    }
    /** @task */
    function play(n) { pause(30); return deal(n); }
    for (let n = 0; n < 12; n++) {
      if (n === 6) require('./rules.json').factor = 3;
      if (n === 9) delete require.cache[require.resolve('./deck.cjs')];
      try { console.log(play(n)); } catch (error) { console.log(error.message); }
    }`,
    'deck.cjs': `console.log('loaded'); exports.cards = function (n) { return new Array(n).fill('ace'); };`,
    'rules.json': '{ "factor": 2 }',
  });
  t.true(away.length >= 5, `${away.length}`);
});
