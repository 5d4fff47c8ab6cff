import { ClusterProblem } from '../runtime/plugins/cluster/problem.js';
import { Deployment, type Say } from './deploy/deployment.js';
import { down, type DownFlags } from './deploy/down.js';
import { formatCheck, formatStatus, isAmiss, remarkOn } from './deploy/text.js';
import { type Options, setFlags } from '../runtime/options.js';

export interface DeployFlags extends DownFlags, Partial<Options> {
  readonly json?: boolean;
  readonly wait?: number;
}

const JSON_FORMAT = 1;
const DEFAULT_WAIT_S = 5;

const VOICES: [Say, Say] = [
  (host, text) => process.stdout.write(remarkOn(host, text)),
  (host, text) => process.stderr.write(remarkOn(host, `error: ${text}`)),
];

function print<Report>(report: Report, format: (report: Report) => string, { json }: DeployFlags): Report {
  process.stdout.write(
    json ? `${JSON.stringify({ format: JSON_FORMAT, ...report }, undefined, 2)}\n` : format(report),
  );
  return report;
}

/** Each gives whether all is well. They load on demand, since `down` needs no client for the broker. */
const VERBS = {
  async check(deployment, names, flags) {
    const { check } = await import('./deploy/check.js');
    const { broker, hosts } = print(await check(deployment, names), formatCheck, flags);
    return !broker.problem && hosts.every(({ problems }) => problems.length === 0);
  },
  async up(deployment, names, { wait = DEFAULT_WAIT_S }) {
    const { up } = await import('./deploy/up.js');
    return up(deployment, names, wait * 1000, VOICES);
  },
  async status(deployment, names, flags) {
    const { status } = await import('./deploy/status.js');
    const { broker, hosts } = print(await status(deployment, names), formatStatus, flags);
    return !broker.problem && hosts.every(({ problem, workers }) => !problem && !workers.some(isAmiss));
  },
  down: (deployment, names, flags) => down(deployment, names, flags, VOICES),
} satisfies Record<string, (deployment: Deployment, names: string[], flags: DeployFlags) => Promise<boolean>>;

export type Verb = keyof typeof VERBS;

export async function deploy(verb: Verb, names: string[], flags: DeployFlags): Promise<void> {
  setFlags(flags);
  // A reader that has gone must not leave hosts half deployed.
  process.stdout.on('error', () => {});
  try {
    process.exitCode = (await VERBS[verb](new Deployment(), names, flags)) ? 0 : 1;
  } catch (error) {
    if (!(error instanceof ClusterProblem)) throw error;
    process.stderr.write(`superscalar: ${error.message}\n`);
    process.exitCode = 2;
  }
}
