// What `check` and `status` print.
import { formatSize } from '../../runtime/plugins/checkpoint/sizes.js';
import type { BrokerReport, DeploymentCheck, Status, WorkerStatus } from './reports.js';

type TableCell = string | number | false | undefined;

function table(rows: readonly (readonly TableCell[])[]): string {
  const cells = rows.map((row) =>
    row.map((cell) => (cell === undefined || cell === false ? '-' : String(cell))),
  );
  const widths = cells[0].map((_, i) => Math.max(...cells.map((row) => row[i]?.length ?? 0)));
  const lineOf = (row: string[]): string => row.map((cell, i) => cell.padEnd(widths[i])).join('  ');
  return cells
    .map(
      (row) =>
        `${lineOf(row)
          .replace(/\p{Cc}/gu, ' ')
          .trimEnd()}\n`,
    )
    .join('');
}

export function remarkOn(subject: string, text: string): string {
  return `${subject}: ${text.replaceAll('\n', '\n    ')}\n`;
}

function remarks({ url, problem }: BrokerReport, problems: readonly string[]): string {
  return `\n${remarkOn('broker', problem ?? `${url} answers`)}${problems.join('')}`;
}

export function formatCheck({ broker, hosts }: DeploymentCheck): string {
  const size = (bytes: number | undefined): TableCell => bytes !== undefined && formatSize(bytes);
  const rows = hosts.map((host) => [
    host.name,
    host.problems.length === 0 ? 'ready' : host.isReachable ? 'not ready' : 'unreachable',
    host.node,
    host.platform && `${host.platform}-${host.arch}`,
    host.cores,
    size(host.memoryBytes),
    size(host.freeBytes),
    size(host.cacheFreeBytes),
    host.hasPackage !== undefined && (host.hasPackage ? 'installed' : 'to be sent'),
  ]);
  const problems = hosts.flatMap((host) => host.problems.map((each) => remarkOn(host.name, each)));
  const head = ['host', 'state', 'node', 'platform', 'cores', 'memory', 'disk', 'cache disk', 'package'];
  return table([head, ...rows]) + remarks(broker, problems);
}

export const isAmiss = ({ state }: WorkerStatus): boolean => state === 'failed' || state === 'disconnected';

function rowOf(host: string | undefined, worker: WorkerStatus): TableCell[] {
  const { name, state, slots, busy, machine, pid, job, remark, exitCode, isCurrent, log } = worker;
  const notes = [
    remark,
    exitCode && `exit code ${exitCode}`,
    isCurrent === false && 'another build',
    isAmiss(worker) && `see ${log}`,
    host === undefined && 'not from this deployment',
  ];
  return [
    host,
    name,
    state,
    slots !== undefined && `${busy}/${slots}`,
    machine,
    pid,
    job,
    notes.filter(Boolean).join(', '),
  ];
}

export function formatStatus({ broker, hosts, others }: Status): string {
  const rows = hosts.flatMap(({ name, workers, problem }): TableCell[][] =>
    workers.length > 0
      ? workers.map((each) => rowOf(name, each))
      : [[name, undefined, problem ? 'unknown' : 'down']],
  );
  const problems = hosts.flatMap(({ name, problem, isConfigured }) => [
    ...(problem ? [remarkOn(name, problem)] : []),
    ...(isConfigured ? [] : [remarkOn(name, 'is no longer in the configuration')]),
  ]);
  const head = ['host', 'worker', 'state', 'busy', 'machine', 'pid', 'job', ''];
  return table([head, ...rows, ...others.map((each) => rowOf(undefined, each))]) + remarks(broker, problems);
}
