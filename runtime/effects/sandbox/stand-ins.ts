// What a program writes to an inherited stream must wait for the call's turn. It goes to a private stream of the same kind.
import { constants } from 'node:fs';
import { bypassingView, disk } from '../files/store/disk.js';
import { abandon } from '../io/abandon.js';
import { describeStreams, type StandardStreams, type StreamKind } from '../io/terminal.js';
import { readProcessFile } from './processes.js';
import { receive } from './sockets.js';
import { tool } from './watched/namespace.js';

const MOST_BYTES = 64 << 20;

let streams: StandardStreams | undefined;
let count = 0;
const spare: StandIn[] = [];

/** Those of the main program, which may be on another machine. */
export function standardStreams(): StandardStreams {
  return (streams ??= bypassingView(describeStreams));
}

export function setStandardStreams(given: StandardStreams | undefined): void {
  streams = given;
}

/** A named pipe or a file. A file also stands for a terminal, and the trace shows by its name if a program has asked. */
export class StandIn {
  readonly kind: StreamKind;
  readonly fd: number;
  readonly lasts = true;
  /** Tells it from an earlier one with the same descriptor, which an idle namespace may still hold. */
  readonly serial = count++;
  readonly #index: number;
  readonly #reader: number;
  #chunks: Buffer[] = [];
  #bytes = 0;

  /** For the program's stream `index`. `stem` begins a path that is free. */
  static take(kind: StreamKind, index: number, stem: string): StandIn {
    const found = spare.findIndex((each) => each.kind === kind && each.#index === index);
    return found < 0 ? new StandIn(kind, index, `${stem}.${index}.${kind}`) : spare.splice(found, 1)[0];
  }

  private constructor(kind: StreamKind, index: number, path: string) {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    if (kind !== 'pipe') disk.writeFileSync(path, '');
    else if (bypassingView(() => spawnSync(tool('mkfifo') || 'mkfifo', [path])).status !== 0)
      abandon('starts a program whose output has nowhere to wait');
    this.kind = kind;
    this.#index = index;
    this.#reader = disk.openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.fd = disk.openSync(path, constants.O_WRONLY | (kind === 'pipe' ? 0 : constants.O_APPEND));
    disk.unlinkSync(path);
  }

  /** Makes room for the program to write on. Gives the number of bytes that have come. */
  drain(): number {
    const before = this.#bytes;
    const next = (): Buffer | undefined => receive(this.#reader, this.kind === 'pipe' ? null : this.#bytes);
    for (let chunk; this.#bytes - before <= MOST_BYTES && (chunk = next())?.length;)
      if ((this.#bytes += chunk.length) <= MOST_BYTES) this.#chunks.push(chunk);
    return this.#bytes - before;
  }

  /** Once the program has ended. */
  output(): Buffer {
    this.drain();
    if (this.#bytes > MOST_BYTES) abandon('starts a program that prints too much to hold');
    return Buffer.concat(this.#chunks);
  }

  /** Unless the run `wasClean`, a process may still write to it. */
  release(wasClean: boolean): void {
    const flags = parseInt(/^flags:\s*(\d+)/m.exec(readProcessFile('self', `fdinfo/${this.fd}`))![1], 8);
    if (!wasClean || flags & constants.O_NONBLOCK)
      return [this.fd, this.#reader].forEach((fd) => disk.closeSync(fd));
    if (this.kind !== 'pipe') disk.ftruncateSync(this.fd, 0);
    [this.#chunks, this.#bytes] = [[], 0];
    spare.push(this);
  }
}
