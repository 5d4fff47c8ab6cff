// A study's blocks, with the modules inside each solver block, or with the numbers of their runs in place of those.
import type { ComputingModule, Source } from '../../../runtime/workflows/gricol/modules.js';
import { isRange } from '../../../runtime/workflows/gricol/sweep.js';
import { textOf } from '../../../runtime/workflows/values.js';
import type { NodeGroup, WorkflowDrawing, DrawnEdge, DrawnNode } from '../drawing.js';
import {
  allBlocks,
  type StudyBlock,
  type BlockConnection,
  type CycleBlock,
  type Solver,
  type Study,
} from './model.js';
import type { RunCount } from './run-counts.js';

type RunCounts = ReadonlyMap<string, RunCount>;

const DESCRIPTION_LINE = /\S.{0,31}(?=\s|$)|\S+/g;

function describeCount({ count, isMost }: RunCount, isInCycle: boolean): string {
  if (count === undefined) return 'results decide the runs';
  return `${isMost ? 'up to ' : ''}${count.toLocaleString('en')} ${count === 1 ? 'run' : 'runs'}${isInCycle ? ' a round' : ''}`;
}

function describeSource(source: Source): string {
  if (!isRange(source)) return [source].flat().map(textOf).join(', ');
  const { from, to, step, count, random } = source;
  const spread =
    random === undefined ? (count === undefined ? '' : `${count} from `) : `${random} random from `;
  return `${spread}${from} to ${to}${step === undefined ? '' : ` by ${step}`}`;
}

function describeSources(sources: Readonly<Record<string, Source>> = {}): string[] {
  return Object.entries(sources).map(([name, source]) => `${name}: ${describeSource(source)}`);
}

function describeModule({ command, component, function: called }: ComputingModule): string {
  return command?.join(' ') ?? component?.name ?? `${called!.file}#${called!.name}`;
}

function describeConnection({ way, group, lowest, highest, keep }: BlockConnection): string | undefined {
  const best = (lowest && `lowest ${lowest}`) ?? (highest && `highest ${highest}`);
  const grouping = group && (group.length > 0 ? `by ${group.join(', ')}` : 'all as one');
  return (
    [way, best && [keep, best].filter(Boolean).join(' '), grouping].filter(Boolean).join(', ') || undefined
  );
}

class Picture implements WorkflowDrawing {
  readonly nodes: DrawnNode[] = [];
  readonly clusters: NodeGroup[] = [];
  readonly edges: DrawnEdge[] = [];
  readonly #blocks: readonly StudyBlock[];

  readonly #counts: RunCounts | undefined;
  readonly #constants: Study['constants'];

  constructor({ blocks, constants }: Study, counts: RunCounts | undefined) {
    this.#counts = counts;
    this.#constants = constants;
    this.#blocks = allBlocks(blocks);
    for (const block of blocks) this.#block(block);
  }

  #block(block: StudyBlock, cluster?: string): void {
    const id = block.name;
    for (const connection of block.after) this.#connect(connection, id);
    for (const message of block.kind === 'solver' ? block.receive : [])
      this.edges.push({ from: this.#endOf(message.from), to: id, label: message.name, kind: 'message' });
    if (block.kind === 'solver' && this.#counts) {
      const description = block.description?.match(DESCRIPTION_LINE) ?? [];
      const lines = [id, ...description, describeCount(this.#counts.get(id)!, cluster !== undefined)];
      return void this.nodes.push({ id, lines, shape: 'box', cluster });
    }
    if (block.kind === 'solver') return this.#solver(block, cluster);
    if (block.kind === 'cycle') return this.#cycle(block, cluster);
    const details =
      block.kind === 'merge'
        ? [`merge ${block.mode}`]
        : block.kind === 'fork'
          ? Object.entries(block.ways).map(([way, test]) => (test === true ? way : `${way}: ${test}`))
          : [
              `if ${block.test}`,
              ...Object.entries(block.signal).flatMap(([kind, targets]) =>
                targets.map((target) => `signal: ${kind} ${target}`),
              ),
            ];
    this.nodes.push({ id, lines: [id, ...details], shape: 'decision', cluster });
  }

  #endOf(block: string): string {
    const { kind } = this.#blocks.find(({ name }) => name === block)!;
    return kind === 'cycle' || (kind === 'solver' && !this.#counts) ? `${block} end` : block;
  }

  #connect(connection: BlockConnection, to: string): void {
    const { from, kind } = connection;
    this.edges.push({
      from: this.#endOf(from),
      to,
      label: describeConnection(connection),
      kind,
      dashed: kind === 'pipe',
    });
  }

  #solver(
    { name, table, zip = [], parameters, where, select = {}, replace = {}, compute }: Solver,
    outer?: string,
  ): void {
    this.clusters.push({ id: name, label: name, cluster: outer });
    this.nodes.push({ id: name, lines: [], shape: 'dot', cluster: name });
    const end = `${name} end`;
    const first = compute.modules.length > 1 ? `${name} module 0` : end;
    const add = (module: string, details: string[], to: string): void => {
      if (details.length === 0) return;
      const id = `${name} ${module}`;
      this.nodes.push({ id, lines: [module, ...details], shape: 'data', cluster: name });
      this.edges.push({ from: id, to });
    };
    const skeletons = Object.entries(replace).map(
      ([file, from]) => `${file} from ${typeof from === 'string' ? from : from.select}`,
    );
    const takesValues = skeletons.length > 0 ? `${name} replacement` : first;
    const sweep = [
      ...(table ? [`table ${table.file}`] : []),
      ...zip.flatMap(describeSources).map((line) => `zip ${line}`),
      ...describeSources(parameters),
      ...(where ? [`where ${where}`] : []),
    ];
    const selections = Object.entries(select).map(
      ([key, { from, stored }]) => `${key} from ${from?.join(' or ') ?? stored}`,
    );
    const feedsSkeleton =
      Object.values(replace).some((skeleton) => typeof skeleton !== 'string') ||
      Object.values(select).some(({ value }) => value);
    add('parameterisation', sweep, takesValues);
    add('selection', selections, feedsSkeleton ? takesValues : first);
    add('replacement', skeletons, first);
    const firsts = [
      sweep.length > 0 && `${name} parameterisation`,
      selections.length > 0 && `${name} selection`,
    ].filter((id) => id !== false);
    for (const to of firsts.length > 0 ? firsts : [takesValues]) this.edges.push({ from: name, to });
    const idOf = (i: number): string => (i === compute.modules.length - 1 ? end : `${name} module ${i}`);
    for (const [i, module] of compute.modules.entries()) {
      const results = Object.keys(module.results ?? {});
      const lines = [
        'computation',
        describeModule(module),
        ...(results.length > 0 ? [`gives ${results.join(', ')}`] : []),
      ];
      this.nodes.push({ id: idOf(i), lines, shape: 'box', cluster: name });
      if (i > 0) this.edges.push({ from: idOf(i - 1), to: idOf(i) });
    }
  }

  #cycle({ name, blocks, repeat, start, next, until, rounds }: CycleBlock, outer?: string): void {
    const end = `${name} end`;
    this.clusters.push({ id: name, label: `cycle ${name}`, cluster: outer });
    this.nodes.push({
      id: name,
      lines: ['each round', ...(this.#counts ? [] : describeSources(start))],
      shape: 'decision',
      cluster: name,
    });
    for (const block of blocks) {
      const waits = block.kind === 'cycle';
      if (block.after.length === 0)
        this.edges.push({ from: name, to: block.name, kind: waits ? 'barrier' : 'pipe', dashed: !waits });
      this.#block(block, name);
    }
    const most = String(rounds).replace(/\$\{(\w+)\}/, (hole, constant: string) =>
      textOf(this.#constants[constant] ?? hole),
    );
    const lines = [
      until ? `until ${until}` : 'repeat',
      `${until ? 'at most ' : ''}${most} rounds`,
      ...(this.#counts ? [] : describeSources(next)),
    ];
    this.nodes.push({ id: end, lines, shape: 'decision', cluster: name });
    this.#connect(repeat, end);
    this.edges.push({ from: end, to: name, label: 'next round' });
  }
}

/** With `counts`, only the control flow. */
export function draw(study: Study, counts?: RunCounts): WorkflowDrawing {
  return new Picture(study, counts);
}
