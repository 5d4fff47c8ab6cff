// A remote worker's side of a checkpoint. It only reports what the master cannot see of a call.

import { isBypassing } from '../../effects/files/store/disk.js';
import { isInTask } from '../../effects/io/leftovers.js';
import { Payload, type Conditions, type Slots } from '../../shared/slots.js';
import { AmbientReads, type AmbientRead } from './calls/ambient.js';
import type { CallRecords } from './join.js';

export interface RemoteConditions extends Conditions {
  readonly ambient?: readonly AmbientRead[];
}

export class Witness implements CallRecords {
  readonly #slots: Slots;
  readonly #ambient = new AmbientReads(() => isInTask() && !isBypassing());

  constructor(slots: Slots) {
    this.#slots = slots;
  }

  replay(): boolean {
    this.#ambient.take();
    return false;
  }

  record(call: number): void {
    const ambient = this.#ambient.take();
    if (ambient.length === 0) return;
    const conditions = this.#slots.readData<Conditions>(call, Payload.Conditions);
    this.#slots.discard(call, Payload.Conditions);
    this.#slots.putData(call, Payload.Conditions, { ...conditions, ambient } satisfies RemoteConditions);
  }
}
