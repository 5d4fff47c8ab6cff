// Every test/programs/GROUP/NAME.ts or GROUP/NAME/main.ts is a test. test/README.md lists its headers.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { Cluster } from '../../scripts/harness/cluster.js';
import { buildProgram, formatDiagnostics, formatPlace, verdictOf } from '../../scripts/harness/compiler.js';
import { createLanes } from '../../scripts/harness/lanes.js';
import { isSound } from '../../scripts/harness/sound.js';
import { createWorkspace, fillWorkspace } from '../../scripts/harness/workspace.js';
import { canWatchPrograms } from '../runtime/files/watching.js';
import { needing } from '../runtime/monitor/tools.js';
import { compareRuns, type Comparison } from './compare.js';

/** One that is named keeps its builds, for the next run of this file on the same `dist/`. */
function openWorkspace(kept = process.env.SUPERSCALAR_TEST_WORKSPACE): string {
  if (!kept) return createWorkspace('test/programs');
  // The programs must not see it, since remote workers have no such folder.
  delete process.env.SUPERSCALAR_TEST_WORKSPACE;
  if (readdirSync(kept).length === 0) fillWorkspace(kept, 'test/programs');
  return realpathSync(kept);
}

const workspace = openWorkspace();
const programs = join(workspace, 'test/programs');
const names = readdirSync(programs, { recursive: true, encoding: 'utf8' })
  .map((name) => name.replaceAll(sep, '/'))
  .filter((name) => /^(?!lib\/)[^/]+\/([^/]+|[^/]+\/main)\.[cm]?ts$/.test(name))
  .sort();

// Most tasks only sleep, so several programs can run at once.
const inLane = createLanes(6);

/** Set by the configurations of `npm test` and `npm run test:full`. Without it, every program runs. */
const tier = process.env.SUPERSCALAR_TEST_TIER;
const redis = tier === 'quick' ? undefined : needing('redis-server');
let cluster: Promise<Cluster> | undefined;

/** Two workers that cannot see the programs' folder. */
async function startCluster(): Promise<Cluster> {
  const started = await Cluster.start();
  await Promise.all(
    ['a', 'b'].map((name) => started.addWorker(name, { flags: ['--slots', '2'], hidden: workspace })),
  );
  return started;
}

test.after.always(async () => (await cluster)?.stop());
if (redis && !redis.path) redis.test('the same on remote workers', (t) => t.fail());

/** Chooses one program in `count`. Going by the name, a new program changes nothing for the others. */
function isOneIn(count: number, name: string, purpose: string): boolean {
  return createHash('sha1').update(`${purpose} ${name}`).digest().readUInt32BE() % count === 0;
}

/** Each run there starts a process on every worker, so only a part of the programs go by default. */
function runsRemotely(name: string): boolean {
  const wanted = process.env.SUPERSCALAR_TEST_CLUSTER;
  const isUsual = /^(files|libraries|modules)\//.test(name) || isOneIn(4, name, 'remote');
  const isChosen = wanted ? wanted === 'all' || new RegExp(`^(${wanted})/`).test(name) : isUsual;
  return redis?.path !== undefined && isChosen;
}

function runsWarm(name: string): boolean {
  const wanted = process.env.SUPERSCALAR_TEST_WARM;
  if (wanted) return wanted === 'all' || new RegExp(`^(${wanted})/`).test(name);
  return tier !== 'quick' && isOneIn(name.startsWith('libraries/') ? 4 : 40, name, 'warm');
}

function isPresent(need: string): boolean {
  return need === 'sandbox' ? canWatchPrograms() : needing(need).path !== undefined;
}

function headersOf(name: string): Partial<Record<string, string>> {
  const lines = readFileSync(join(programs, name), 'utf8').matchAll(/^\/\/ (\w+): (.*)$/gm);
  return Object.fromEntries([...lines].map(([, key, value]) => [key, value.trim()]));
}

const isRefused = test.macro((t, name: string, text: string) => {
  const { diagnostics, outputs } = buildProgram(join(programs, name), join(workspace, 'runs', name));
  const errors = formatDiagnostics(diagnostics.filter(({ severity }) => severity === 'error'));
  t.true(errors.includes(`${basename(name)}:`) && errors.includes(text), errors);
  t.deepEqual(outputs, []);
});

function buildOnce(
  t: ExecutionContext,
  source: string,
  folder: string,
): Pick<Comparison, 'built' | 'claims'> {
  const record = join(folder, 'build.json');
  if (existsSync(record)) return JSON.parse(readFileSync(record, 'utf8'));
  const { main: built, diagnostics, outputs, findings } = buildProgram(source, join(folder, 'built'));
  t.true(isSound({ diagnostics, outputs }), formatDiagnostics(diagnostics));
  const claims = findings
    .filter((finding) => finding.kind === 'loop' && verdictOf(finding) === 'parallel')
    .map(({ place, tasks }) => ({ place: formatPlace(place), tasks }));
  writeFileSync(record, JSON.stringify({ built, claims }));
  return { built, claims };
}

const matchesSequentialRun = test.macro((t, name: string, hasRunLocally: boolean) =>
  inLane(async () => {
    const { exit = 0, uncaught, overlap = 0 } = headersOf(name);
    const source = join(programs, name);
    const folder = join(workspace, 'runs', name);
    const args = ['first', '--second'];
    await compareRuns(t, {
      source,
      ...buildOnce(t, source, folder),
      folder,
      args,
      workerCounts: isOneIn(5, name, 'few workers') ? [4, 1, 0] : [4],
      hasRunLocally,
      cluster: runsRemotely(name) ? (await (cluster ??= startCluster())).url : undefined,
      warm: runsWarm(name),
      uncaught,
      exit: Number(exit),
      overlap: Number(overlap),
    });
  }),
);

for (const name of names) {
  const { refused, needs, node = 0 } = headersOf(name);
  const isQuick = needs === undefined && isOneIn(6, name, 'quick');
  // The full tier repeats a quick program only to run it on remote workers.
  if (tier === 'quick' ? !isQuick : tier === 'full' && isQuick && !runsRemotely(name)) continue;

  const missing = needs?.split(/,\s*/).find((need) => !isPresent(need));
  if (parseInt(process.versions.node) < Number(node)) test.skip(`${name} (needs Node ${node})`, () => {});
  else if (missing) test.skip(`${name} (needs ${missing})`, () => {});
  else if (refused) test(name, isRefused, name, refused);
  else test(name, matchesSequentialRun, name, tier === 'full' && isQuick);
}
