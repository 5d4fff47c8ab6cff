import { resolve } from 'node:path';
import { Chains } from './chains.js';
import { combine, stampOf } from './files.js';
import type { ObservedAccess, Observed, ProbedFunction, Size } from './types.js';
import { nameValues, weigh } from './values.js';

const MOST_PATHS = 64;
const FIRST_SAMPLES = 16;

/** What one call was given, and the files that it has used so far. */
export class Usage {
  readonly accesses = new Map<string, ObservedAccess>();
  /** The files that its commands name, as they were before. */
  readonly named = new Map<string, string | undefined>();

  constructor(readonly inputs: readonly unknown[]) {}

  access(path: string, access: ObservedAccess): void {
    if (this.accesses.size < MOST_PATHS) this.accesses.set(path, combine(this.accesses.get(path), access));
  }

  /** What a program does to a file shows only afterwards, in the file. */
  start(command: string): void {
    const own = Object.values(nameValues(this.inputs.map((value, index) => [`_${index}`, value]))).flat();
    const words = [
      ...command.split(/[\s'"<>|;=]+/),
      ...own.map(String).filter((text) => command.includes(text)),
    ];
    for (const path of words.slice(0, MOST_PATHS).map((word) => resolve(word))) {
      if (!this.named.has(path)) this.named.set(path, stampOf(path));
    }
  }

  settle(): void {
    for (const [path, earlier] of this.named) {
      const stamp = stampOf(path);
      if (stamp !== undefined) this.access(path, stamp === earlier ? 'read' : earlier ? 'update' : 'write');
    }
  }
}

/** Gathers what the calls of one function take, give and need from each other. */
export class ProbeRecorder {
  readonly observed: Observed = { longestMs: 0, followed: 0, chain: 0, sizes: [], files: [] };
  readonly #chains = new Chains();
  #callsWithFiles = 0;

  constructor(readonly probed: ProbedFunction) {}

  add(usage: Usage, result: unknown): void {
    usage.settle();
    this.#follow(usage, result);
    if (isSampled(this.observed.followed, 2)) this.#weigh(usage, result);
    if (usage.accesses.size > 0 && isSampled(++this.#callsWithFiles, FIRST_SAMPLES)) {
      this.observed.files.push({
        values: nameValues(this.probed.inputs.map(({ name }, index) => [name, usage.inputs[index]])),
        accesses: Object.fromEntries(usage.accesses),
        directory: process.cwd(),
      });
    }
  }

  #follow({ inputs, accesses }: Usage, result: unknown): void {
    const { observed, probed } = this;
    const chains = this.#chains;
    let depth = 1;
    const needs = (earlier: number, link: string): void => {
      if (earlier < depth) return;
      depth = earlier + 1;
      observed.link = link;
    };
    probed.inputs.forEach(({ name }, index) => needs(chains.depthOf(inputs[index]), name));
    for (const [path, access] of accesses) {
      if (access === 'read' || access === 'update') needs(chains.files.get(path) ?? 0, 'a file');
    }

    probed.inputs.forEach(({ isChanged }, index) => isChanged && chains.mark(inputs[index], depth));
    if (!inputs.includes(result)) chains.mark(result, depth);
    for (const [path, access] of accesses) if (access !== 'read') chains.files.set(path, depth);
    observed.followed++;
    observed.chain = Math.max(observed.chain, depth);
  }

  #weigh({ inputs }: Usage, result: unknown): void {
    const size: Size = { bytes: 0, items: 0 };
    for (const [index, { name, keys }] of this.probed.inputs.entries()) {
      const what = weigh(inputs[index], keys, size);
      if (what) this.observed.stuck ??= { name, what };
    }
    weigh(result, undefined, size);
    this.observed.sizes.push(size);
  }
}

/** The first few, then ever fewer. */
function isSampled(count: number, first: number): boolean {
  return count <= first || (count & (count - 1)) === 0;
}
