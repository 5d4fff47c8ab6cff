// A lane for the main program and for each worker. It is a canvas, since a run has too many bars for elements.
import { lastAtMost } from '../explain/idle.js';
import { durationOf, MAIN, type TracedCall } from '../run.js';
import { formatBytes, formatPlace, formatTime } from '../words.js';
import { colourOf, type AnalysedRun, type Choices } from './view.js';

const GUTTER = 96;
const AXIS = 20;
const LANE = 30;
const BAR = 22;
const MARGIN = 12;
const SHORTEST_SPAN_MS = 0.05;
/** A pointer that moves further between press and release drags, and does not click. */
const CLICK_PIXELS = 4;

interface Bar {
  readonly start: number;
  readonly end: number;
  /** Without a look of its own, it has the colour of its call. */
  readonly look?: 'wait' | 'transfer' | 'program' | 'cancelled';
  readonly call?: TracedCall;
  readonly label?: string;
}

interface Lane {
  readonly bars: readonly Bar[];
  /** For each bar, the latest end so far. Async calls overlap. */
  readonly reach: Float64Array;
}

function lanesOf({ run, graph }: AnalysedRun): Lane[] {
  const { workers, outline } = run.header;
  const lanes = Array.from({ length: workers + 1 }, (): Bar[] => []);
  for (const { kind, mark, start, end } of run.stretches) {
    const place = mark === undefined ? 'loading' : formatPlace(outline.marks[mark]);
    lanes[0].push(
      kind === 'scout'
        ? { start, end, look: 'wait', label: 'waits while the next calls are worked out' }
        : { start, end, look: 'program', label: place },
    );
  }
  for (const call of run.calls) {
    const { ran, visit, discarded = [] } = call;
    for (const attempt of discarded) lanes[attempt.worker + 1].push({ ...attempt, call, look: 'cancelled' });
    if (ran === undefined) continue;
    const { worker, start, end } = ran;
    const isShown = graph.siteOf[call.id] !== undefined;
    lanes[worker + 1].push(
      isShown ? { start, end, call } : { start, end, look: 'program', label: 'bookkeeping' },
    );
    if (!visit) continue;
    const over = ran.worker === MAIN ? ran.start : Math.min(Math.max(visit.reached, ran.end), visit.retired);
    const about = isShown ? { call } : { label: 'bookkeeping' };
    if (over > visit.reached) lanes[0].push({ start: visit.reached, end: over, ...about, look: 'wait' });
    if (ran.worker !== MAIN) lanes[0].push({ start: over, end: visit.retired, ...about, look: 'transfer' });
  }
  return lanes.map((bars) => {
    let latest = 0;
    bars.sort((a, b) => a.start - b.start);
    return { bars, reach: Float64Array.from(bars, ({ end }) => (latest = Math.max(latest, end))) };
  });
}

export class Timeline {
  readonly #canvas: HTMLCanvasElement;
  readonly #choices: Choices;
  readonly #select: (id: number) => void;
  #analysis!: AnalysedRun;
  #lanes: Lane[] = [];
  /** Absent while the whole run is shown. */
  #span: { start: number; end: number } | undefined;
  #drag: { x: number; start: number; hasMoved: boolean } | undefined;

  constructor(canvas: HTMLCanvasElement, choices: Choices, select: (id: number) => void) {
    this.#canvas = canvas;
    this.#choices = choices;
    this.#select = select;
    canvas.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
    canvas.addEventListener('pointerdown', ({ offsetX, pointerId }) => {
      canvas.setPointerCapture(pointerId);
      this.#drag = { x: offsetX, start: this.#shown.start, hasMoved: false };
    });
    canvas.addEventListener('pointermove', (event) => this.#onMove(event));
    canvas.addEventListener('pointercancel', () => (this.#drag = undefined));
    canvas.addEventListener('pointerup', (event) => {
      const call = this.#drag?.hasMoved === false && this.#barAt(event)?.call;
      this.#drag = undefined;
      if (call) select(call.id);
    });
    canvas.addEventListener('keydown', (event) => this.#onKey(event));
  }

  show(analysis: AnalysedRun): void {
    if (analysis !== this.#analysis) this.#lanes = lanesOf(analysis);
    this.#analysis = analysis;
    this.#paint();
  }

  /** Keeps the moment `about` in its place. A factor of 0 shows the whole run. */
  zoom(factor: number, about?: number): void {
    const shown = this.#shown;
    const ran = this.#selected?.ran;
    const isSeen = ran && ran.start >= shown.start && ran.start <= shown.end;
    about ??= isSeen ? ran.start : (shown.start + shown.end) / 2;
    const length = Math.max(SHORTEST_SPAN_MS, durationOf(shown) / factor);
    this.#move(about - ((about - shown.start) * length) / durationOf(shown), length);
  }

  /** Brings the selected call into view. */
  reveal(): void {
    const [ran, shown] = [this.#selected?.ran, this.#shown];
    if (ran && (ran.end < shown.start || ran.start > shown.end))
      this.#move(ran.start - durationOf(shown) / 2, durationOf(shown));
  }

  get #selected(): TracedCall | undefined {
    return this.#analysis.run.calls[this.#choices.selected ?? -1];
  }

  get #shown(): { start: number; end: number } {
    return this.#span ?? { start: 0, end: Math.max(1, this.#analysis.run.wallMs) };
  }

  get #msPerPixel(): number {
    return durationOf(this.#shown) / Math.max(1, this.#canvas.clientWidth - GUTTER - MARGIN);
  }

  #timeAt(x: number): number {
    return this.#shown.start + (x - GUTTER) * this.#msPerPixel;
  }

  #move(wanted: number, length: number): void {
    const room = this.#analysis.run.wallMs - length;
    const start = Math.max(0, Math.min(room, wanted));
    this.#span = room > 0 ? { start, end: start + length } : undefined;
    this.#paint();
  }

  #barAt({ offsetX, offsetY }: MouseEvent): Bar | undefined {
    const lane = this.#lanes[Math.floor((offsetY - AXIS) / LANE)];
    if (lane === undefined || offsetX < GUTTER) return undefined;
    const [exact, near] = [0, 2].map((slack) => {
      const bar = lane.bars[lastAtMost(lane.reach, this.#timeAt(offsetX - slack)) + 1];
      return bar?.start <= this.#timeAt(offsetX + slack) ? bar : undefined;
    });
    return exact ?? near;
  }

  #labelOf({ call, look, label }: Bar): string {
    if (call === undefined) return label!;
    const name = this.#analysis.nameOf(call);
    if (look === 'wait') return `waits for ${name}`;
    if (look === 'transfer') return `takes over ${name} (${formatBytes(call.visit!.bytes ?? 0)})`;
    return look === 'cancelled' ? `${name} (discarded)` : this.#analysis.describe(call);
  }

  #onWheel(event: WheelEvent): void {
    const { parentElement } = this.#canvas;
    // With more lanes than fit, the plain wheel is for scrolling.
    if (!event.ctrlKey && parentElement!.scrollHeight > parentElement!.clientHeight + 1) return;
    event.preventDefault();
    this.zoom(Math.exp(-event.deltaY / 300), this.#timeAt(Math.max(GUTTER, event.offsetX)));
  }

  #onMove(event: PointerEvent): void {
    const drag = this.#drag;
    if (drag && (drag.hasMoved ||= Math.abs(event.offsetX - drag.x) > CLICK_PIXELS))
      return this.#move(drag.start - (event.offsetX - drag.x) * this.#msPerPixel, durationOf(this.#shown));
    const bar = this.#barAt(event);
    this.#canvas.title = bar ? `${this.#labelOf(bar)}: ${formatTime(durationOf(bar))}` : '';
    this.#canvas.style.cursor = bar?.call ? 'pointer' : 'grab';
  }

  #onKey(event: KeyboardEvent): void {
    const factor = { '+': 2, '=': 2, '-': 0.5, '0': 0 }[event.key];
    const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || (factor ?? along ?? across) === undefined) return;
    event.preventDefault();
    if (factor !== undefined) return this.zoom(factor);
    const next = this.#neighbour(along ?? 0, across ?? 0);
    if (next) this.#select(next.id);
  }

  #neighbour(along: number, across: number): TracedCall | undefined {
    const runsIn = (lane: number): TracedCall[] =>
      this.#lanes[lane].bars.flatMap(({ call, look }) => (call && !look ? call : []));
    const from = this.#selected;
    if (from?.ran === undefined)
      return this.#analysis.graph.calls.find(({ ran }) => ran && ran.end >= this.#shown.start);
    const { worker, start } = from.ran;
    if (along !== 0) {
      const calls = runsIn(worker + 1);
      return calls[calls.findIndex(({ id }) => id === from.id) + along];
    }
    for (let lane = worker + 1 + across; this.#lanes[lane]; lane += across) {
      const calls = runsIn(lane);
      if (calls.length > 0) return calls.find(({ ran }) => ran!.end >= start) ?? calls.at(-1);
    }
    return undefined;
  }

  #paint(): void {
    const canvas = this.#canvas;
    const [width, height] = [canvas.clientWidth, AXIS + LANE * this.#lanes.length + 2];
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext('2d')!;
    const style = getComputedStyle(canvas);
    const colours = new Map<string, string>();
    const use = (name: string): void => {
      if (!colours.has(name)) colours.set(name, style.getPropertyValue(`--${name}`));
      pen.fillStyle = pen.strokeStyle = colours.get(name)!;
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = 'middle';

    const [shown, msPerPixel] = [this.#shown, this.#msPerPixel];
    const xOf = (time: number): number =>
      Math.min(width - MARGIN, GUTTER + Math.max(0, time - shown.start) / msPerPixel);
    const power = 10 ** Math.floor(Math.log10(90 * msPerPixel));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 90 * msPerPixel)!;
    for (let tick = Math.ceil(shown.start / step); tick * step <= shown.end; tick++) {
      const x = Math.round(xOf(tick * step));
      const [unit, name] = step >= 100 ? [1000, 's'] : [1, 'ms'];
      use('line');
      pen.fillRect(x, 4, 1, height);
      use('muted');
      if (x < width - 60) pen.fillText(`${Number(((tick * step) / unit).toFixed(3))} ${name}`, x + 5, 10);
    }

    this.#lanes.forEach(({ bars, reach }, lane) => {
      const top = AXIS + LANE * lane + (LANE - BAR) / 2;
      use('muted');
      pen.fillText(
        lane === 0 ? 'main program' : this.#analysis.workerName(lane - 1),
        MARGIN,
        top + BAR / 2,
        GUTTER - MARGIN - 4,
      );
      let painted = 0;
      for (let index = lastAtMost(reach, shown.start) + 1; bars[index]?.start <= shown.end; index++) {
        const bar = bars[index];
        const [left, right] = [xOf(bar.start), xOf(bar.end)];
        // Of the bars within one pixel, the one that reaches its middle stands for all.
        if (
          right - left < 1 &&
          (Math.round(right) === Math.round(left) || right <= painted) &&
          bars.length > width
        )
          continue;
        painted = right;
        const length = right - left > 4 ? right - left - 1 : Math.max(bar.look ? 0.5 : 1, right - left);
        use(bar.look ?? colourOf(bar.call!, this.#choices.colouring));
        pen.fillRect(left, top, length, BAR);
        if (!bar.look && this.#analysis.graph.critical.has(bar.call!.id)) {
          use('critical');
          pen.fillRect(left, top + BAR + 1, Math.max(1, right - left), 3);
        }
        const labels =
          length > 28 ? [this.#labelOf(bar), ...(bar.look ? [] : [this.#analysis.nameOf(bar.call!)])] : [];
        const label = labels.find((text) => pen.measureText(text).width <= length - 8);
        if (label === undefined) continue;
        use(
          bar.look === 'wait' || bar.look === 'cancelled' || bar.call?.state === 'cancelled'
            ? 'text'
            : 'on-colour',
        );
        pen.fillText(label, left + 4, top + BAR / 2);
      }
    });

    // Among thousands of bars, a failure would be painted over.
    use('threw');
    for (const { ran: failed } of this.#analysis.failures) {
      if (failed!.end < shown.start || failed!.end > shown.end) continue;
      pen.fillRect(xOf(failed!.end) - 2, AXIS + LANE * (failed!.worker + 1) + 1, 2, LANE - 2);
    }

    const { ran, visit } = this.#selected ?? {};
    const end = visit?.until ?? ran?.end ?? -1;
    if (ran === undefined || end < shown.start || ran.start > shown.end) return;
    use('text');
    pen.lineWidth = 2;
    pen.strokeRect(
      xOf(ran.start) - 1,
      AXIS + LANE * (ran.worker + 1) + 3,
      xOf(end) - xOf(ran.start) + 1,
      LANE - 6,
    );
  }
}
