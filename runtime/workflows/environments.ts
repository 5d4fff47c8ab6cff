// Runs a job in a conda environment or a container.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isWithin } from '../effects/files/store/disk.js';
import type { ProgramCommand } from '../effects/sandbox/launcher.js';
import { ExperimentError } from './experiments/runs.js';
import { findTool, statsOf } from './reads/facts.js';

export interface EnvironmentRequest {
  /** The name of an environment, its folder, or a YAML file from which to make it. */
  readonly conda?: string | undefined;
  /** The name of an image, or an image file or folder of Apptainer's. */
  readonly container?: string | undefined;
}

/** `identity` changes with what is installed in it. */
export type JobEnvironment = { readonly identity: string } & (
  | { readonly kind: 'conda'; readonly prefix: string }
  | { readonly kind: 'apptainer' | 'docker' | 'podman'; readonly engine: string; readonly image: string }
);

export interface EnvironmentPlace {
  readonly folder: string;
  readonly home: string;
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** More folders that a container must be able to read. */
  readonly shared?: readonly string[] | undefined;
}

const ENGINES = ['apptainer', 'singularity', 'podman', 'docker'];
const ERROR_LINES = 8;
// What `conda activate` does, without the second or so that conda takes to start.
const ACTIVATE = `[ -d "$0/conda-meta" ] || { echo "There is no conda environment $0 on this host." >&2; exit 127; }
export CONDA_PREFIX="$0" CONDA_DEFAULT_ENV="$0" PATH="$0/bin:$PATH"; unset PYTHONPATH R_LIBS
activate() { for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ ! -f "$script" ] || . "$script"; done; }
activate </dev/null >&2; exec "$@"`;

function requireTool(names: readonly (string | undefined)[], problem: string, fix: string): string {
  const tool = names.map((name) => name && findTool(name, process.env.PATH ?? '')).find(Boolean);
  if (!tool) throw new ExperimentError(problem, fix);
  return tool;
}

function ask(tool: string, args: readonly string[], problem: string): string {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stdout, stderr, error } = spawnSync(tool, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (status === 0) return stdout;
  const said = (error?.message ?? (stderr || stdout)).trim().split('\n').slice(-ERROR_LINES);
  throw new ExperimentError(
    [problem, ...said.map((line) => `  | ${line}`)].join('\n'),
    `Make this command work: ${[path.basename(tool), ...args].join(' ')}`,
  );
}

/** Makes something once for all of the user's workflows. Undefined if it is missing, and is not to be made. */
function cached(key: string, what: string, make: ((place: string) => void) | undefined): string | undefined {
  const { XDG_CACHE_HOME: shared = path.join(os.homedir(), '.cache') } = process.env;
  const folder = path.resolve(shared, 'superscalar', 'environments');
  const link = path.join(folder, hash('sha256', key).slice(0, 16));
  if (fs.existsSync(link)) return fs.realpathSync(link);
  if (!make) return undefined;
  process.stderr.write(`superscalar: Preparing ${what}.\n`);
  fs.mkdirSync(folder, { recursive: true });
  // An environment cannot be moved, so a link tells that it is complete.
  const place = `${link}-${process.pid}`;
  try {
    make(place);
  } catch (error) {
    fs.rmSync(place, { recursive: true, force: true });
    throw error;
  }
  fs.symlinkSync(place, `${place}.link`);
  fs.renameSync(`${place}.link`, link);
  return fs.realpathSync(place);
}

function condaPrefix(given: string, home: string, makes: boolean): string | undefined {
  const file = path.resolve(home, given);
  const conda = (): string =>
    requireTool(
      [process.env.MAMBA_EXE, 'micromamba', 'mamba', process.env.CONDA_EXE, 'conda'],
      `The conda environment ${given} needs conda, mamba or micromamba, and none is on the PATH.`,
      'Install one of them.',
    );
  if (/\.ya?ml$/i.test(given)) {
    if (!statsOf(file)?.isFile())
      throw new ExperimentError(
        `There is no file ${file}.`,
        'Its path starts from the folder of the workflow.',
      );
    const create = (place: string): void =>
      void ask(
        conda(),
        ['env', 'create', '--yes', '--quiet', '--prefix', place, '--file', file],
        `The conda environment of ${given} cannot be made.`,
      );
    return cached(
      `conda ${fs.readFileSync(file, 'utf8')}`,
      `the conda environment of ${given}`,
      makes ? create : undefined,
    );
  }
  if (given.includes('/') || fs.existsSync(path.join(file, 'conda-meta'))) return file;
  const listing = ask(conda(), ['env', 'list', '--json'], 'The conda environments cannot be listed.');
  const { envs } = JSON.parse(listing) as { envs: string[] };
  const prefix = given === 'base' ? envs.at(0) : envs.find((each) => path.basename(each) === given);
  if (prefix !== undefined) return prefix;
  throw new ExperimentError(
    `There is no conda environment ${given}.`,
    'Create it, or name its folder or its YAML file.',
  );
}

function prepareConda(given: string, home: string, makes: boolean): JobEnvironment {
  const prefix = condaPrefix(given, home, makes);
  if (prefix === undefined) return { kind: 'conda', prefix: '', identity: '' };
  const packages = path.join(prefix, 'conda-meta');
  if (!statsOf(packages)?.isDirectory())
    throw new ExperimentError(
      `${prefix} is not a conda environment.`,
      'Name a folder that holds conda-meta.',
    );
  return { kind: 'conda', prefix, identity: hash('sha256', fs.readdirSync(packages).sort().join()) };
}

function prepareContainer(given: string, home: string, makes: boolean): JobEnvironment {
  const isFile = /^\.{0,2}\/|^[^:]*\.sif$/i.test(given);
  const names =
    process.env.SUPERSCALAR_CONTAINER_ENGINE?.split(',') ?? ENGINES.slice(0, isFile ? 2 : undefined);
  const engine = requireTool(
    names,
    `The container ${given} needs one of ${names.join(', ')}, and none is on the PATH.`,
    'Install one of them.',
  );
  const problem = `The image ${given} cannot be fetched.`;
  if (/apptainer|singularity/.test(path.basename(engine))) {
    const url = given.includes('://') ? given : `docker://${given}`;
    const pull = (place: string): void => void ask(engine, ['pull', place, url], problem);
    const image = isFile
      ? path.resolve(home, given)
      : cached(url, `the image ${given}`, makes ? pull : undefined);
    const stats = image === undefined ? undefined : statsOf(image);
    if (isFile && !stats)
      throw new ExperimentError(
        `There is no image ${image}.`,
        'Its path starts from the folder of the workflow.',
      );
    return {
      kind: 'apptainer',
      engine,
      image: image ?? '',
      identity: stats ? `${stats.size} ${stats.mtimeMs}` : '',
    };
  }
  const kind = path.basename(engine).includes('podman') ? 'podman' : 'docker';
  const name = given.replace(/^docker:\/\//, '');
  const find = (): string =>
    ask(
      engine,
      ['images', '--quiet', '--no-trunc', '--', name.replace(/(\/|^)[^/:@]+$/, '$&:latest')],
      problem,
    ).split('\n')[0];
  if (makes && find() === '') ask(engine, ['pull', '--', name], problem);
  // By its id, so that all jobs of a run have one image, even if the tag moves.
  const identity = find();
  return { kind, engine, image: identity || name, identity };
}

/** On the main thread. Unless it `makes` what is missing, such an environment has an empty identity and cannot be used. */
export function prepareEnvironment(
  { conda, container }: EnvironmentRequest,
  home: string,
  makes = true,
): JobEnvironment | undefined {
  if (conda && container)
    throw new ExperimentError('It names both a conda environment and a container.', 'Keep one of the two.');
  if (conda) return prepareConda(conda, home, makes);
  return container ? prepareContainer(container, home, makes) : undefined;
}

/** The program of `command` is a bare name, which is looked up in the environment, or an absolute path. */
export function inEnvironment(
  environment: JobEnvironment | undefined,
  command: ProgramCommand,
  { folder, home, env = {}, shared = [] }: EnvironmentPlace,
): ProgramCommand {
  if (!environment) return command;
  const words = [command.program, ...command.args];
  if (environment.kind === 'conda')
    return {
      program: '/bin/bash',
      exec: '/bin/bash',
      args: ['-p', '-c', ACTIVATE, environment.prefix, ...words],
    };

  const { kind, engine, image } = environment;
  const readable = [...new Set([home, ...shared])].filter((each) => !isWithin(each, folder));
  const odd = [folder, ...readable].find((each) => /[:,]/.test(each));
  if (odd !== undefined)
    throw new ExperimentError(
      `A container cannot be given ${odd}.`,
      'Use a folder without a colon or a comma in its path.',
    );
  const mounts = [...readable.map((each) => `${each}:${each}:ro`), `${folder}:${folder}`];
  const each = (flag: string, values: readonly string[]): string[] =>
    values.flatMap((value) => [flag, value]);
  const variables = Object.entries(env).map((pair) => pair.join('='));
  if (kind === 'apptainer') {
    // It passes the variables on by itself.
    const options = ['--quiet', 'exec', '--no-eval', '--no-home', '--pwd', folder, ...each('--bind', mounts)];
    return { program: engine, exec: engine, args: [...options, image, ...words] };
  }
  // Podman maps the container's root to the user.
  const user = kind === 'docker' ? ['--user', `${process.getuid!()}:${process.getgid!()}`] : [];
  const options = [
    'run',
    '--rm',
    '--interactive',
    '--workdir',
    folder,
    ...user,
    ...each('--volume', mounts),
    ...each('--env', variables),
  ];
  return {
    program: engine,
    exec: engine,
    args: [...options, '--entrypoint', words[0], image, ...words.slice(1)],
  };
}
