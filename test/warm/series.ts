// One series of edits, runs and kills. Each warm run must equal a cold sequential one of the same files.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { transpileFolder } from '../../scripts/harness/build.js';
import { BuildInputs, planProgram, writeOutputs } from '../../scripts/harness/compiler.js';
import { readEvents } from '../../scripts/harness/events.js';
import { findDifference, observe } from '../../scripts/harness/observe.js';
import { WarmPlace } from '../../scripts/harness/warm.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { environmentOf, filesOf, FIRST_STATE, type ProjectState, writeProject } from './project.js';

const REPORT = /^superscalar: .*\n( {2}.*\n)*/gm;

export interface WarmRun {
  /** How it differs from the sequential run, if it does. */
  readonly difference: string | undefined;
  readonly report: string;
  /** The calls that retired from any worker. */
  readonly onWorkers: number;
  /** How many runs its resident process had served before, if that ran any call. */
  readonly earlierRuns: number | undefined;
}

export class Series {
  readonly place = new WarmPlace();
  readonly root = createWorkspace();
  #state: ProjectState | undefined;

  /** `meanwhile` is started with the run, and is told when that is over. */
  async run(
    changes: Partial<ProjectState> = {},
    settings: Record<string, string> = {},
    meanwhile?: (over: AbortSignal) => Promise<void>,
  ): Promise<WarmRun> {
    const { root } = this;
    const state = this.#edit(changes);
    const events = join(root, 'events');
    const env = environmentOf(state);
    const args = (folder: string): string[] => [join(root, folder, 'main.js'), `${state.argument}`];
    const cwd = join(root, 'work');
    const expected = await observe(args('plain'), { cwd, env });
    if (expected.status !== 0) throw new Error(expected.stderr);
    const ours = {
      SUPERSCALAR_WORKERS: '2',
      SUPERSCALAR_INLINE: 'never',
      SUPERSCALAR_REPORT: '1',
      SUPERSCALAR_EVENTS: events,
    };
    const over = new AbortController();
    rmSync(events, { force: true });
    const [actual] = await Promise.all([
      observe(args('built'), {
        cwd,
        env: { ...env, ...this.place.env, ...ours, ...settings },
        timeoutMs: 200_000,
      }).finally(() => over.abort()),
      meanwhile?.(over.signal),
    ]);
    const [served, earlierRuns = 0] =
      /workers ran .*, (?:after (\d+)|in their first)/.exec(actual.stderr) ?? [];
    return {
      difference: findDifference(expected, { ...actual, stderr: actual.stderr.replace(REPORT, '') }),
      report: actual.stderr,
      onWorkers:
        actual.status === 0 ? readEvents(events).filter(({ where }) => where === 'worker').length : 0,
      earlierRuns: served === undefined ? undefined : Number(earlierRuns),
    };
  }

  /** Sends the signal to the resident process, so long after a run has taken it. */
  signalWhenBusy(signal: NodeJS.Signals, delayMs: number): (over: AbortSignal) => Promise<void> {
    return async (over) => {
      for (; !over.aborted; await sleep(20)) {
        const busy = (await this.place.residents()).find(({ isBusy }) => isBusy);
        if (busy === undefined) continue;
        await sleep(delayMs);
        const isThere = (await this.place.residents()).some(({ socket }) => socket === busy.socket);
        if (isThere) process.kill(busy.pid, signal);
        return;
      }
    };
  }

  #edit(changes: Partial<ProjectState>): ProjectState {
    const { root } = this;
    const before = this.#state;
    const state = (this.#state = { ...(before ?? FIRST_STATE), ...changes });
    writeProject(root, state, before);
    if (before && filesOf(before)['src/main.ts'] === filesOf(state)['src/main.ts']) return state;
    transpileFolder(join(root, 'src'), join(root, 'plain'));
    writeOutputs(
      planProgram(join(root, 'src/main.ts'), join(root, 'built'), 'js', new BuildInputs()).outputs,
    );
    return state;
  }
}

/** Gives what each run came to. It stops at the first difference. */
export async function fuzzSeries(seed: number, steps: number): Promise<(WarmRun & { step: string })[]> {
  const random = seedrandom(`${seed}`);
  const below = (count: number): number => Math.floor(random() * count);
  const series = new Series();
  const runs: (WarmRun & { step: string })[] = [];
  const settings: Record<string, string> =
    below(4) === 0 ? { SUPERSCALAR_CHECKPOINT: join(series.root, 'checkpoint') } : {};
  if (below(3) === 0) settings.SUPERSCALAR_INLINE = '';
  // The edits that keep the process come more often, since those are the ones that can leave something behind.
  const keys = [...Object.keys(FIRST_STATE), 'code', 'code', 'inputs', 'inputs', 'setting', 'argument'];
  const valueFor = (key: string): unknown => {
    if (key === 'inputs') return Array.from({ length: 1 + below(24) }, () => 1 + below(200));
    return key === 'patches' || key === 'caches' ? below(2) === 0 : below(4);
  };
  try {
    while (runs.length < steps && !runs.at(-1)?.difference) {
      const edited = Array.from({ length: [0, 1, 1, 1, 2][below(5)] }, () => keys[below(keys.length)]);
      const changes = Object.fromEntries(edited.map((key) => [key, valueFor(key)]));
      const signal = (['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGTERM', 'SIGSTOP'] as const)[below(20)] as
        NodeJS.Signals | undefined;
      const delayMs = below(2) === 0 ? below(300) : below(3000);
      const run = await series.run(changes, settings, signal && series.signalWhenBusy(signal, delayMs));
      runs.push({ ...run, step: JSON.stringify({ ...changes, signal, ...(signal && { delayMs }) }) });
    }
  } finally {
    await series.place.close();
  }
  return runs;
}
