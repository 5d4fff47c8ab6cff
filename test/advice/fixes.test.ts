// Applies the fixes that the tools print. Each must remove its reason, let calls overlap, and keep the output.
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import test from 'ava';
import { explainRun } from '../../runtime/plugins/monitor/explain/explain.js';
import { readTrace } from '../../runtime/plugins/monitor/trace/read.js';
import { FIXES, OF_CALLS, OF_WAITS } from '../../runtime/shared/catalogue.js';
import { type Advice, adviceOn, type ReasonCode, wordsFor } from '../../runtime/shared/reasons.js';
import { buildProgram, formatDiagnostics } from '../../scripts/harness/compiler.js';
import { peakReady, readEvents } from '../../scripts/harness/events.js';
import { createLanes } from '../../scripts/harness/lanes.js';
import { runNode } from '../../scripts/harness/run.js';
import { onWorkers } from '../../scripts/harness/settings.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { CASES, PACKAGES } from './cases.js';

const workspace = createWorkspace();
const inLane = createLanes(2);

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

for (const [name, text] of Object.entries(PACKAGES)) {
  write(
    join(workspace, 'cases/node_modules', name, 'package.json'),
    '{ "type": "module", "main": "index.js" }',
  );
  write(join(workspace, 'cases/node_modules', name, 'index.js'), text);
}

function sourceOf(name: string, isFixed: boolean): string {
  const { source, edits } = CASES[name];
  const edited = (isFixed ? edits : []).reduce((text, [from, to]) => {
    if (!text.includes(from)) throw new Error(`${name} does not hold ${from}`);
    return text.replace(from, () => to);
  }, source);
  return `const range = [1, 2, 3, 4, 5, 6];
function pause() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40); }
function show(value: unknown) { console.log('${name}', JSON.stringify(value)); }
${edited.replaceAll('TASK', `TASK_${name}`)}`;
}

/** The cases are the modules of one program, which saves most of the time. */
async function run(names: readonly string[], isFixed: boolean) {
  const cwd = join(workspace, 'cases', `${names[0]}-${isFixed}`);
  for (const name of names) write(join(cwd, `${name}.ts`), sourceOf(name, isFixed));
  write(join(cwd, 'main.ts'), names.map((name) => `import './${name}.js';\n`).join(''));
  const { main, diagnostics, outputs, findings } = buildProgram(join(cwd, 'main.ts'), join(cwd, 'built'));
  if (outputs.length === 0) throw new Error(formatDiagnostics(diagnostics));
  const [eventFile, trace] = [join(cwd, 'events'), join(cwd, 'trace.json')];
  const env = { ...onWorkers(4).env, SUPERSCALAR_EVENTS: eventFile, SUPERSCALAR_TRACE: trace };
  const { status, stdout, stderr } = await runNode([main], { cwd, env, timeoutMs: 240_000 });
  if (status !== 0) throw new Error(stderr);
  const [events, { losses }] = [readEvents(eventFile), explainRun(readTrace(trace))];
  return (name: string) => {
    const own = events.filter(({ task }) => task.endsWith(`TASK_${name}`));
    const isHere = ({ place }: (typeof findings)[number]) => basename(place.file.fileName) === `${name}.ts`;
    const advice: (Advice & { line?: number; lostMs?: number })[] = [
      ...findings.filter(isHere).flatMap(({ obstacle }) => obstacle ?? []),
      ...own.flatMap(({ code, reason }) =>
        code ? adviceOn({ code: code as ReasonCode, text: reason! }) : [],
      ),
      ...(names.length === 1 ? losses : []),
    ];
    return {
      advice,
      peak: peakReady(own),
      printed: stdout.split('\n').filter((line) => line.startsWith(`${name} `)),
    };
  };
}

const together = Object.keys(CASES).filter((name) => !CASES[name].isAlone);
const runBoth = (names: readonly string[]) =>
  inLane(async () => [await run(names, false), await run(names, true)]);
let shared: ReturnType<typeof runBoth> | undefined;

for (const [name, { code, says = /./, isAlone }] of Object.entries(CASES)) {
  test(name, async (t) => {
    const runs = await (isAlone ? runBoth([name]) : (shared ??= runBoth(together)));
    const [before, after] = runs.map((resultOf) => resultOf(name));
    const words = wordsFor(code, '%');
    const parts = words.reason.replace(/^it /, '').split('%');
    const isGiven = ({ reason, fix }: Advice) =>
      fix === words.fix && parts.every((part) => reason.includes(part));
    const given = before.advice.find(isGiven);
    t.regex(given?.reason ?? '', says, JSON.stringify(before.advice.map(({ reason }) => reason)));
    // On a busy machine, any line may lose a little time in the same way.
    const remains = (each: (typeof after.advice)[number]) =>
      isGiven(each) && each.line === given?.line && !(each.lostMs! < given!.lostMs! / 2);
    t.is(after.advice.find(remains)?.reason, undefined);
    t.true(after.peak > 1, JSON.stringify(after.advice.map(({ reason }) => reason)));
    t.true(before.printed.length > 0);
    t.deepEqual(after.printed, before.printed);
  });
}

/** A small program meets these only by the luck of timing, or not at all. */
const UNTRIED = [
  'outrun',
  'split',
  'noMemory',
  'staleEntries',
  'tooEarly',
  'tooShort',
  'unnamed',
  'noWorker',
] as const;

test('every fix has a case', (t) => {
  const codes = [...Object.values(CASES).map(({ code }) => code), ...UNTRIED];
  const tried = new Set([FIXES.none, ...codes.map((code) => wordsFor(code).fix)]);
  const entries = Object.entries({ ...OF_CALLS, ...OF_WAITS });
  t.deepEqual(
    entries.filter(([, { fix }]) => !tried.has(fix)).map(([code]) => code),
    [],
  );
});

test('no fix asks for a tag that may change the result', (t) => {
  const fixes = Object.values({ ...OF_CALLS, ...OF_WAITS }).map(({ fix }) => fix);
  t.deepEqual(
    fixes.filter((fix) => /@(local|unordered|retries|timeout)/.test(fix)),
    [],
  );
});
