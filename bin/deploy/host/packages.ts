// The builds of the package on a host, each in a folder named by its digest.
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { extract } from 'tar/extract';
import { digestOf } from '../digest.js';

const KEPT_UNUSED_MS = 7 * 24 * 3600 * 1000;

export class InstalledBuilds {
  constructor(private readonly folder: string) {}

  has(digest: string): boolean {
    return fs.existsSync(this.launcher(digest));
  }

  launcher(digest: string): string {
    return path.join(this.folder, digest, 'dist/bin/deploy/host/launch.js');
  }

  /** Hosts that share the folder may do this at once. */
  install(digest: string, archive: string): void {
    const bytes = gunzipSync(Buffer.from(archive, 'base64'));
    if (digestOf(bytes) !== digest) throw new Error('The package was damaged on its way. Try again.');
    const place = path.join(this.folder, digest);
    const partial = fs.mkdtempSync(`${place}-`);
    try {
      extract({ cwd: partial, sync: true, strict: true, preserveOwner: false }).end(bytes);
      // What a cleaner of scratch disks has left of it.
      if (fs.existsSync(place) && !this.has(digest)) fs.rmSync(place, { recursive: true, force: true });
      fs.renameSync(partial, place);
    } catch (error) {
      fs.rmSync(partial, { recursive: true, force: true });
      if (!this.has(digest)) throw error;
    }
  }

  /** Notes that this build is wanted, and removes those that have not been for a week and do not run. */
  keep(digest: string, running: () => readonly string[]): void {
    const now = new Date();
    fs.utimesSync(path.join(this.folder, digest), now, now);
    for (const name of fs.readdirSync(this.folder).filter((each) => /^[\da-f]{32}(-\w{6})?$/.test(each))) {
      const place = path.join(this.folder, name);
      const usedAt = fs.statSync(place, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (now.getTime() - usedAt > KEPT_UNUSED_MS && !running().includes(name))
        fs.rmSync(place, { recursive: true, force: true });
    }
  }
}
