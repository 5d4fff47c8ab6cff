// Causes of lost parallelism, planted one at a time in a program that has none. Its tasks only sleep.
import test from 'ava';
import { explainRun } from '../../../runtime/plugins/monitor/explain/explain.js';
import { createLanes } from '../../../scripts/harness/lanes.js';
import { build, traced } from './programs.js';

const SAMPLE = `
/** @task */
function simulate(seed: number, options: { ms: number }): number {
  sleep(options.ms);
  return seed;
}

/** @task */
function score(value: number): number {
  sleep(5);
  return value * value;
}

function summarise(scores: number[]) {
  console.log(scores.join());
}

const options = { ms: 200 };
const scores: number[] = [];
for (let seed = 0; seed < 9; seed++) {
  const value = simulate(seed, options);
  scores.push(score(value));
}
summarise(scores);
`;

const inLane = createLanes(3);

/** `culprit` is text on the line that must come first. */
const ranksFirst = test.macro((t, edits: [string, string][], culprit: string, cause: RegExp, fix: RegExp) =>
  inLane(async () => {
    const source = edits.reduce((text, [from, to]) => text.replace(from, to), SAMPLE);
    const env = { SUPERSCALAR_WORKERS: '3', SUPERSCALAR_EXPLAIN: '1' };
    const { status, stdout, stderr, run } = await traced(build(t.title, source), env);
    t.is(status, 0, stderr);
    t.is(stdout, '0,1,4,9,16,25,36,49,64\n');
    const lines = source.split('\n');
    const line = lines.findIndex((text) => text.includes(culprit)) + 1;
    const [, place, quoted, because, advice] = /1\. (\S+): .*\n +\| (.*)\n +cause: (.*)\n +fix: (.*)/.exec(
      stderr,
    )!;
    t.is(place, `program.ts:${line}`, stderr);
    t.is(quoted, lines[line - 1].trim());
    t.regex(because, cause);
    t.regex(advice, fix);
    t.is(explainRun(run).losses[0].line, line, 'the trace tells the same');
  }),
);

test(
  'a barrier in the loop',
  ranksFirst,
  [['  scores.push(score(value));', "  scores.push(score(value));\n  // @barrier\n  fs.existsSync('stop');"]],
  "fs.existsSync('stop')",
  /@barrier holds back/,
  /Remove the barrier/,
);

test(
  'an object that every call changes',
  ranksFirst,
  [
    ['{ ms: number }', '{ ms: number; runs: number }'],
    // An update alone would hold up no call.
    [
      'sleep(options.ms);',
      'do { sleep(options.ms); options.runs = (options.runs + 1) % 99; } while (options.runs < 0);',
    ],
    ['{ ms: 200 }', '{ ms: 200, runs: 0 }'],
  ],
  '= simulate(',
  /each call of simulate needs options from the one before/,
  /its own part/,
);

test(
  'an exit that depends on a result',
  ranksFirst,
  [['  scores.push(score(value));', '  scores.push(score(value));\n  if (value > 100) break;']],
  'break',
  /whether the loop goes on depends on a result/,
  /@speculate/,
);

test(
  'an argument that cannot travel',
  ranksFirst,
  [['const options = { ms: 200 };', 'let options = { ms: 200 };\noptions = new Proxy(options, {});']],
  '= simulate(',
  /simulate runs on the main thread: it is given a proxy/,
  /plain data/,
);

test(
  'long work in the main program',
  ranksFirst,
  [['  console.log(scores', '  sleep(1500);\n  console.log(scores']],
  'summarise(scores);',
  /the main program spends its own time here/,
  /into tasks/,
);

test(
  'one call far longer than the others',
  ranksFirst,
  [['sleep(5)', 'sleep(value === 7 ? 1500 : 5)']],
  'scores.push(',
  /score\(7\) takes/,
  /Split the long calls/,
);

test(
  'a limit of one',
  ranksFirst,
  [['@task', '@task @limit 1']],
  'function simulate',
  /@limit/,
  /Raise the limit/,
);

test(
  'a clock round each call',
  ranksFirst,
  [
    ['  const value =', '  const before = performance.now();\n  const value ='],
    ['  scores.push', "  if (performance.now() < before) console.log('late');\n  scores.push"],
  ],
  'const before',
  /times the calls/,
  /Time the whole loop/,
);
