import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../runtime/effects/files/store/disk.js';
import { formatBytes, plural } from '../runtime/plugins/monitor/words.js';
import { listResidents, type ResidentInfo, stopResident } from '../runtime/plugins/warm/registry.js';
import { refuse } from '../runtime/options.js';

export interface WarmFlags {
  readonly all?: boolean;
  readonly json?: boolean;
}

/** The nearest folder with a package.json, or else the working directory. */
function projectFolder(folder = process.cwd()): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  return dirname(folder) === folder ? process.cwd() : projectFolder(dirname(folder));
}

async function find({ all }: WarmFlags): Promise<ResidentInfo[]> {
  const project = projectFolder();
  try {
    const residents = await listResidents();
    return residents.filter(
      ({ program, cwd }) => all || isWithin(program, project) || isWithin(cwd, project),
    );
  } catch (error) {
    return refuse(`the resident workers cannot be listed: ${(error as Error).message}.`);
  }
}

function nameOf({ program }: ResidentInfo): string {
  return (isWithin(program, process.cwd()) ? relative('.', program) : program).replace(/\p{Cc}/gu, ' ');
}

function sayNone({ all }: WarmFlags): void {
  console.log(
    all ? 'No workers are warm.' : 'No workers are warm for this project. Add --all for every project.',
  );
}

const secondsLeft = ({ usedAt, idleMs }: ResidentInfo): number =>
  Math.max(0, Math.ceil((usedAt + idleMs - Date.now()) / 1000));

function describe(info: ResidentInfo): string {
  const left = secondsLeft(info);
  const idle = info.owner
    ? 'idle, until its watcher ends'
    : `idle, ends in ${left < 120 ? `${left} s` : `${Math.round(left / 60)} min`}`;
  const facts = [
    `process ${info.pid}`,
    plural(info.workers, 'worker'),
    plural(info.runs, 'run'),
    formatBytes(info.bytes),
  ];
  return `${nameOf(info)}: ${facts.join(', ')}, ${info.isBusy ? 'in use' : idle}`;
}

export async function status(flags: WarmFlags): Promise<void> {
  const residents = await find(flags);
  if (flags.json) {
    const rows = residents.map((info) => {
      const { program, cwd, pid, workers, runs, bytes, isBusy } = info;
      return {
        program,
        cwd,
        pid,
        workers,
        runs,
        bytes,
        isBusy,
        secondsLeft: isBusy ? null : secondsLeft(info),
      };
    });
    console.log(JSON.stringify(rows, undefined, 2));
  } else if (residents.length === 0) sayNone(flags);
  else for (const info of residents) console.log(describe(info));
}

export async function stop(flags: WarmFlags): Promise<void> {
  const residents = await find(flags);
  if (residents.length === 0) sayNone(flags);
  for (const info of residents) {
    await stopResident(info);
    console.log(`Stopped the workers of ${nameOf(info)}.`);
  }
}
