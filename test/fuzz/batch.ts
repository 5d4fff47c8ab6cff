// Starting a process and its pool costs more than a program does, so a batch of programs shares one.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { buildProgram, formatDiagnostics, planProgram } from '../../scripts/harness/compiler.js';
import { isSound } from '../../scripts/harness/sound.js';
import { transpileFolder } from '../../scripts/harness/build.js';
import { countPlaces, readEvents } from '../../scripts/harness/events.js';
import { findDifference, type Observation, observe } from '../../scripts/harness/observe.js';
import { defaults, onWorkers, type Settings } from '../../scripts/harness/settings.js';
import { banner, generateProgram, programName } from './generate.js';

/** The run whose calls are counted. */
const mostWorkers = onWorkers(4);
const allRuns = [defaults, onWorkers(0), onWorkers(1), mostWorkers];
/** The two that find the most. */
export const mainRuns = [defaults, mostWorkers];

/** Node queues what a full pipe does not take, so a child's output could overtake it, also sequentially. */
const blockingStreams = `for (const stream of [process.stdout, process.stderr])
  (stream as { _handle?: { setBlocking(on: boolean): void } })._handle?.setBlocking(true);
`;

export interface Failure {
  /** One program, unless the difference shows only when these run together. */
  readonly seeds: readonly number[];
  readonly difference: string;
}

/** Writes the programs, and a `main.ts` that runs them one after another. Returns the path of the latter. */
export function writePrograms(seeds: readonly number[], folder: string): string {
  mkdirSync(folder, { recursive: true });
  copyFileSync(new URL('support.ts', import.meta.url), join(folder, 'support.ts'));
  writeFileSync(join(folder, 'streams.ts'), blockingStreams);
  const imports = [`import './streams.js';\n`];
  const calls: string[] = [];
  for (const seed of seeds) {
    const name = programName(seed);
    const { source, exportsMain, files } = generateProgram(seed);
    for (const [path, text] of Object.entries({ ...files, [`${name}.ts`]: source })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    imports.push(`import ${exportsMain ? `{ main as ${name} } from ` : ''}'./${name}.js';\n`);
    if (exportsMain) calls.push(`await ${name}();\n`);
  }
  const entry = join(folder, 'main.ts');
  writeFileSync(entry, [...imports, ...calls].join(''));
  return entry;
}

/** What one program of a batch printed and left. */
function share(run: Observation, seed: number) {
  const section = (text: string) => text.split(banner).find((part) => part.startsWith(`${seed}\n`)) ?? '';
  const files = run.files.split('\n').filter((line) => line.startsWith(`${programName(seed)}/`));
  return { status: 0, stdout: section(run.stdout), stderr: section(run.stderr), files: files.join('\n') };
}

/** In this process, whose compiler is warm. Gives the file to run, or what went wrong. */
function build(entry: string, outDir: string): string | Error {
  try {
    const { main, diagnostics, outputs } = buildProgram(entry, outDir);
    return isSound({ diagnostics, outputs }) ? main : new Error(formatDiagnostics(diagnostics));
  } catch (error) {
    return error as Error;
  }
}

/** Finds the programs that break a build far sooner than halving would. */
function buildAlone(seed: number, folder: string): Failure[] {
  const failure = (problem: string) => [
    { seeds: [seed], difference: `in that it does not build: ${problem}` },
  ];
  try {
    const { diagnostics, outputs } = planProgram(writePrograms([seed], folder), join(folder, 'built'));
    return isSound({ diagnostics, outputs }) ? [] : failure(formatDiagnostics(diagnostics));
  } catch (error) {
    return failure(inspect(error));
  }
}

export class Fuzzer {
  readonly failures: Failure[] = [];
  /** Where the calls ran when there were most workers. */
  readonly places = new Map<string, number>();

  /** With `isReference`, a second sequential run takes the place of the built ones, to check the generator. */
  constructor(
    private readonly workspace: string,
    private readonly isReference = false,
  ) {}

  get calls(): number {
    return [...this.places.values()].reduce((sum, count) => sum + count, 0);
  }

  get workerShare(): number {
    return (this.places.get('worker') ?? 0) / Math.max(1, this.calls);
  }

  /** Compares the programs with their sequential runs, and records those that differ. */
  async check(seeds: readonly number[], runs = allRuns): Promise<void> {
    if (seeds.length === 0) return;
    const folder = mkdtempSync(join(this.workspace, 'batch-'));
    const found = await this.#compare(seeds, folder, runs);
    rmSync(folder, { recursive: true });
    if (found.length === 0) return;

    const blamed = found.filter((failure) => failure.seeds.length === 1);
    if (blamed.length > 0) {
      // A program that fails may have cut the others short, so they are still to be checked.
      this.failures.push(...blamed);
      return this.check(
        seeds.filter((seed) => !blamed.some((failure) => failure.seeds[0] === seed)),
        runs,
      );
    }
    const before = this.failures.length;
    await this.check(seeds.slice(0, seeds.length >> 1), runs);
    await this.check(seeds.slice(seeds.length >> 1), runs);
    if (this.failures.length === before) this.failures.push(...found);
  }

  async #compare(seeds: readonly number[], folder: string, runs: readonly Settings[]): Promise<Failure[]> {
    const entry = writePrograms(seeds, join(folder, 'source'));
    const options = { cwd: join(folder, 'work'), timeoutMs: 120_000 + 3000 * seeds.length };
    transpileFolder(join(folder, 'source'), join(folder, 'plain'));
    symlinkSync(join(folder, 'source/node_modules'), join(folder, 'node_modules'), 'junction');
    const plain = join(folder, 'plain/main.js');
    const expected = await observe([plain], options);
    if (expected.status !== 0)
      throw new Error(`A generated program is faulty: ${expected.stderr.slice(-2000)}`);

    const built = this.isReference ? plain : build(entry, join(folder, 'built'));
    if (built instanceof Error) {
      const blamed = seeds.flatMap((seed) => buildAlone(seed, join(folder, `alone-${seed}`)));
      return blamed.length > 0 ? blamed : [{ seeds, difference: built.message }];
    }

    const eventFile = join(folder, 'events.jsonl');
    for (const settings of this.isReference ? [defaults] : runs) {
      const env = {
        ...settings.env,
        ...(settings === mostWorkers && { SUPERSCALAR_EVENTS: eventFile }),
        FUZZ_DELAYS: `${Number(settings.env.SUPERSCALAR_WORKERS ?? 2) * (1 + (seeds[0] % 200))}`,
      };
      const actual = await observe([built], { ...options, env });
      const difference = findDifference(expected, actual);
      if (difference === undefined) continue;

      const setting = `with ${settings.name} and FUZZ_DELAYS=${env.FUZZ_DELAYS}`;
      const blamed = seeds.flatMap((seed) => {
        const own = share(actual, seed);
        const ownDifference = own.stdout && findDifference(share(expected, seed), own);
        const ending = actual.status === 0 ? '' : `; the batch ${difference}`;
        return ownDifference ? [{ seeds: [seed], difference: `${setting}: ${ownDifference}${ending}` }] : [];
      });
      return blamed.length > 0 ? blamed : [{ seeds, difference: `${setting}: ${difference}` }];
    }
    if (!this.isReference && runs.includes(mostWorkers)) countPlaces(readEvents(eventFile), this.places);
    return [];
  }
}
