// An ssh that stays in the background. It is steered through its control socket, and so never by a process id.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Way } from './config.js';
import type { Forward } from './host/protocol.js';
import { ANSWER_MS, environmentWithoutOurs, logIn, spawnProblem, sshArguments, sshProblem } from './ssh.js';

/** Not TMPDIR, since the path of a socket can be only about 100 bytes long. */
const FOLDER_PREFIX = '/tmp/superscalar-tunnel-';

function ssh(args: readonly string[], options: Parameters<typeof spawn>[2]): Promise<boolean> {
  return new Promise((resolve, reject) => {
    spawn('ssh', args, { env: environmentWithoutOurs(), ...options })
      .on('error', (error) => reject(spawnProblem('ssh', error)))
      .on('exit', (status) => resolve(status === 0));
  });
}

export class Tunnel {
  constructor(readonly socket: string) {}

  /** It has yet to be opened. */
  static create(): Tunnel {
    return new Tunnel(path.join(fs.mkdtempSync(FOLDER_PREFIX), 'control'));
  }

  open(way: Way, project: string): Promise<void> {
    const own = ['ControlMaster=yes', `ControlPath=${this.socket}`, 'ControlPersist=no'];
    const file = path.join(path.dirname(this.socket), 'log');
    return logIn(async (canAsk) => {
      const log = fs.openSync(file, 'w');
      const isOpen = await ssh(['-f', '-N', ...sshArguments(way, canAsk, own)], {
        cwd: project,
        stdio: ['ignore', 'ignore', log],
        // So that its way through a jump host outlives the terminal too.
        detached: !canAsk,
        timeout: canAsk ? undefined : ANSWER_MS,
      }).finally(() => fs.closeSync(log));
      if (!isOpen) throw sshProblem(way, fs.readFileSync(file, 'utf8'));
    });
  }

  isOpen(): Promise<boolean> {
    return this.#tell('check');
  }

  /** From a port on the host's loopback to an address here. These two succeed if the way is there already. */
  forwardBack(port: number, target: string): Promise<boolean> {
    return this.#tell('forward', '-R', `127.0.0.1:${port}:${target}`);
  }

  forward({ local, remote }: Forward): Promise<boolean> {
    return this.#tell('forward', '-L', `127.0.0.1:${local}:${remote}`);
  }

  cancel({ local, remote }: Forward): Promise<boolean> {
    return this.#tell('cancel', '-L', `127.0.0.1:${local}:${remote}`);
  }

  async close(): Promise<void> {
    await this.#tell('exit');
    if (this.#isOurs()) fs.rmSync(path.dirname(this.socket), { recursive: true, force: true });
  }

  /** After a restart, another user may have made a folder of that name. */
  #isOurs(): boolean {
    const folder = path.resolve(this.socket, '..');
    return (
      folder.startsWith(FOLDER_PREFIX) &&
      fs.lstatSync(folder, { throwIfNoEntry: false })?.uid === process.getuid?.()
    );
  }

  /** Without the user's configuration, whose own forwards would be asked for too. */
  async #tell(...request: string[]): Promise<boolean> {
    const args = ['-F', 'none', '-S', this.socket, '-O', ...request, 'host'];
    return this.#isOurs() && ssh(args, { stdio: 'ignore', timeout: ANSWER_MS });
  }
}
