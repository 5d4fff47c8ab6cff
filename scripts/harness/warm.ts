import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listResidents, type ResidentInfo, stopResident } from '../../runtime/plugins/warm/registry.js';

/** A temporary directory of its own, so that its resident processes are apart from the user's. */
export class WarmPlace {
  /** A socket's path must be short. */
  readonly folder = mkdtempSync('/tmp/warm-');
  readonly registry = join(this.folder, `superscalar-warm-${process.geteuid!()}`);
  readonly env = { TMPDIR: this.folder, SUPERSCALAR_WARM: '5m' };

  residents(): Promise<ResidentInfo[]> {
    return listResidents(this.registry).catch(() => []);
  }

  async stop(): Promise<void> {
    for (const info of await this.residents()) await stopResident(info);
  }

  async close(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
