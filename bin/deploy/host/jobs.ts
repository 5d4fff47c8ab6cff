// Workers as jobs of a batch system. No shell sees the commands, and the script holds no secret.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { lastLines, quote, quotePath, setupLines } from '../shell.js';
import { FILES, type WorkerPlan, PULSE_MS, type Templates, type WorkerRecord } from './protocol.js';
import { progressByPulse, type WorkerRunner, type WorkerSite } from './runner.js';

export const PLACEHOLDER = /(?<!\$)\{(\w+)\}/g;

const COMMAND_MS = 120_000;
/** It fits what PBS, Grid Engine, LSF and HTCondor print. */
const JOB_ID = String.raw`\b\d[\w-]*(?:\.[\w-]+)*`;
/** How PBS, Grid Engine, LSF and HTCondor speak of a job that has left them. */
const JOB_IS_GONE =
  /unknown job|invalid job|no such|no matching job|not found|not exist|n(o|')t find|finished/i;
const SLURM_WAITING = /^(PENDING|CONFIGURING|REQUEUE|RESV_DEL_HOLD)/;

const missing = (program: string): Error =>
  new Error(`There is no program ${program}. Put it on the PATH with "setup", or set "ssh" to a login node.`);

function attempt(
  [program, ...args]: readonly string[],
  input = '',
): { output: string; failure?: Error; said?: string[] } {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    input,
    // A user's defaults for these could hide our jobs.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^S(QUEUE|CANCEL)_/.test(name))),
    encoding: 'utf8',
    timeout: COMMAND_MS,
  });
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === 'ENOENT') throw missing(program);
  if (error && code !== 'EPIPE') throw new Error(`${program} failed (${code}).`);
  if (status === 0) return { output: stdout };
  const said = lastLines(stdout + stderr, 5);
  return {
    output: stdout,
    said,
    failure: new Error([`${program} failed with status ${status}.`, ...said].join('\n')),
  };
}

function run(command: readonly string[], input?: string): string {
  const { output, failure } = attempt(command, input);
  if (failure) throw failure;
  return output;
}

function writeScript(
  { node, setup }: WorkerPlan,
  { folder, launcher }: WorkerSite,
): { file: string; text: string } {
  const file = path.join(folder, FILES.script);
  // Without "setup", the job's PATH need not lead to the Node that was checked.
  const program = setup === undefined ? quote(process.execPath) : quotePath(node);
  const lastPulse = `printf '{"since":0,"at":0,"exitCode":%d}' $? >${quote(path.join(folder, FILES.pulse))}`;
  const text = [
    '#!/bin/sh',
    `exec >>${quote(path.join(folder, FILES.log))} 2>&1`,
    `trap ${quote(lastPulse)} EXIT`,
    ...setupLines(setup),
    // Not every shell runs the trap when exec fails.
    `${program} --version >/dev/null || exit`,
    `exec ${program} ${quote(launcher)} ${quote(folder)}`,
    '',
  ].join('\n');
  fs.writeFileSync(file, text, { mode: 0o700 });
  return { file, text };
}

/** Batch systems are strict about names. */
const jobName = (id: string): string => `superscalar-${id.replace(/[^\w-]/g, '_')}`;

/** Slurm expands `%` in the name of a log, unless the name has a backslash. */
const literalForSlurm = (file: string): string => file.replace(file.includes('\\') ? /\\/g : /%/g, '$&$&');

export class Slurm implements WorkerRunner {
  #queue: string[][] | undefined;

  constructor(private readonly options: readonly string[]) {}

  rehearse(slots: number | undefined): void {
    run([...this.#sbatch(slots), '--test-only', '--wrap=true']);
  }

  start(plan: WorkerPlan, site: WorkerSite): Promise<{ job: string }> {
    const output = run([
      ...this.#sbatch(plan.slots),
      '--parsable',
      `--job-name=${jobName(site.id)}`,
      `--chdir=${site.folder}`,
      `--output=${literalForSlurm(path.join(site.folder, FILES.log))}`,
      '--open-mode=append',
      writeScript(plan, site).file,
    ]);
    const job = /^\d+(;\S+)?$/m.exec(output)?.[0];
    if (job === undefined) throw new Error(['sbatch gave no job id.', ...lastLines(output, 5)].join('\n'));
    return Promise.resolve({ job });
  }

  // A job is known by its name too, since Slurm uses numbers again.
  progress(record: WorkerRecord): ReturnType<WorkerRunner['progress']> {
    const ask = (): string[][] =>
      run([
        'squeue',
        '--noheader',
        '--all',
        `--user=${process.getuid!()}`,
        '--format=%j|%T|%r',
        ...clusterOf(record),
      ])
        .split('\n')
        .map((line) => line.trim().split('|'));
    const queue = clusterOf(record).length > 0 ? ask() : (this.#queue ??= ask());
    const [, state, reason] = queue.find(([name]) => name === jobName(record.id)) ?? [];
    if (state === undefined) return { phase: 'over' };
    if (!SLURM_WAITING.test(state)) return { phase: 'running' };
    return { phase: 'queued', remark: reason === 'None' ? undefined : reason };
  }

  kill(record: WorkerRecord): void {
    run(['scancel', `--name=${jobName(record.id)}`, `--user=${process.getuid!()}`, ...clusterOf(record)]);
  }

  /** Later options win, so the user's can change these. */
  #sbatch(slots: number | undefined): string[] {
    const cores = slots === undefined ? [] : [`--cpus-per-task=${slots}`];
    return ['sbatch', '--nodes=1', '--ntasks=1', ...cores, '--export=NONE', ...this.options];
  }
}

/** With `--clusters`, sbatch prints `JOB;CLUSTER`. */
function clusterOf({ job = '' }: WorkerRecord): string[] {
  return job.includes(';') ? [`--clusters=${job.split(';')[1]}`] : [];
}

function fill(template: readonly string[], values: Readonly<Record<string, string>>): string[] {
  return template.map((word) => word.replace(PLACEHOLDER, (_, name: string) => values[name]));
}

function isProgram(name: string): boolean {
  return spawnSync('sh', ['-c', 'command -v "$1"', 'sh', name]).status === 0;
}

/** A command fails both when the job has gone and when the batch system is away. Only in the first case does it name the job. */
function saysGone(said: readonly string[], { id, job = '' }: WorkerRecord): boolean {
  const names = [job.split('.')[0], jobName(id)].filter(Boolean);
  const wordsOf = (text: string): string[] => text.split(/[^\w-]+/);
  const words = said.flatMap(wordsOf);
  return (
    said.some((line) => JOB_IS_GONE.test(line)) &&
    names.some((name) => wordsOf(name).every((word) => word === '' || words.includes(word)))
  );
}

export function templated({ submit, cancel, query, jobId = JOB_ID }: Templates): WorkerRunner {
  const about = ({ id, job = '' }: WorkerRecord): Record<string, string> => ({ job, name: jobName(id) });
  return {
    rehearse() {
      for (const [program] of [submit, cancel, query ?? submit])
        if (!isProgram(program)) throw missing(program);
    },

    start(plan, site) {
      const { file, text } = writeScript(plan, site);
      const log = path.join(site.folder, FILES.log);
      const values = { script: file, name: jobName(site.id), slots: String(plan.slots), log };
      const output = run(fill(submit, values), text);
      const match = new RegExp(jobId, 'm').exec(output);
      const job = match?.[1] ?? match?.[0];
      if (job) return Promise.resolve({ job });
      const advice = `${submit[0]} printed no job id. Set "jobId" to a regular expression that finds it.`;
      throw new Error([advice, ...lastLines(output, 5)].join('\n'));
    },

    progress(record, pulse) {
      if (record.job === undefined && !pulse) return { phase: 'over' };
      const progress = progressByPulse(pulse);
      const isHeard = pulse !== undefined && Date.now() - pulse.at < 2 * PULSE_MS;
      if (!query || isHeard || progress.phase === 'over') return progress;
      const { output, said } = attempt(fill(query, about(record)));
      if (said === undefined) return output.trim() === '' ? { phase: 'over' } : progress;
      if (saysGone(said, record)) return { phase: 'over' };
      // A filter such as grep fails without a word when it finds nothing.
      if (said.length === 0) return { phase: 'over', isInDoubt: true };
      return { ...progress, remark: `${query[0]} fails: ${said.at(-1)}` };
    },

    kill(record) {
      if (record.job === undefined) return;
      const { failure, said = [] } = attempt(fill(cancel, about(record)));
      if (failure && !saysGone(said, record)) throw failure;
    },
  };
}
