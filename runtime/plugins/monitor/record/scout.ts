// The scout's side of the event stream: what it issues, and which results each call needs.
import { resolve, sep } from 'node:path';
import type { Declared } from '../../../effects/files/view.js';
import { currentContext } from '../../../effects/io/guards.js';
import type { Vertex } from '../../../scout/scheduler.js';
import { IssuedCall, Derivation } from '../../../scout/call.js';
import { Epoch, type CallExtras } from '../../../scout/epoch.js';
import { Frame } from '../../../scout/frame.js';
import { Future } from '../../../scout/future.js';
import { now } from '../../../shared/clock.js';
import { Field, Payload } from '../../../shared/slots.js';
import { unpackOutline } from '../outline.js';
import { keyOf, MOST_NEEDS_OF_A_CALL, type ForeseenNeed, type Tap } from './events.js';
import { executionOf } from './execution.js';
import { describeArguments, PENDING } from './preview.js';
import { Ring } from './ring.js';

/** A running total that every call is given would otherwise tie each call to all before it. */
const MOST_REVISITS = 16;

/** What a derived value was made from: calls by their keys, and other such values. */
interface Origin {
  readonly parts: Set<Origin | number>;
  isTraced: boolean;
}

/** A step, or the key of a frame's member. */
type Maker = Vertex | number;

/** What the stream has been told of a call, and has yet to be. */
interface Note {
  readonly told: Set<number>;
  readonly blockers: Vertex[];
  /** For each result that is itself an input, the index of that input. */
  readonly inputs: Map<Maker, number>;
  paths: readonly Declared[] | undefined;
  /** Its arguments, as they were last told. */
  args?: string;
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

/** A kind of epoch that also writes to the stream. */
export function tappedEpoch({ ring: buffer, firstKey, outline: packed }: Tap): typeof Epoch {
  const outline = unpackOutline(packed);
  const ring = new Ring(buffer);
  const origins = new WeakMap<Vertex, Origin>();
  const notes = new WeakMap<Vertex, Note>();
  let epochs = 0;
  /** The sources of the futures at which the step that is being prepared has looked. */
  let seen: Set<Maker> | undefined;

  function makerOf(future: Future): Maker {
    const source = Future.sourceOf(future);
    return source instanceof Frame ? keyOf(firstKey, source.number, Future.indexOf(future)) : source;
  }

  // Every look at a future goes through here, also at one whose call is long over.
  const peek = Future.peek.bind(Future);
  Future.peek = (value) => {
    if (seen && Future.is(value)) seen.add(makerOf(value));
    return peek(value);
  };

  function reveal(value: unknown): unknown {
    const known = peek(value);
    return Future.is(known) ? PENDING : known;
  }

  function noteOf(call: IssuedCall): Note {
    const note = notes.get(call) ?? { told: new Set(), blockers: [], inputs: new Map(), paths: undefined };
    notes.set(call, note);
    return note;
  }

  function originOf(step: Vertex): Origin {
    const origin = origins.get(step) ?? { parts: new Set(), isTraced: false };
    origins.set(step, origin);
    return origin;
  }

  function addPart(derivation: Vertex, part: Maker): void {
    if (typeof part === 'number' || part instanceof IssuedCall)
      originOf(derivation).parts.add(callsBehind(part)[0]);
    else if (part instanceof Derivation) originOf(derivation).parts.add(originOf(part));
  }

  /** Their keys. A frame stands for its last member. */
  function callsBehind(step: Maker): number[] {
    if (typeof step === 'number') return [step];
    if (step instanceof IssuedCall) return [keyOf(firstKey, step.number, step.size - 1)];
    const calls: number[] = [];
    const reached = new Set<Origin | number>(step instanceof Derivation ? [originOf(step)] : []);
    let revisits = 0;
    for (const part of reached) {
      if (typeof part === 'number') calls.push(part);
      else if (!part.isTraced || revisits++ < MOST_REVISITS) {
        part.isTraced = step.stage === 'done';
        for (const further of part.parts) reached.add(further);
      }
    }
    return calls;
  }

  function whyBlocked(call: IssuedCall, producer: IssuedCall): Omit<ForeseenNeed, 'call'> {
    const written = (noteOf(producer).paths ?? []).filter(({ direction }) => direction !== 'in');
    const { cwd } = currentContext();
    const file = noteOf(call).paths!.find(({ path, direction }) => {
      const read = resolve(cwd, path);
      const overlaps = (other: string): boolean => isWithin(read, other) || isWithin(other, read);
      return direction !== 'out' && written.some((output) => overlaps(resolve(cwd, output.path)));
    });
    if (file) return { kind: 'file', name: file.path };
    const isQueued = call.task.limit !== undefined && producer.task === call.task;
    return isQueued ? { kind: 'limit', name: '@limit' } : { kind: 'memory', name: 'memory' };
  }

  return class extends Epoch {
    readonly #number = epochs++;
    /** The latest call for whose result the scout itself had to wait. */
    #decider: number | undefined;
    /** Of the members of the frame that is being filled. */
    #tasks: number[] = [];
    #needs: Record<number, ForeseenNeed[]> = {};
    /** Of the call that is about to join: the makers at which the scout has looked, and those of its own inputs. */
    readonly #seen = new Set<Maker>();
    readonly #direct = new Map<Maker, number>();

    override join(task: number, inputs: unknown[], extras?: CallExtras): Future | undefined {
      const [makers, direct] = [this.#seen, this.#direct];
      if (makers.size + direct.size > 0) for (const known of [makers, direct]) known.clear();
      for (let i = 0; i < inputs.length; i++)
        if (Future.is(inputs[i])) direct.set(makerOf(inputs[i] as Future), i);
      seen = makers;
      try {
        // It puts values in the place of futures, which a call that is issued alone must still show.
        return super.join(task, direct.size > 0 ? inputs.slice() : inputs, extras);
      } finally {
        seen = undefined;
      }
    }

    protected override joined(task: number): void {
      const index = this.#tasks.push(task) - 1;
      if (this.#seen.size === 0 && this.#decider === undefined) return;
      const needs = new Map<number, ForeseenNeed>();
      if (this.#decider !== undefined)
        needs.set(this.#decider, { call: this.#decider, kind: 'decision', name: 'decision' });
      for (const maker of this.#seen) {
        const name = this.#direct.get(maker) ?? 'result';
        for (const call of callsBehind(maker)) needs.set(call, { call, kind: 'result', name });
      }
      this.#needs[index] = [...needs.values()].slice(0, MOST_NEEDS_OF_A_CALL);
    }

    override sealFrame(): void {
      const [tasks, needs, outer] = [this.#tasks, this.#needs, seen];
      if (tasks.length === 0) return;
      const key = keyOf(firstKey, this.nextCall);
      ring.write({ type: 'framed', key, tasks, time: now(), epoch: firstKey + this.#number, needs });
      [this.#tasks, this.#needs, seen] = [[], {}, undefined];
      super.sealFrame();
      seen = outer;
    }

    override block(step: Vertex, producer: Vertex): void {
      // The look at its future has shown which member of a frame is needed.
      if (producer instanceof Frame || step instanceof Frame) return super.block(step, producer);
      if (step instanceof IssuedCall) noteOf(step).blockers.push(producer);
      else addPart(step, producer);
      super.block(step, producer);
    }

    override prepare(step: Vertex, finished?: Vertex): void {
      if (step instanceof Frame) return super.prepare(step, finished);
      const isNew = step instanceof IssuedCall && noteOf(step).paths === undefined;
      if (isNew) this.#introduce(step);
      const args = step instanceof IssuedCall ? this.#newArguments(step) : undefined;
      const outer = seen;
      const sources = (seen = new Set());
      try {
        super.prepare(step, finished);
      } finally {
        seen = outer;
      }
      if (step instanceof IssuedCall) this.#tellNeeds(step, sources, isNew, args);
      else for (const source of sources) addPart(step, source);
    }

    override start(step: Vertex): void {
      const ran = step instanceof IssuedCall && executionOf(this.slots, step.number);
      if (ran) ring.write({ type: 'repeated', key: keyOf(firstKey, step.number), ran });
      super.start(step);
    }

    override awaitStep(step: Vertex): void {
      super.awaitStep(step);
      const calls = callsBehind(step);
      if (calls.length > 0) this.#decider = calls.reduce((a, b) => Math.max(a, b));
    }

    override released(call: IssuedCall): void {
      const { number } = call;
      // The main program tells of the calls that it has taken.
      if (this.slots.get(number, Field.Locked) === 0)
        ring.write({
          type: 'released',
          key: keyOf(firstKey, number),
          count: call.size,
          ran: executionOf(this.slots, number),
        });
      super.released(call);
    }

    #introduce(call: IssuedCall): void {
      const note = noteOf(call);
      note.paths = this.slots.readData<Declared[]>(call.number, Payload.Files) ?? [];
      call.inputs?.forEach((input, index) => {
        if (Future.is(input)) note.inputs.set(makerOf(input), index);
      });
    }

    /** Undefined if they are as they were. */
    #newArguments(call: IssuedCall): string | undefined {
      const note = noteOf(call);
      if (call.inputs === undefined || note.args?.includes('…') === false) return undefined;
      const args = describeArguments(outline, this.slots.get(call.number, Field.Task), call.inputs, reveal);
      return args === note.args ? undefined : (note.args = args);
    }

    #tellNeeds(
      call: IssuedCall,
      sources: ReadonlySet<Maker>,
      isNew: boolean,
      args: string | undefined,
    ): void {
      const { told, blockers, inputs } = noteOf(call);
      const needs: ForeseenNeed[] = [];
      const key = keyOf(firstKey, call.number);
      const add = (number: number, why: Omit<ForeseenNeed, 'call'>): void => {
        if (told.has(number) || number >= key || told.size >= MOST_NEEDS_OF_A_CALL) return;
        told.add(number);
        needs.push({ call: number, ...why });
      };
      for (const source of sources) {
        const name = inputs.get(source) ?? 'result';
        for (const number of callsBehind(source)) add(number, { kind: 'result', name });
      }
      for (const producer of blockers.splice(0)) {
        if (producer instanceof IssuedCall) add(keyOf(firstKey, producer.number), whyBlocked(call, producer));
      }
      if (call.inputs === undefined) inputs.clear();
      if (!isNew)
        return needs.length > 0 || args ? ring.write({ type: 'needs', key, needs, args }) : undefined;
      if (this.#decider !== undefined) add(this.#decider, { kind: 'decision', name: 'decision' });
      const task = this.slots.get(call.number, Field.Task);
      ring.write({ type: 'issued', key, task, time: now(), epoch: firstKey + this.#number, needs, args });
    }
  };
}
