// Runs on a host for as long as one command of `superscalar deploy` does. It is bundled, and arrives on stdin.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { usableCores } from '../../../runtime/shared/cores.js';
import type { Interface } from 'node:readline';
import { freePort, probe } from '../ports.js';
import { InstalledBuilds } from './packages.js';
import { type Agent, MARK } from './protocol.js';
import { digestsInUse, runnerOf, Workers } from './workers.js';

function nearestExisting(folder: string): string {
  return fs.existsSync(folder) ? folder : nearestExisting(path.dirname(folder));
}

function resolve(folder: string): string {
  return path.resolve(folder.replace(/^~(?=\/|$)/, os.homedir));
}

function freeBytesAt(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(nearestExisting(folder));
  return bavail * bsize;
}

/** We run the code that we find there. */
function validateFolder(folder: string): void {
  const advice = 'Set "folder" to one of your own.';
  const existing = nearestExisting(folder);
  if (!fs.statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder. ${advice}`);
  for (const each of ['', 'packages', 'workers'].map((name) => path.join(folder, name))) {
    const stats = fs.statSync(each, { throwIfNoEntry: false });
    if (stats && (stats.uid !== process.getuid!() || stats.mode & 0o002))
      throw new Error(`Other users can write to ${each}. ${advice}`);
  }
  try {
    fs.accessSync(existing, fs.constants.W_OK);
  } catch {
    throw new Error(`Cannot write to ${existing}. ${advice}`);
  }
}

function createAgent(): Agent {
  let folder: string;
  let packages: InstalledBuilds;
  let workers: Workers;
  return {
    enter(given, share, starter) {
      folder = resolve(given);
      packages = new InstalledBuilds(path.join(folder, 'packages'));
      workers = new Workers(path.join(folder, 'workers', share), starter);
    },
    inspect(digest, given = os.tmpdir()) {
      const cacheDir = resolve(given);
      return {
        machine: os.hostname(),
        platform: process.platform,
        arch: process.arch,
        cores: usableCores(),
        memoryBytes: os.totalmem(),
        folder,
        freeBytes: freeBytesAt(folder),
        cacheDir,
        cacheFreeBytes: freeBytesAt(cacheDir),
        hasPackage: packages.has(digest),
      };
    },
    rehearse(starter, slots) {
      validateFolder(folder);
      runnerOf(starter).rehearse(slots);
    },
    install(digest, archive) {
      fs.mkdirSync(path.join(folder, 'packages'), { recursive: true, mode: 0o700 });
      validateFolder(folder);
      if (archive !== undefined) packages.install(digest, archive);
      packages.keep(digest, () => digestsInUse(path.join(folder, 'workers')));
    },
    probe,
    freePort,
    start: (plan) => workers.start(plan, packages.launcher(plan.digest)),
    list: () => workers.list(),
    order: (ids, order) => workers.order(ids, order),
    kill: (ids) => workers.kill(ids),
    remove: (ids) => workers.remove(ids),
    tail: (id) => workers.tail(id),
  };
}

/** Answers each line with one, until the input ends. */
export async function serve(lines: Interface): Promise<void> {
  const agent = createAgent() as unknown as Record<string, (...args: unknown[]) => unknown>;
  const reply = (answer: object): boolean => process.stdout.write(`\n${MARK}${JSON.stringify(answer)}\n`);
  const requests = lines[Symbol.asyncIterator]();
  reply({});
  for await (const line of requests) {
    const [method, ...args] = JSON.parse(line) as [string, ...unknown[]];
    try {
      reply({ value: await agent[method](...args.map((each) => each ?? undefined)) });
    } catch (error) {
      reply({ error: (error as Error).message });
    }
  }
}
