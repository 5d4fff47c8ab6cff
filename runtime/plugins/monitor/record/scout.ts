// The scout's side of the event stream: what it issues, and which results each call needs.
import { resolve, sep } from 'node:path';
import type { Declared } from '../../../effects/files/view.js';
import { currentContext } from '../../../effects/io/guards.js';
import type { Vertex } from '../../../scout/scheduler.js';
import { IssuedCall, Derivation } from '../../../scout/call.js';
import { Epoch } from '../../../scout/epoch.js';
import { Future } from '../../../scout/future.js';
import { now } from '../../../shared/board.js';
import { Field, Payload } from '../../../shared/slots.js';
import { MOST_NEEDS_OF_A_CALL, type ForeseenNeed, type Tap } from './events.js';
import { executionOf } from './execution.js';
import { Ring } from './ring.js';

/** A running total that every call is given would otherwise tie each call to all before it. */
const MOST_REVISITS = 16;

/** What a derived value was made from: calls by their numbers, and other such values. */
interface Origin {
  readonly parts: Set<Origin | number>;
  isTraced: boolean;
}

/** What the stream has been told of a call, and has yet to be. */
interface Note {
  readonly told: Set<number>;
  readonly blockers: Vertex[];
  /** For each result that is itself an input, the index of that input. */
  readonly inputs: Map<Vertex, number>;
  paths: readonly Declared[] | undefined;
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

/** A kind of epoch that also writes to the stream. */
export function tappedEpoch({ ring: buffer, firstKey }: Tap): typeof Epoch {
  const ring = new Ring(buffer);
  const origins = new WeakMap<Vertex, Origin>();
  const notes = new WeakMap<Vertex, Note>();
  let epochs = 0;
  /** The sources of the futures at which the step that is being prepared has looked. */
  let seen: Set<Vertex> | undefined;

  // Every look at a future goes through here, also at one whose call is long over.
  const peek = Future.peek.bind(Future);
  Future.peek = (value) => {
    if (seen && Future.is(value)) seen.add(Future.sourceOf(value));
    return peek(value);
  };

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

  function addPart(derivation: Vertex, part: Vertex): void {
    if (part instanceof IssuedCall) originOf(derivation).parts.add(part.number);
    else if (part instanceof Derivation) originOf(derivation).parts.add(originOf(part));
  }

  function callsBehind(step: Vertex): number[] {
    if (step instanceof IssuedCall) return [step.number];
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

    override block(step: Vertex, producer: Vertex): void {
      if (step instanceof IssuedCall) noteOf(step).blockers.push(producer);
      else addPart(step, producer);
      super.block(step, producer);
    }

    override prepare(step: Vertex, finished?: Vertex): void {
      const isNew = step instanceof IssuedCall && noteOf(step).paths === undefined;
      if (isNew) this.#introduce(step);
      const outer = seen;
      const sources = (seen = new Set());
      try {
        super.prepare(step, finished);
      } finally {
        seen = outer;
      }
      if (step instanceof IssuedCall) this.#tellNeeds(step, sources, isNew);
      else for (const source of sources) addPart(step, source);
    }

    override start(step: Vertex): void {
      const ran = step instanceof IssuedCall && executionOf(this.slots, step.number);
      if (ran) ring.write({ type: 'repeated', key: firstKey + step.number, ran });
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
        ring.write({ type: 'released', key: firstKey + number, ran: executionOf(this.slots, number) });
      super.released(call);
    }

    #introduce(call: IssuedCall): void {
      const note = noteOf(call);
      note.paths = this.slots.readData<Declared[]>(call.number, Payload.Files) ?? [];
      call.inputs?.forEach((input, index) => {
        if (Future.is(input)) note.inputs.set(Future.sourceOf(input), index);
      });
    }

    #tellNeeds(call: IssuedCall, sources: ReadonlySet<Vertex>, isNew: boolean): void {
      const { told, blockers, inputs } = noteOf(call);
      const needs: ForeseenNeed[] = [];
      const add = (number: number, why: Omit<ForeseenNeed, 'call'>): void => {
        if (told.has(number) || number >= call.number || told.size >= MOST_NEEDS_OF_A_CALL) return;
        told.add(number);
        needs.push({ call: firstKey + number, ...why });
      };
      for (const source of sources) {
        const name = inputs.get(source) ?? 'result';
        for (const number of callsBehind(source)) add(number, { kind: 'result', name });
      }
      for (const producer of blockers.splice(0)) {
        if (producer instanceof IssuedCall) add(producer.number, whyBlocked(call, producer));
      }
      if (call.inputs === undefined) inputs.clear();
      const key = firstKey + call.number;
      if (!isNew) return needs.length > 0 ? ring.write({ type: 'needs', key, needs }) : undefined;
      if (this.#decider !== undefined) add(this.#decider, { kind: 'decision', name: 'decision' });
      const task = this.slots.get(call.number, Field.Task);
      ring.write({ type: 'issued', key, task, time: now(), epoch: firstKey + this.#number, needs });
    }
  };
}
