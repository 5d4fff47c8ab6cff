// Members that use files, packages or the process. Each case changes something between two of them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build, workspace } from '../monitor/programs.js';

const folder = join(workspace, 'node_modules/scales');
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'package.json'), '{ "name": "scales", "type": "module", "main": "index.js" }');
writeFileSync(
  join(folder, 'index.js'),
  `let factor = 1;
  export const options = { offset: 0 };
  export const setFactor = (n) => void (factor = n);
  export const scale = (n) => n * factor + options.offset;`,
);
writeFileSync(
  join(folder, 'switch.js'),
  'let isOn = false; export const flip = () => (isOn = !isOn), state = () => isOn;',
);

// A test on a result hides the statement behind it from the scout. A loop that ends on one makes the scout wait for
// each call, and so learn that the task is small.
const { cwd, main } = build(
  'frames-with-state',
  `import { options, scale, setFactor } from 'scales';
  import { flip, state } from 'scales/switch.js';
  /** @task @in from @out to */
  function copy(from: string, to: string, n: number) { fs.writeFileSync(to, fs.readFileSync(from, 'utf8') + n); return n; }
  /** @task */
  function put(n: number) { fs.writeFileSync('out/put' + n, 'x'.repeat(n % 50 === 0 ? 20_000 : n)); fs.appendFileSync('out/log', n + ' '); return n; }
  /** @task */
  function get(n: number) { if (n % 100 === 0) console.log(n); return { size: fs.statSync('out/put' + n, { throwIfNoEntry: false })?.size }; }
  /** @task @out to */
  function stops(to: string, n: number) { fs.writeFileSync(to, ''); if (n === 250) throw new Error('stopped'); return n; }
  /** @task */
  function greet(n: number) { if (n === 350) process.env.WORD = 'own'; if (n === 351) delete process.env.WORD; return n + ' ' + process.env.WORD; }
  /** @task */ function scaled(n: number) { return scale(n); }
  /** @task */ function flips(n: number) { if (n === 300 || n === 301) flip(); return n; }
  /** @task */ function shares(n: number) { return n === 300 ? options : { offset: scale(n) }; }
  const seen: unknown[] = [];
  for (const name of ['a', 'b', 'out']) fs.mkdirSync(name);
  for (const name of ['a', 'b']) fs.writeFileSync(name + '/text', name);
  fs.renameSync('a', 'in');

  for (let n = 0; ; n++) if (flips(n) === 20) break;
  for (let n = 0; n < 320; n++) seen.push(flips(n), state());
  for (let n = 0; n < 2500; n++) {
    const made = copy('in/text', 'out/copy' + (n % 700), n);
    if (made === 2200) fs.writeFileSync('in/text'.slice(0, made), 'c');
    if (made === 2202) fs.writeFileSync('in/text'.slice(0, made), 'a');
    if (made === 2300) { fs.renameSync('in'.slice(0, made), 'a'); fs.symlinkSync('b', 'in'.slice(0, made)); }
    if (made === 2302) { fs.unlinkSync('in'.slice(0, made)); fs.renameSync('a', 'in'.slice(0, made)); }
    if (made % 97 === 0 && made < 699) seen.push(fs.existsSync('out/copy' + made), fs.existsSync('out/copy' + (made + 1)));
  }
  for (let n = 0; n < 300; n++) seen.push(put(n), get(n));
  try {
    for (let n = 0; n < 300; n++) stops('out/stops' + n, n);
  } catch (error) {
    seen.push(String(error));
  }
  for (let n = 0; ; n++) if (greet(n).startsWith('20 ')) break;
  for (let n = 0; n < 400; n++) {
    const text = greet(n);
    if (text.startsWith('200 ')) process.env.WORD = 'main';
    if (text.startsWith('202 ')) delete process.env.WORD;
    seen.push(text, process.env.WORD);
  }
  for (let n = 0; ; n++) if (shares(n).offset === 20) break;
  for (let n = 0; n < 400; n++) seen.push(shares(n) === options);
  const change = { factor: setFactor, options };
  for (let n = 0; n < 2500; n++) {
    const value = scaled(n);
    if (value === 2200) change.factor(2);
    if (value === 4404) change.factor(1);
    if (value === 2400) change.options.offset = 5000;
    if (value === 7402) change.options.offset = 0;
    seen.push(value);
  }
  console.log(JSON.stringify(seen));`,
);

async function run(workers: number) {
  const home = join(cwd, String(workers));
  const file = join(cwd, `${workers}.jsonl`);
  mkdirSync(home);
  const env = { SUPERSCALAR_WORKERS: String(workers), SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: file };
  const { stdout, stderr } = await runNode([main], { cwd: home, env, timeoutMs: 120_000 });
  const out = join(home, 'out');
  const files = readdirSync(out).map((name) => [name, readFileSync(join(out, name), 'utf8')]);
  return { made: { stdout, stderr, files }, events: readEvents(file) };
}

test('each member sees the files, the packages and the process of its own turn', async (t) => {
  const [sequential, { made, events }] = [await run(0), await run(2)];
  t.is(sequential.made.stderr, '');
  t.true(sequential.made.stdout.includes('2200,4402,4404,2203'));
  t.deepEqual(made, sequential.made);
  // These two make more calls than the window holds, so the scout cannot issue all before it knows them to be small.
  const framed = new Set(events.filter(({ batch }) => batch !== undefined).map(({ task }) => task));
  t.true(framed.has('copy') && framed.has('scaled'));
});
