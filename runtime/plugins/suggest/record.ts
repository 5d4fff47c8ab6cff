import { resolve } from 'node:path';
import { carrierOf, Chains, type LoopRun, type Writer } from './chains.js';
import { combine, stampOf } from './files.js';
import type { ObservedAccess, Observed, ProbedCode, Size } from './types.js';
import { nameValues, weigh } from './values.js';

const MOST_PATHS = 64;
const FIRST_SAMPLES = 16;

/** What one call was given, and the files that it has used so far. */
export class Usage {
  readonly accesses = new Map<string, ObservedAccess>();
  /** The files that its commands or add-ons may use, as they were before. */
  readonly named = new Map<string, string | undefined>();

  constructor(readonly inputs: readonly unknown[]) {}

  access(path: string, access: ObservedAccess): void {
    if (this.accesses.size < MOST_PATHS) this.accesses.set(path, combine(this.accesses.get(path), access));
  }

  /** What a program does to a file shows only afterwards, in the file. */
  start(command: string): void {
    this.#watch([
      ...command.split(/[\s'"<>|;=]+/),
      ...this.#texts().filter((text) => command.includes(text)),
    ]);
  }

  /** So it is with an add-on, which may be handed any of the inputs. */
  watchInputs(): void {
    this.#watch(this.#texts());
  }

  #texts(): string[] {
    return Object.values(nameValues(this.inputs.map((value, index) => [`_${index}`, value])))
      .flat()
      .map(String);
  }

  #watch(words: readonly string[]): void {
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
  readonly observed: Observed = {
    longestMs: 0,
    innerCalls: 0,
    followed: 0,
    chain: 0,
    carriedMs: 0,
    sizes: [],
    files: [],
  };
  readonly #chains = new Chains();
  #callsWithFiles = 0;
  #watched = 0;
  #lastInputs: readonly unknown[] = [];

  constructor(readonly probed: ProbedCode) {}

  /** `loops` are those that the call was made in. */
  add(usage: Usage, result: unknown, ms: number, loops: readonly LoopRun[]): void {
    this.addFiles(usage);
    this.#follow(usage, result, ms, loops);
    if (isSampled(this.observed.followed, 2)) this.#weigh(usage, result);
  }

  /** Looking at every input on the disk takes time, so it is done only for the first calls or rounds. */
  watchInputs(usage: Usage): void {
    if (this.#watched++ < FIRST_SAMPLES) usage.watchInputs();
  }

  addFiles(usage: Usage): void {
    usage.settle();
    if (usage.accesses.size > 0 && isSampled(++this.#callsWithFiles, FIRST_SAMPLES)) {
      this.observed.files.push({
        values: nameValues(this.probed.inputs.map(({ name }, index) => [name, usage.inputs[index]])),
        accesses: Object.fromEntries(usage.accesses),
        directory: process.cwd(),
      });
    }
  }

  #follow({ inputs, accesses }: Usage, result: unknown, ms: number, loops: readonly LoopRun[]): void {
    const { observed, probed } = this;
    const chains = this.#chains;
    const carriers = new Set<Observed>();
    let depth = 1;
    const needs = (earlier: Writer | undefined, link: string): void => {
      if (!earlier) return;
      const carrier = carrierOf(earlier);
      if (carrier) carriers.add(Object.assign(carrier, { link }));
      if (earlier.depth < depth) return;
      depth = earlier.depth + 1;
      observed.link = link;
    };
    const isAsBefore = inputs.map((input, index) => input === this.#lastInputs[index]);
    const mayNamePart = inputs.some((input, index) => !isAsBefore[index] && !ArrayBuffer.isView(input));
    probed.inputs.forEach(({ name, isChanged }, index) => {
      // Calls that all change one object may each fill a part of it, which another input names. The compiler can tell.
      const mayBeStore = isChanged && isAsBefore[index] && mayNamePart;
      if (!mayBeStore) needs(chains.writerOf(inputs[index]), name);
    });
    for (const [path, access] of accesses) {
      if (access === 'read' || access === 'update') needs(chains.files.get(path), 'a file');
    }
    for (const carrier of carriers) carrier.carriedMs += ms;

    const writer: Writer = { depth, loops: loops.map((loop) => [loop, loop.rounds]) };
    probed.inputs.forEach(({ isChanged }, index) => isChanged && chains.mark(inputs[index], writer));
    if (!inputs.includes(result)) chains.mark(result, writer);
    for (const [path, access] of accesses) if (access !== 'read') chains.files.set(path, writer);
    this.#lastInputs = inputs;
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
