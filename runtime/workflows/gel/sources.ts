import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { isWithin } from '../../effects/files/store/disk.js';
import { type EnvironmentRequest, type JobEnvironment, prepareEnvironment } from '../environments.js';
import { findTool, isExecutable } from '../reads/facts.js';
import type { Arguments } from './arguments.js';
import { type LayerEntry, FOLDER, type Layer, toLayer } from './directory.js';
import { problem } from './errors.js';
import type { KnownHashes } from './hashes.js';

function stampOf({ size, mtimeMs }: fs.Stats): string {
  return `${size} ${mtimeMs}`;
}

function remember<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}

interface SharedData {
  readonly layer: Layer;
  readonly folder: string;
  readonly version: string;
}

export function isOnPath(exec: string, dir: string | undefined): boolean {
  return dir === undefined && !exec.includes('/');
}

/** The user's own folders and programs. Each is read once, when a job first needs it. */
export class Sources {
  readonly #added = new Map<string, Layer>();
  readonly #shared = new Map<string, SharedData>();
  readonly #programs = new Map<string, string>();
  readonly #environments = new Map<string, JobEnvironment | undefined>();

  /** All are real paths. `ours` are the folders that the run writes, which are no part of any other. */
  constructor(
    readonly home: string,
    private readonly given: Pick<Arguments, 'input' | 'isDryRun'>,
    readonly ours: readonly string[],
    private readonly hashes: KnownHashes,
  ) {}

  /** Links are followed, so that no job can write through one. */
  snapshot(folder: string): Layer {
    const entries = new Map<string, LayerEntry>();
    this.#walk(folder, (name, file, stats) =>
      entries.set(name, stats.isDirectory() ? FOLDER : this.hashes.entryOf(file, stats)),
    );
    return toLayer(entries);
  }

  added(ipdir: string): Layer {
    return remember(this.#added, ipdir, () => this.snapshot(this.#folder('ipdir', ipdir)));
  }

  /** Links to the data, unless a write through them would reach the input directory. */
  shared(cmdir: string): SharedData {
    return remember(this.#shared, cmdir, () => {
      const folder = this.#folder('cmdir', cmdir);
      const links = new Map<string, LayerEntry>();
      let reachesInput = false;
      this.#walk(folder, (name, file) => {
        if (!name.includes('/')) links.set(name, { kind: 'link', content: file });
        reachesInput ||= this.given.input !== undefined && isWithin(file, this.given.input);
      });
      return {
        layer: reachesInput ? this.snapshot(folder) : toLayer(links),
        folder,
        version: this.#version(folder),
      };
    });
  }

  requireSharedUnchanged(): void {
    for (const [cmdir, { version }] of this.#shared) {
      if (this.#version(this.#folder('cmdir', cmdir)) === version) continue;
      throw problem(
        `The read-only data in the cmdir ${JSON.stringify(cmdir)} changed while the workflow ran.`,
        'Restore it. If a job must write to it, stage it with ipdir.',
      );
    }
  }

  environment({ conda, container }: EnvironmentRequest, folder: string): JobEnvironment | undefined {
    return remember(this.#environments, JSON.stringify([conda, container, folder]), () =>
      prepareEnvironment({ conda, container }, path.resolve(this.home, folder), !this.given.isDryRun),
    );
  }

  /** Without `dir` it is on the `PATH`. `mayBeElsewhere` lets such a tool be installed on other hosts only. */
  program(
    exec: string,
    dir: string | undefined,
    mayBeElsewhere: boolean,
    searchPath = process.env.PATH ?? '',
  ): string {
    return remember(this.#programs, JSON.stringify([exec, dir, mayBeElsewhere, searchPath]), () => {
      if (dir === undefined) {
        const tool = findTool(exec, searchPath);
        if (tool !== undefined || mayBeElsewhere) return tool ?? exec;
        throw problem(
          `The program ${JSON.stringify(exec)} is not on the PATH.`,
          'Install it, or name its folder with dir, such as dir = "." for the folder of the workflow.',
        );
      }
      const program = path.resolve(this.home, dir, exec);
      if (isExecutable(program)) return program;
      throw fs.existsSync(program)
        ? problem(`${program} is not an executable file.`, 'Make it one with chmod +x.')
        : problem(
            `The program ${program} does not exist.`,
            'Correct exec or dir, which start from the folder of the workflow.',
          );
    });
  }

  #folder(attribute: string, name: string): string {
    const folder = path.resolve(this.home, name);
    if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return fs.realpathSync(folder);
    throw problem(
      `The ${attribute} ${folder} is not a folder.`,
      'Correct its path, which starts from the folder of the workflow.',
    );
  }

  #version(folder: string): string {
    const stamps: string[] = [];
    this.#walk(folder, (name, _, stats) => stamps.push(name, stats.isFile() ? stampOf(stats) : ''));
    return hash('sha256', stamps.join('\0'));
  }

  /** `visit` gets real paths. */
  #walk(root: string, visit: (name: string, file: string, stats: fs.Stats) => void): void {
    const enter = (prefix: string, way: readonly string[]): void => {
      for (const child of fs.readdirSync(way[0], { withFileTypes: true })) {
        const spelled = path.join(way[0], child.name);
        const refuse = (what: string): Error => problem(`${spelled} ${what}.`, 'Move it out of the folder.');
        const stats = fs.statSync(spelled, { throwIfNoEntry: false });
        if (!stats)
          throw refuse(child.isSymbolicLink() ? 'is a link to nothing' : 'has a name that is not UTF-8');
        const file = child.isSymbolicLink() ? fs.realpathSync(spelled) : spelled;
        if (this.ours.includes(file)) continue;
        if (way.includes(file)) throw refuse('is a link to a folder that holds it');
        if (!stats.isFile() && !stats.isDirectory()) throw refuse('is a pipe, a socket or a device');
        visit(prefix + child.name, file, stats);
        if (stats.isDirectory()) enter(`${prefix}${child.name}/`, [file, ...way]);
      }
    };
    enter('', [root]);
  }
}
