// One pipeline of short jobs in GEL and in Snakemake: from nothing, and again after one new sample.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createWorkspace, projectRoot } from '../scripts/harness/workspace.js';
import { median, rounded, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';

export interface PipelineOptions {
  readonly jobs: number;
  readonly repeats: number;
}

interface Engine {
  readonly file: string;
  readonly text: string;
  readonly command: readonly string[];
}

type Phase = 'fresh' | 'one new sample';

const PHASES: readonly Phase[] = ['fresh', 'one new sample'];
const CORES = String(availableParallelism());

// Each sample is sorted and then counted, and a last job gathers the counts. Both engines start each job by a shell.
const ENGINES: Readonly<Record<'gel' | 'snakemake', Engine>> = {
  gel: {
    file: 'flow.gel',
    text: String.raw`
order(s) := { exec = "bash"; args = "-c", "sort $0.txt > $0.sorted", $s }
count(s) := { exec = "bash"; args = "-c", "uniq -c $0.sorted > $0.count", $s }
gather   := { exec = "bash"; args = "-c", "cat *.count | sort > total" }
pforeach f of "*.txt" do order($f % ".txt"); count($f % ".txt") endpforeach;
gather
`,
    command: [
      process.execPath,
      join(projectRoot, 'dist/bin/superscalar.js'),
      ...`run --workers ${CORES} --checkpoint saved flow.gel --input input --output output`.split(' '),
    ],
  },
  snakemake: {
    file: 'Snakefile',
    text: `
SAMPLES, = glob_wildcards("input/{sample}.txt")

rule gather:
    input: expand("output/{sample}.count", sample=SAMPLES)
    output: "output/total"
    shell: "cat {input} | sort > {output}"

rule order:
    input: "input/{sample}.txt"
    output: "output/{sample}.sorted"
    shell: "sort {input} > {output}"

rule tally:
    input: "output/{sample}.sorted"
    output: "output/{sample}.count"
    shell: "uniq -c {input} > {output}"
`,
    // Its default scheduler solves a linear program whenever a job ends, which is slower here.
    command: ['snakemake', '--cores', CORES, '--scheduler', 'greedy', '--quiet'],
  },
};

/** Gives the milliseconds of each phase, and the result. */
function runPipeline({ file, text, command }: Engine, folder: string, samples: number) {
  mkdirSync(join(folder, 'input'), { recursive: true });
  writeFileSync(join(folder, file), text);
  const addSample = (number: number): void => {
    const lines = Array.from({ length: 100 }, (_, i) => `word${(i * i + number) % 17}\n`);
    writeFileSync(join(folder, `input/s${number}.txt`), lines.join(''));
  };
  const time = (): number => {
    const start = performance.now();
    const env = { ...process.env, SUPERSCALAR_CACHE_DIR: join(folder, 'cache') };
    execFileSync(command[0], command.slice(1), { cwd: folder, env, stdio: 'pipe', maxBuffer: Infinity });
    return performance.now() - start;
  };
  for (let number = 1; number <= samples; number++) addSample(number);
  const fresh = time();
  addSample(0);
  return { fresh, 'one new sample': time(), total: readFileSync(join(folder, 'output/total'), 'utf8') };
}

export async function benchSnakemake({ jobs, repeats }: PipelineOptions): Promise<Target[]> {
  const version = execFileSync('snakemake', ['--version'], { encoding: 'utf8' }).trim();
  const workspace = createWorkspace();
  const runs = Array.from({ length: repeats }, (_, repeat) => {
    const [gel, snakemake] = Object.entries(ENGINES).map(([name, engine]) =>
      runPipeline(engine, join(workspace, `${name}-${repeat}`), Math.ceil(jobs / 2)),
    );
    if (gel.total !== snakemake.total) throw new Error('The two pipelines have different results.');
    return { gel, snakemake };
  });
  const rows = PHASES.map((phase) => {
    const [gel, snakemake] = (['gel', 'snakemake'] as const).map((name) =>
      median(runs.map((run) => run[name][phase])),
    );
    return {
      phase,
      'GEL, s': rounded(gel / 1000),
      'Snakemake, s': rounded(snakemake / 1000),
      ratio: rounded(gel / snakemake),
    };
  });
  console.table(rows);
  writeJson('snakemake.json', { jobs, repeats, version, rows });
  return rows.map(({ phase, ratio }) =>
    atMost(`${jobs} short jobs, ${phase}: time over Snakemake's`, ratio, 0.5),
  );
}
