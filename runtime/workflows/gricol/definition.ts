// A run as the study asks for it: its commands, its files and the fingerprint of both.
import { statSync } from 'node:fs';
import path from 'node:path';
import type { JobEnvironment } from '../environments.js';
import { ReadRecords } from '../experiments/read-records.js';
import { keyOf, REPLICATE, type RunRecord } from '../experiments/runs.js';
import { type PlainValues, plainValues, type Values } from '../values.js';
import { invocationOf, type ModuleInvocation, pathsNamed, withHome } from './computation.js';
import { namesIn } from './expression.js';
import type { Footprint } from './footprint.js';
import { type ComputingModule, CONVERGED, type Modules, resultNames } from './modules.js';
import { pick, type RunSlot } from './points.js';
import { digestOfParts } from './receipt.js';
import { digestOfSource, type RunInputs, type SelectedSetting, sourceFiles } from './selection.js';
import { holesIn } from './template.js';

export class RunDefinition {
  readonly records: ReadRecords;
  /** The study's own files that it names, by their paths from there. */
  readonly named: readonly string[];
  /** Undefined for a module that needs the results of one before it. */
  readonly #invocations: readonly (ModuleInvocation | undefined)[];

  constructor(
    readonly modules: Modules,
    readonly slot: RunSlot,
    readonly selected: RunInputs,
    readonly setting: SelectedSetting,
  ) {
    const { home, output, study } = setting;
    const { compute } = modules;
    this.records = new ReadRecords(output, study);
    this.#invocations = compute.modules.map((module, i) => {
      const before = resultNames({ modules: compute.modules.slice(0, i) });
      return namesUsedBy(module).some((name) => before.includes(name))
        ? undefined
        : invocationOf(module, selected.values, home);
    });
    const named = this.#invocations.flatMap((invocation) => (invocation ? pathsNamed(invocation) : []));
    this.named = [
      ...named.filter((file) => statSync(path.join(home, file), { throwIfNoEntry: false })?.isFile()),
      ...(compute.depends ?? []),
      ...compute.modules.flatMap((module) => module.function?.file ?? []),
    ];
  }

  /** The fingerprint changes with anything that the run is given, and with nothing else. */
  description(): Pick<RunRecord, 'files' | 'command' | 'fingerprint'> {
    const { inputs, values } = this.selected;
    const { modules } = this.modules.compute;
    const parts = modules.flatMap((module, i) => {
      const { function: called, stdin, stdout, outputs, results } = module;
      return [
        this.#invocations[i] ?? [module, keyOf(pick(values, namesUsedBy(module)))],
        { stdin, stdout, outputs, results, environment: this.environmentOf(module)?.identity },
        called && [called.name, keyOf(argumentOf(module, values))],
      ];
    });
    const sources = this.named.flatMap((given) => sourceFiles(this.setting.home, given));
    const commands = modules.map(({ function: called, command, component }, i) =>
      called
        ? [`${called.file}#${called.name}`]
        : (this.#invocations[i]?.words ?? command ?? [component!.name]),
    );
    return {
      files: [...inputs].map(([name, { size, sha256 }]) => ({ name, role: 'input', size, sha256 })),
      command: commands
        .flatMap((words, i) => (i > 0 ? ['&&', ...words] : words))
        .map((word) => withHome(word, '${study}')),
      fingerprint: digestOfParts([
        ...parts,
        [...inputs].map(([name, { sha256 }]) => `${name} ${sha256}`).sort(),
        sources.map(({ source }) => digestOfSource(source).sha256),
      ]),
    };
  }

  environmentOf({ environment }: ComputingModule): JobEnvironment | undefined {
    return environment && this.setting.environments[JSON.stringify(environment)];
  }

  /** Before any of its modules has run. */
  footprint(): Footprint {
    const { sources, filled } = this.selected;
    return {
      programs: [],
      calls: [],
      seen: { read: new Set(), written: new Set(), commands: [] },
      files: [...sources, ...this.named.map((file) => path.resolve(this.setting.home, file))],
      skeletons: filled.map(String),
    };
  }
}

function namesUsedBy({ command = [], env = {}, with: given = {} }: ComputingModule): string[] {
  return [...command, ...Object.values(env), ...Object.values(given)]
    .flatMap(holesIn)
    .flatMap(({ expression }) => namesIn(expression));
}

/** What we add to a point is given only to a function that asks for it. */
export function argumentOf(module: ComputingModule, values: Values): PlainValues {
  const isOwn = (name: string): boolean =>
    !name.endsWith(REPLICATE) && !(name.endsWith(CONVERGED) && !('converged' in values));
  return plainValues(pick(values, module.values ?? Object.keys(values).filter(isOwn)));
}
