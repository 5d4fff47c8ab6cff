// The text so far, and how a study's points pass from block to block in it.
import { GeneratedSource, literal } from '../../code.js';
import type { TextSpan } from '../../types.js';
import { inferEarlyBarriers, opensAhead } from '../barriers.js';
import { wayName } from '../connections.js';
import type { StudyFlow } from '../flow.js';
import { allBlocks, type BlockConnection, type KeyPath, type Study, type StudyBlock } from '../model.js';

export class StudyWriter {
  readonly code = new GeneratedSource();
  readonly study: Study;
  readonly flow: StudyFlow;
  readonly spanOf: (path: KeyPath) => TextSpan;
  readonly blocks: readonly StudyBlock[];
  /** Every connection, with the block that it leads to. A message and the end of a round have none. */
  readonly links: readonly { connection: BlockConnection; to?: StudyBlock; barrier: string }[];
  readonly early: ReadonlySet<BlockConnection>;
  readonly opensAhead: boolean;
  /** The barriers that tasks open, by the numbers of their variables. */
  readonly ahead: readonly BlockConnection[];
  /** Once one block has resources, the runs of all must be counted. */
  readonly hasResources: boolean;

  constructor(study: Study, flow: StudyFlow, spanOf: (path: KeyPath) => TextSpan) {
    this.study = study;
    this.flow = flow;
    this.spanOf = spanOf;
    this.blocks = allBlocks(study.blocks);
    this.early = inferEarlyBarriers(study, flow);
    this.hasResources = [...flow.sweeps.values()].some(({ resources }) => resources);
    this.links = this.blocks.flatMap((to) => [
      ...to.after.map((connection) => ({ connection, to, barrier: `${wayName(connection)} -> ${to.name}` })),
      ...(to.kind === 'solver' ? to.receive : []).map((connection) => ({
        connection,
        barrier: `${connection.name} -> message to ${to.name}`,
      })),
      ...(to.kind === 'cycle'
        ? [{ connection: to.repeat, barrier: `${wayName(to.repeat)} -> next round` }]
        : []),
    ]);
    this.opensAhead = opensAhead(study, flow);
    this.ahead = this.links
      .map(({ connection }) => connection)
      .filter((each) => this.early.has(each) || (this.opensAhead && each.kind !== 'pipe'));
  }

  /** Only in a function that makes calls does the scout wait for a list of points, or go on without a point. */
  needsArrival(connection: BlockConnection): boolean {
    const { kind } = this.blocks.find(({ name }) => name === connection.from)!;
    return this.ahead.includes(connection) && kind !== 'solver' && kind !== 'cycle';
  }

  isSignalled(kind: 'stop' | 'cancel', name: string): boolean {
    return this.blocks.some((block) => block.kind === 'condition' && block.signal[kind]?.includes(name));
  }

  enter(to: StudyBlock, connection: BlockConnection | undefined, slot: string, point: string): string {
    const labels = to.kind === 'merge' && to.mode === 'any';
    return `to_${to.name}(${labels ? `label(${slot}, ${literal(to.name)}, ${literal(wayName(connection!))})` : slot}, ${point});`;
  }

  /** Hands a point to everything that is connected to this way out of the block. */
  handOn({ name }: StudyBlock, point: string, way?: string): void {
    for (const { connection, to, barrier } of this.links) {
      if (connection.from !== name || (way !== undefined && (connection.way ?? 'then') !== way)) continue;
      if (connection.kind === 'pipe') this.code.line(this.enter(to!, connection, 'slot', point));
      else if (this.ahead.includes(connection)) {
        const number = this.ahead.indexOf(connection);
        const arrived = this.needsArrival(connection) ? `arrival(${point})` : point;
        this.code.line(`slots${number}.push(slot);\npoints${number}.push(${arrived});`);
      } else this.code.line(`study.hold(${literal(barrier)}, slot, ${point});`);
    }
  }
}
