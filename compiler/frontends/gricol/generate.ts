// Writes a study as annotated TypeScript. Each block is a function that takes one point and hands its own
// points to the next blocks, so a pipe is a call. A barrier holds points for a later loop.
import { hash } from 'node:crypto';
import path from 'node:path';
import { GeneratedSource, literal } from '../code.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import { inferEarlyBarriers, inferStages, opensAhead } from './barriers.js';
import { wayName } from './connections.js';
import type { StudyFlow } from './flow.js';
import {
  allBlocks,
  type StudyBlock,
  type Condition,
  type BlockConnection,
  type CycleBlock,
  type ForkBlock,
  inOrder,
  isProgram,
  type KeyPath,
  type Solver,
  solversBefore,
  type Study,
} from './model.js';

const LINE_WIDTH = 100;
const IMPORTS = [
  'Execution',
  'firstRound',
  'join',
  'label',
  'nextRound',
  'pointsBehind',
  'readPlan',
  'receive',
  'release',
  'route',
  'slotOf',
  'slotsBehind',
  'solve',
  'sweep',
  'tabulate',
];

/** A value as source text, on one line where it fits. */
function pretty(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return literal(value);
  const isList = Array.isArray(value);
  const keyOf = (key: string): string =>
    isList
      ? ''
      : key === '__proto__'
        ? `[${literal(key)}]: `
        : /^[a-z_]\w*$/i.test(key)
          ? `${key}: `
          : `${literal(key)}: `;
  const parts = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(([key, part]) => keyOf(key) + pretty(part, `${indent}  `));
  const flat = isList ? `[${parts.join(', ')}]` : parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
  if (indent.length + flat.length <= LINE_WIDTH && !flat.includes('\n')) return flat;
  return `${isList ? '[' : '{'}\n${parts.map((part) => `${indent}  ${part},\n`).join('')}${indent}${isList ? ']' : '}'}`;
}

/** The blocks of the study or of a cycle. */
interface Level {
  readonly blocks: readonly StudyBlock[];
  /** The variable that has the points with which they begin. */
  readonly first: string;
  readonly within?: readonly string[] | undefined;
}

class Generator {
  readonly #code = new GeneratedSource();
  readonly #study: Study;
  readonly #flow: StudyFlow;
  readonly #spanOf: (path: KeyPath) => TextSpan;
  readonly #blocks: readonly StudyBlock[];
  /** Every connection, with the block that it leads to. A message and the end of a round have none. */
  readonly #links: readonly { connection: BlockConnection; to?: StudyBlock; barrier: string }[];
  readonly #early: ReadonlySet<BlockConnection>;
  readonly #opensAhead: boolean;
  /** The barriers that tasks open, by the numbers of their variables. */
  readonly #ahead: readonly BlockConnection[];
  /** Once one block has resources, the runs of all must be counted. */
  readonly #hasResources: boolean;

  constructor(study: Study, flow: StudyFlow, spanOf: (path: KeyPath) => TextSpan) {
    this.#study = study;
    this.#flow = flow;
    this.#spanOf = spanOf;
    this.#blocks = allBlocks(study.blocks);
    this.#early = inferEarlyBarriers(study, flow);
    this.#hasResources = [...flow.sweeps.values()].some(({ resources }) => resources);
    this.#links = this.#blocks.flatMap((to) => [
      ...to.after.map((connection) => ({ connection, to, barrier: `${wayName(connection)} -> ${to.name}` })),
      ...(to.kind === 'solver' ? to.receive : []).map((connection) => ({
        connection,
        barrier: `${connection.name} -> message to ${to.name}`,
      })),
      ...(to.kind === 'cycle'
        ? [{ connection: to.repeat, barrier: `${wayName(to.repeat)} -> next round` }]
        : []),
    ]);
    this.#opensAhead = opensAhead(study);
    this.#ahead = this.#links
      .map(({ connection }) => connection)
      .filter((each) => this.#early.has(each) || (this.#opensAhead && each.kind !== 'pipe'));
  }

  program(source: WorkflowSource, home: string): GeneratedSource {
    const code = this.#code;
    this.#head(source, home);
    this.#barrierTasks();
    for (const block of this.#blocks) {
      if (block.kind === 'solver') this.#solver(block);
      else if (block.kind === 'cycle') continue;
      else this.#control(block);
      code.line();
    }
    code.block(
      'try {',
      () => {
        code.line('const start = [plan.start];');
        this.#stages([{ blocks: this.#study.blocks, first: 'start' }]);
        code.line('study.end();');
      },
      undefined,
      '',
    );
    code.block('} catch (error) {', () => code.line('study.end(error);'));
    return code;
  }

  #head(source: WorkflowSource, home: string): void {
    const code = this.#code;
    const { output, constants } = this.#study;
    const file = path.basename(source.file);
    code.line(`// The study ${literal(file)}. Only the main program uses the database, in program order.`);
    code.line(`import { ${IMPORTS.join(', ')} } from 'superscalar/gricol';`);
    code.line(
      "import type { Gathering, Item, Outcome, PlannedSweep, Point, RunSlot, Slot } from 'superscalar/gricol';",
    );
    for (const block of this.#blocks) {
      for (const [i, { function: called }] of (block.kind === 'solver'
        ? block.compute.modules
        : []
      ).entries()) {
        if (!called) continue;
        const specifier = /^\.{0,2}\//.test(called.file) ? called.file : `./${called.file}`;
        code.line(
          `import { ${called.name} as call_${block.name}$${i} } from ${literal(specifier)};`,
          this.#spanOf([...block.path, 'compute', i, called.isProgram ? 'program' : 'function']),
        );
      }
    }
    const named = (name: string): StudyBlock => this.#blocks.find((block) => block.name === name)!;
    const sweeps = [...this.#flow.sweeps.values()].map((each) => ({
      ...each,
      rows: undefined,
      digests: this.#digestsOf(each.block),
      line: source.lineOf(this.#spanOf(named(each.block).path).start),
      follows: solversBefore(named(each.block), this.#blocks),
    }));
    const environments = [...this.#flow.modules.values()].flatMap(({ compute }) =>
      compute.modules.flatMap(({ environment }) => environment ?? []),
    );
    const stored = Object.keys(this.#flow.stored).length > 0 ? this.#flow.stored : undefined;
    code.line();
    code.block(
      'const plan = readPlan({',
      () => {
        code.line(`home: new URL(${literal(home)}, import.meta.url),`);
        for (const [key, value] of Object.entries({
          file,
          sha256: hash('sha256', source.text),
          output,
          constants,
          stored,
          environments: environments.length > 0 ? environments : undefined,
          sweeps,
        }))
          if (value !== undefined) code.line(`${key}: ${pretty(value)},`);
      },
      undefined,
      '});',
    );
    code.line(`const { setting, ${stored ? 'stored, ' : ''}sweeps } = plan;`);
    const cancels = this.#blocks.some(({ name }) => this.#isSignalled('cancel', name));
    if (cancels) code.line('const cancelled = new Set<string>();');
    code.line(`const study = new Execution(plan${cancels ? ', cancelled' : ''});`);
    code.line();
  }

  /** Of what a run does, and of how its block gets its points. Neither has the study's layout or descriptions. */
  #digestsOf(name: string): string[] {
    const { select, replace, compute, code } = this.#flow.modules.get(name)!;
    const block = this.#blocks.find((each) => each.name === name) as Solver;
    const upstream = new Set<StudyBlock>([block]);
    for (const each of upstream) {
      const leadsHere = (other: StudyBlock): boolean =>
        each.after.some(({ from }) => from === other.name) ||
        (other.kind === 'cycle' && other.blocks.includes(each));
      for (const other of this.#blocks.filter(leadsHere)) upstream.add(other);
    }
    const routes = [...upstream].map((each) =>
      each.kind === 'solver' ? each.after : { ...each, blocks: undefined },
    );
    const modules = compute.modules.map((module) => ({ ...module, timeout: undefined }));
    return [[select, replace, modules, compute.inputs, block.receive, code?.digest], routes].map((parts) =>
      hash(
        'sha256',
        JSON.stringify(parts, (key, value) => (['path', 'description'].includes(key) ? undefined : value)),
      ).slice(0, 16),
    );
  }

  /** Only in a function that makes calls does the scout wait for a list of points, or go on without a point. */
  #needsArrival(connection: BlockConnection): boolean {
    const { kind } = this.#blocks.find(({ name }) => name === connection.from)!;
    return this.#ahead.includes(connection) && kind !== 'solver' && kind !== 'cycle';
  }

  #barrierTasks(): void {
    const code = this.#code;
    const task = (head: string, result: string, tags = ''): void => {
      code.line(`\n/** @task ${tags}@cost 1 */`);
      code.block(`function ${head} {`, () => code.line(`return ${result};`));
    };
    for (const n of this.#ahead.keys())
      code.line(`let slots${n}: Slot[] = [];\nlet points${n}: (Point | undefined)[] = [];`);
    const parameters = '(slots: Slot[], points: (Point | undefined)[], how: Gathering)';
    if (this.#early.size > 0) task(`barrier${parameters}`, 'pointsBehind(slots, points, how)');
    if (this.#ahead.length > this.#early.size) task(`gathering${parameters}`, 'release(slots, points, how)');
    if (this.#ahead.some((each) => this.#needsArrival(each)))
      task('arrival(point: Point | undefined)', 'point');
    if (this.#opensAhead && this.#blocks.some((block) => block.kind === 'solver' && block.table?.from))
      task(
        'table(of: PlannedSweep, items: readonly Item[], output: string, inherits: string[])',
        'tabulate(of, items, output)',
        '@in {dir} inherits ',
      );
    code.line();
  }

  #openEarly(connection: BlockConnection, to: StudyBlock): void {
    const code = this.#code;
    const { group, lowest, highest } = connection;
    const [n, gathering, origin] = [
      this.#ahead.indexOf(connection),
      pretty({ group, lowest, highest }),
      this.#spanOf(connection.path),
    ];
    code.line(`const passed${n} = barrier(slots${n}, points${n}, ${gathering});`, origin);
    code.block(
      `for (const [i, slot] of slotsBehind(slots${n}, ${gathering}).entries()) {`,
      () => {
        code.line(`const point = passed${n}[i];`, origin);
        code.line(this.#enter(to, connection, 'slot', 'point'), origin);
      },
      origin,
    );
  }

  #isSignalled(kind: 'stop' | 'cancel', name: string): boolean {
    return this.#blocks.some((block) => block.kind === 'condition' && block.signal[kind]?.includes(name));
  }

  #enter(to: StudyBlock, connection: BlockConnection | undefined, slot: string, point: string): string {
    const labels = to.kind === 'merge' && to.mode === 'any';
    return `to_${to.name}(${labels ? `label(${slot}, ${literal(to.name)}, ${literal(wayName(connection!))})` : slot}, ${point});`;
  }

  /** Hands a point to everything that is connected to this way out of the block. */
  #handOn({ name }: StudyBlock, point: string, way?: string): void {
    for (const { connection, to, barrier } of this.#links) {
      if (connection.from !== name || (way !== undefined && (connection.way ?? 'then') !== way)) continue;
      if (connection.kind === 'pipe') this.#code.line(this.#enter(to!, connection, 'slot', point));
      else if (this.#ahead.includes(connection)) {
        const number = this.#ahead.indexOf(connection);
        const arrived = this.#needsArrival(connection) ? `arrival(${point})` : point;
        this.#code.line(`slots${number}.push(slot);\npoints${number}.push(${arrived});`);
      } else this.#code.line(`study.hold(${literal(barrier)}, slot, ${point});`);
    }
  }

  #solver(block: Solver): void {
    const code = this.#code;
    const { name, select = {}, compute } = block;
    const origin = this.#spanOf(block.path);
    // A reused run takes no time, which says nothing of the next.
    const takesFiles = Object.values(select).some(({ file, files }) => (file ?? files) !== undefined);
    const tags = [
      takesFiles && '@in {dir} inherits',
      '@cost 1',
      this.#hasResources && '@resources input && slot.resources',
      compute.limit && `@limit ${compute.limit}`,
      compute.requires && `@requires ${compute.requires}`,
    ];
    // The tasks of a program go to the workers only from the main thread.
    const isTask = !isProgram(block);
    if (isTask) code.line(`/** @task ${tags.filter(Boolean).join(' ')} */`, origin);
    code.block(
      `function run_${name}(slot: RunSlot, input: Point | undefined${takesFiles ? ', inherits: string[]' : ''}): Outcome {`,
      () => {
        const calls = compute.modules.map((module, i) =>
          module.function ? `call_${name}$${i}` : 'undefined',
        );
        const extras = [
          ...(calls.some((call) => call !== 'undefined') ? [`calls: [${calls.join(', ')}]`] : []),
          ...(Object.values(select).some(({ stored }) => stored) ? ['stored'] : []),
        ];
        code.line(`const modules = ${pretty(this.#flow.modules.get(name))};`);
        code.line(
          `return ${isTask ? '' : 'study.'}solve(modules, slot, input, setting${extras.length > 0 ? `, { ${extras.join(', ')} }` : ''});`,
          origin,
        );
      },
      origin,
    );
    code.line();
    const canStop = this.#isSignalled('stop', name);
    const loop = (): void =>
      code.block(
        `for (const parameters of sweep(sweeps.${name}, from)) {`,
        () => {
          if (this.#isSignalled('cancel', name))
            code.line(`if (cancelled.has(${literal(name)})) break;`, origin);
          code.line(`const slot = slotOf(sweeps.${name}, from, parameters);`);
          if (!isTask) code.line('// @barrier');
          code.line(
            `const { report, point } = run_${name}(slot, input${takesFiles ? ', setting.inherits' : ''});`,
            origin,
          );
          code.line('study.record(report);');
          this.#handOn(block, 'point');
          if (canStop) code.line(`study.heedStop(${literal(name)});`);
        },
        origin,
      );
    code.block(`function to_${name}(from: Slot, input: Point | undefined): void {`, () => {
      if (!canStop) return loop();
      code.block('try {', loop, undefined, '');
      code.block('} catch (error) {', () => code.line('study.stopped(error);'));
    });
  }

  /** A point that a test turns away goes on as `undefined`, so which calls are made never depends on a result. */
  #control(block: Exclude<StudyBlock, Solver | CycleBlock>): void {
    this.#code.block(`function to_${block.name}(slot: Slot, point: Point | undefined): void {`, () => {
      if (block.kind === 'merge') this.#handOn(block, 'point');
      else if (block.kind === 'fork') this.#fork(block);
      else this.#condition(block);
    });
  }

  #condition(block: Condition): void {
    const code = this.#code;
    const test = literal(block.test);
    code.line(`const passed = route(${test}, true, slot, point);`);
    for (const [kind, targets] of Object.entries(block.signal))
      for (const target of targets) code.line(`study.signal(${literal(kind)}, ${literal(target)}, passed);`);
    this.#handOn(block, 'passed', 'then');
    if (!this.#links.some(({ connection: { from, way } }) => from === block.name && way === 'else')) return;
    code.line(`const refused = route(${test}, false, slot, point);`);
    this.#handOn(block, 'refused', 'else');
  }

  #fork(block: ForkBlock): void {
    for (const [way, test] of Object.entries(block.ways)) {
      if (test !== true) this.#code.line(`const way_${way} = route(${literal(test)}, true, slot, point);`);
      this.#handOn(block, test === true ? 'point' : `way_${way}`, way);
    }
  }

  /** Takes some cycles through their rounds side by side. `entering` are the variables with their points. */
  #cycles(cycles: readonly { cycle: CycleBlock; entering: string }[]): void {
    const code = this.#code;
    const levels = cycles.map(({ cycle, entering }) => {
      const { name, counter, rounds, start, next, until, blocks } = cycle;
      const [within, refines] = [this.#flow.within.get(name), this.#flow.refines.get(name)];
      const described = pretty({ block: name, counter, rounds, start, next, until, within, refines });
      code.line(`const cycle_${name} = ${described};`);
      code.line(`let progress_${name} = firstRound(cycle_${name}, ${entering});`);
      return { cycle, blocks, first: `progress_${name}.round`, within };
    });
    code.block(`while (${levels.map(({ first }) => `${first}.length`).join(' + ')} > 0) {`, () => {
      this.#stages(levels);
      this.#awaitMain();
      for (const { cycle, within } of levels) {
        const { name, repeat } = cycle;
        const stop = this.#isSignalled('stop', name) ? `study.takeStop(${literal(name)}) || ` : '';
        const [progress, ending] = [`progress_${name}`, this.#release(repeat, within)];
        code.line(
          `${progress} = nextRound(cycle_${name}, ${progress}, ${ending}, ${stop}plan.tried !== undefined);`,
        );
        code.line(`study.warnOfUnmet(cycle_${name}, ${progress});`);
      }
    });
    for (const { cycle } of cycles)
      code.block(`for (const { slot, point } of progress_${cycle.name}.done) {`, () =>
        this.#handOn(cycle, 'point'),
      );
  }

  #awaitMain(): void {
    if (!this.#opensAhead) this.#code.line('// @barrier');
  }

  /** Opens a barrier, and gives the variable that has its points. */
  #release(connection: BlockConnection, within: readonly string[] | undefined, isWhole = false): string {
    const { group, lowest, highest, keep } = connection;
    const isGathered = !isWhole && (group ?? lowest ?? highest) !== undefined;
    const gathering = pretty(isGathered ? { group, lowest, highest, keep, within } : {});
    const link = this.#links.findIndex((each) => each.connection === connection);
    const [n, origin] = [this.#ahead.indexOf(connection), this.#spanOf(connection.path)];
    const call =
      n < 0
        ? `study.release(${literal(this.#links[link].barrier)}, ${gathering})`
        : `gathering(slots${n}, points${n}, ${gathering})`;
    this.#code.line(`const released${link} = ${call};`, origin);
    if (n >= 0) this.#code.line(`slots${n} = [];\npoints${n} = [];`);
    return `released${link}`;
  }

  /** Gives the points in `source` their messages, and then their tables. */
  #deliver(to: StudyBlock, source: string): string {
    if (to.kind !== 'solver') return source;
    const received = to.receive.reduce((items, connection) => {
      const message = { ...connection, path: undefined, way: undefined, kind: undefined };
      return `receive(${pretty(message)}, ${this.#release(connection, undefined, true)}, ${items})`;
    }, source);
    if (!to.table?.from) return received;
    return this.#opensAhead
      ? `table(sweeps.${to.name}, ${received}, setting.output, setting.inherits)`
      : `tabulate(sweeps.${to.name}, ${received}, setting.output)`;
  }

  /** Starts the first blocks, and then opens the barriers, stage by stage. */
  #stages(levels: readonly Level[]): void {
    const blocks = levels.flatMap((level) => level.blocks);
    const levelOf = (block: StudyBlock): Level => levels.find((level) => level.blocks.includes(block))!;
    const stages = inferStages(blocks, this.#early);
    const entries = blocks.flatMap(
      (to): { stage: number; to: StudyBlock; connection?: BlockConnection; source?: () => string }[] => {
        const [stage, { first, within }] = [stages.get(to.name)!, levelOf(to)];
        const released = to.after
          .filter((connection) => connection.kind === 'barrier' && !this.#early.has(connection))
          .map((connection) => ({
            stage: to.kind === 'merge' ? stages.get(connection.from)! + 1 : stage,
            to,
            connection,
            source: () => this.#deliver(to, this.#release(connection, within)),
          }));
        if (to.kind === 'merge' && to.mode === 'all')
          return [
            { stage, to, source: () => `join([${released.map(({ source }) => source()).join(', ')}])` },
          ];
        if (to.after.length > 0) return released;
        const isDelivered = to.kind === 'solver' && (to.receive.length > 0 || to.table?.from !== undefined);
        return [{ stage, to, ...(isDelivered && { source: () => this.#deliver(to, first) }) }];
      },
    );
    for (let stage = 0; stage <= Math.max(...stages.values()); stage++) {
      const own = entries.filter((entry) => entry.stage === stage);
      const variables = own.map(({ to, source }, i) =>
        source ? `for_${to.name}${to.kind === 'merge' ? `$${stage}$${i}` : ''}` : levelOf(to).first,
      );
      if (stage > 0) this.#awaitMain();
      for (const [i, { source }] of own.entries())
        if (source) this.#code.line(`const ${variables[i]} = ${source()};`);
      for (const [i, { to, connection }] of own.entries()) {
        if (to.kind === 'cycle') continue;
        this.#code.line(
          `for (const { slot, point } of ${variables[i]}) ${this.#enter(to, connection, 'slot', 'point')}`,
        );
      }
      for (const to of inOrder(blocks)) {
        for (const connection of to.after)
          if (this.#early.has(connection) && stages.get(connection.from) === stage)
            this.#openEarly(connection, to);
      }
      // A cycle has barriers of its own, so the rest of the stage goes before it.
      const cycles = own.flatMap(({ to }, i) =>
        to.kind === 'cycle' ? { cycle: to, entering: variables[i] } : [],
      );
      // Which runs a signal spares depends on their order, so there the cycles take turns.
      if (!this.#opensAhead) for (const each of cycles) this.#cycles([each]);
      else if (cycles.length > 0) this.#cycles(cycles);
    }
  }
}

export function generate(
  study: Study,
  flow: StudyFlow,
  spanOf: (path: KeyPath) => TextSpan,
  source: WorkflowSource,
  home: string,
): GeneratedSource {
  return new Generator(study, flow, spanOf).program(source, home);
}
