// The main part of a study's program. A barrier holds points for a later loop, and a cycle repeats some of those loops.
import { literal, pretty } from '../../code.js';
import { inferStages } from '../barriers.js';
import { type BlockConnection, type CycleBlock, inOrder, type StudyBlock } from '../model.js';
import type { StudyWriter } from './writer.js';

/** The blocks of the study or of a cycle. */
interface Level {
  readonly blocks: readonly StudyBlock[];
  /** The variable that has the points with which they begin. */
  readonly first: string;
  readonly within?: readonly string[] | undefined;
}

export function writeBarrierTasks(out: StudyWriter): void {
  const { code } = out;
  const task = (head: string, result: string, tags = ''): void => {
    code.line(`\n/** @task ${tags}@cost 1 */`);
    code.block(`function ${head} {`, () => code.line(`return ${result};`));
  };
  for (const n of out.ahead.keys())
    code.line(`let slots${n}: Slot[] = [];\nlet points${n}: (Point | undefined)[] = [];`);
  const parameters = '(slots: Slot[], points: (Point | undefined)[], how: Gathering)';
  if (out.early.size > 0) task(`barrier${parameters}`, 'pointsBehind(slots, points, how)');
  if (out.ahead.length > out.early.size) task(`gathering${parameters}`, 'release(slots, points, how)');
  if (out.ahead.some((each) => out.needsArrival(each))) task('arrival(point: Point | undefined)', 'point');
  if (out.opensAhead && out.blocks.some((block) => block.kind === 'solver' && block.table?.from))
    task(
      'table(of: PlannedSweep, items: readonly Item[], output: string, inherits: string[])',
      'tabulate(of, items, output)',
      '@in {dir} inherits ',
    );
  code.line();
}

/** Starts the first blocks, and then opens the barriers, stage by stage. */
export function writeStages(out: StudyWriter, levels: readonly Level[]): void {
  const blocks = levels.flatMap((level) => level.blocks);
  const levelOf = (block: StudyBlock): Level => levels.find((level) => level.blocks.includes(block))!;
  const stages = inferStages(blocks, out.early);
  const entries = blocks.flatMap(
    (to): { stage: number; to: StudyBlock; connection?: BlockConnection; source?: () => string }[] => {
      const [stage, { first, within }] = [stages.get(to.name)!, levelOf(to)];
      const released = to.after
        .filter((connection) => connection.kind === 'barrier' && !out.early.has(connection))
        .map((connection) => ({
          stage: to.kind === 'merge' ? stages.get(connection.from)! + 1 : stage,
          to,
          connection,
          source: () => writeDelivery(out, to, writeRelease(out, connection, within)),
        }));
      if (to.kind === 'merge' && to.mode === 'all')
        return [{ stage, to, source: () => `join([${released.map(({ source }) => source()).join(', ')}])` }];
      if (to.after.length > 0) return released;
      const isDelivered = to.kind === 'solver' && (to.receive.length > 0 || to.table?.from !== undefined);
      return [{ stage, to, ...(isDelivered && { source: () => writeDelivery(out, to, first) }) }];
    },
  );
  for (let stage = 0; stage <= Math.max(...stages.values()); stage++) {
    const own = entries.filter((entry) => entry.stage === stage);
    const variables = own.map(({ to, source }, i) =>
      source ? `for_${to.name}${to.kind === 'merge' ? `$${stage}$${i}` : ''}` : levelOf(to).first,
    );
    if (stage > 0) writeWaitForMain(out);
    for (const [i, { source }] of own.entries())
      if (source) out.code.line(`const ${variables[i]} = ${source()};`);
    for (const [i, { to, connection }] of own.entries()) {
      if (to.kind === 'cycle') continue;
      out.code.line(
        `for (const { slot, point } of ${variables[i]}) ${out.enter(to, connection, 'slot', 'point')}`,
      );
    }
    for (const to of inOrder(blocks)) {
      for (const connection of to.after)
        if (out.early.has(connection) && stages.get(connection.from) === stage)
          writeEarlyOpening(out, connection, to);
    }
    // A cycle has barriers of its own, so the rest of the stage goes before it.
    const cycles = own.flatMap(({ to }, i) =>
      to.kind === 'cycle' ? { cycle: to, entering: variables[i] } : [],
    );
    // Which runs a `cancel` spares depends on their order, so there the cycles take turns.
    if (!out.opensAhead) for (const each of cycles) writeCycles(out, [each]);
    else if (cycles.length > 0) writeCycles(out, cycles);
  }
}

function writeEarlyOpening(out: StudyWriter, connection: BlockConnection, to: StudyBlock): void {
  const { code } = out;
  const { group, lowest, highest } = connection;
  const [n, gathering, origin] = [
    out.ahead.indexOf(connection),
    pretty({ group, lowest, highest }),
    out.spanOf(connection.path),
  ];
  code.line(`const passed${n} = barrier(slots${n}, points${n}, ${gathering});`, origin);
  code.block(
    `for (const [i, slot] of slotsBehind(slots${n}, ${gathering}).entries()) {`,
    () => {
      code.line(`const point = passed${n}[i];`, origin);
      code.line(out.enter(to, connection, 'slot', 'point'), origin);
    },
    origin,
  );
}

/** Takes some cycles through their rounds side by side. `entering` are the variables with their points. */
function writeCycles(out: StudyWriter, cycles: readonly { cycle: CycleBlock; entering: string }[]): void {
  const { code } = out;
  const levels = cycles.map(({ cycle, entering }) => {
    const { name, counter, rounds, start, next, until, blocks } = cycle;
    const [within, refines] = [out.flow.within.get(name), out.flow.refines.get(name)];
    const described = pretty({ block: name, counter, rounds, start, next, until, within, refines });
    code.line(`const cycle_${name} = ${described};`);
    code.line(`let progress_${name} = firstRound(cycle_${name}, ${entering});`);
    return { cycle, blocks, first: `progress_${name}.round`, within };
  });
  code.block(`while (${levels.map(({ first }) => `${first}.length`).join(' + ')} > 0) {`, () => {
    writeStages(out, levels);
    writeWaitForMain(out);
    for (const { cycle, within } of levels) {
      const { name, repeat } = cycle;
      const stop = out.isSignalled('stop', name) ? `study.takeStop(${literal(name)}) || ` : '';
      const [progress, ending] = [`progress_${name}`, writeRelease(out, repeat, within)];
      code.line(
        `${progress} = nextRound(cycle_${name}, ${progress}, ${ending}, ${stop}plan.tried !== undefined);`,
      );
      code.line(`study.warnOfUnmet(cycle_${name}, ${progress});`);
    }
  });
  for (const { cycle } of cycles)
    code.block(`for (const { slot, point } of progress_${cycle.name}.done) {`, () =>
      out.handOn(cycle, 'point'),
    );
}

function writeWaitForMain(out: StudyWriter): void {
  if (!out.opensAhead) out.code.line('// @barrier');
}

/** Opens a barrier, and gives the variable that has its points. */
function writeRelease(
  out: StudyWriter,
  connection: BlockConnection,
  within: readonly string[] | undefined,
  isWhole = false,
): string {
  const { group, lowest, highest, keep } = connection;
  const isGathered = !isWhole && (group ?? lowest ?? highest) !== undefined;
  const gathering = pretty(isGathered ? { group, lowest, highest, keep, within } : {});
  const link = out.links.findIndex((each) => each.connection === connection);
  const [n, origin] = [out.ahead.indexOf(connection), out.spanOf(connection.path)];
  const call =
    n < 0
      ? `study.release(${literal(out.links[link].barrier)}, ${gathering})`
      : `gathering(slots${n}, points${n}, ${gathering})`;
  out.code.line(`const released${link} = ${call};`, origin);
  if (n >= 0) out.code.line(`slots${n} = [];\npoints${n} = [];`);
  return `released${link}`;
}

/** Gives the points in `source` their messages, and then their tables. */
function writeDelivery(out: StudyWriter, to: StudyBlock, source: string): string {
  if (to.kind !== 'solver') return source;
  const received = to.receive.reduce((items, connection) => {
    const message = { ...connection, path: undefined, way: undefined, kind: undefined };
    return `receive(${pretty(message)}, ${writeRelease(out, connection, undefined, true)}, ${items})`;
  }, source);
  if (!to.table?.from) return received;
  return out.opensAhead
    ? `table(sweeps.${to.name}, ${received}, setting.output, setting.inherits)`
    : `tabulate(sweeps.${to.name}, ${received}, setting.output)`;
}
