// The tree that a watched program sees: the real one read-only, with overlays where it may write.
import type { Dirent } from 'node:fs';
import { dirname } from 'node:path';
import { threadId } from 'node:worker_threads';
import { disk, isWithin, lstatIfPresent } from '../../files/store/disk.js';

export const HARMLESS_DEVICES = ['/dev/null', '/dev/zero', '/dev/full', '/dev/random', '/dev/urandom'];
/** A user namespace may not clear these. */
const KEPT_FLAGS = /^(nosuid|nodev|noexec|noatime|nodiratime|relatime)$/;

let sources = 0;
const roots = new Map<string, string>();

interface Mount {
  readonly point: string;
  readonly flags: readonly string[];
}

function escape(field: string): string {
  return field.replace(/[ \t\n\\#]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

function tableOf(rows: readonly (readonly string[])[]): string {
  return rows.map((row) => `${row.map(escape).join(' ')}\n`).join('');
}

let latest = { text: '', mounts: [] as Mount[] };

export function readMounts(): typeof latest {
  const text = disk.readFileSync('/proc/self/mountinfo', 'utf8');
  if (text === latest.text) return latest;
  const lines = text.trim().split('\n');
  const byPoint = new Map<string, Mount>();
  for (const line of lines.filter((one) => !one.includes(' - autofs '))) {
    const [field, flags] = line.split(' ').slice(4);
    const point = field.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
    byPoint.set(point, { point, flags: flags.split(',') });
  }
  return (latest = { text, mounts: [...byPoint.values()].sort((a, b) => a.point.length - b.point.length) });
}

/** A folder with the mount points of a new root. Each run makes them once, since directories are dear to remove. */
function rootWith(folder: string, entries: readonly Dirent[], more: readonly string[]): string {
  const names = [...entries.map(({ name }) => name), ...more];
  const key = [folder, ...names].join('/');
  if (!roots.has(key) || !disk.existsSync(roots.get(key)!)) {
    const root = `${folder}/root-${threadId}-${roots.size}`;
    disk.mkdirSync(root);
    for (const entry of entries) {
      const point = `${root}/${entry.name}`;
      if (entry.isSymbolicLink()) disk.symlinkSync(disk.readlinkSync(`/${entry.name}`), point);
      else if (entry.isDirectory()) disk.mkdirSync(point);
      else disk.writeFileSync(point, '');
    }
    for (const name of more) disk.mkdirSync(root + name);
    roots.set(key, root);
  }
  return roots.get(key)!;
}

export class Mounts {
  /** What is put here stands in front of the real files, at the same absolute paths. Changes land here too. */
  readonly upper: string;
  readonly stagingRoot: string;
  readonly overlaid: string[] = [];
  readonly #machine = readMounts();
  readonly #mounts = this.#machine.mounts;

  /** `folder` lies in the staging folder of a call. */
  constructor(readonly folder: string) {
    this.upper = `${folder}/upper`;
    this.stagingRoot = dirname(dirname(folder));
  }

  /** The same for all that can share a read-only tree. */
  get key(): string {
    return [this.stagingRoot, this.#machine.text, ...this.#missing()].join('\n');
  }

  isOverlaid(path: string): boolean {
    return this.overlaid.some((folder) => isWithin(path, folder));
  }

  /** Overlays the largest folder round `path` that has no mount beneath it, which an overlay would hide. */
  overlay(path: string): boolean {
    if (this.isOverlaid(path)) return true;
    const hasMountBeneath = (folder: string): boolean =>
      folder === '/' || this.#mounts.some(({ point }) => point !== folder && isWithin(point, folder));
    if (hasMountBeneath(path) || /^\/(proc|sys)(\/|$)/.test(path)) return false;
    let folder = path;
    while (!hasMountBeneath(dirname(folder))) folder = dirname(folder);
    // A remote worker may lack the top folder of the master's paths.
    const isFolder = lstatIfPresent(folder)?.isDirectory() ?? dirname(folder) === '/';
    if (!isFolder || /[,:"\\]/.test(folder)) return false;
    this.overlaid.push(folder);
    return true;
  }

  /** Makes the mount points of a new root, and gives the table for `mount -a`. */
  readOnlyTree(hasDevices: boolean): { root: string; table: string } {
    const missing = this.#missing();
    // The real root will do, unless it lacks a mount point. Then its entries are bound one by one.
    const entries = missing.length > 0 ? disk.readdirSync('/', { withFileTypes: true }) : [];
    const root = rootWith(this.stagingRoot, entries, missing);
    // `mount` passes over a row that looks like an existing mount, so the source must not be `proc`.
    // With the outer /proc, the tracer would search all of the machine's processes for each id.
    const rows = [['sandbox', '/proc', 'proc', 'nosuid,nodev,noexec']];
    const bind = (path: string): void => {
      const flags = ['rbind,ro', ...this.#flagsOf(path), ...(hasDevices ? [] : ['nodev'])];
      rows.push([path, root + path, 'none', flags.join()]);
    };
    if (missing.length === 0) bind('/');
    else rows.push([root, root, 'none', ['bind,ro', ...this.#flagsOf(root)].join()]);
    const tops = new Set(entries.flatMap((entry) => (entry.isSymbolicLink() ? [] : `/${entry.name}`)));
    // Older versions of `mount` make only the top of a tree read-only.
    const inner = this.#mounts.filter(
      ({ point, flags }) =>
        point !== '/' && (flags.includes('rw') || dirname(point) === '/') && disk.existsSync(point),
    );
    for (const path of new Set([...tops, ...inner.map(({ point }) => point)]))
      if (!isWithin(path, '/proc')) bind(path);
    rows.push(['proc', `${root}/proc`, 'proc', 'ro,nosuid,nodev,noexec']);
    for (const device of HARMLESS_DEVICES) rows.push([device, root + device, 'none', 'bind']);
    return { root, table: tableOf(rows) };
  }

  /** Makes the folders of the overlays, and gives their table. */
  overlays(root: string): string {
    const { upper } = this;
    disk.mkdirSync(upper, { recursive: true });
    const rows = this.overlaid.map((folder, index) => {
      const work = `${this.folder}/work-${index}`;
      const lower = disk.existsSync(folder) ? folder : `${work}.empty`;
      for (const path of [work, lower, upper + folder]) disk.mkdirSync(path, { recursive: true });
      // Without `volatile`, each unmount would write out the whole disk's cache.
      const options = `lowerdir=${lower},upperdir=${upper}${folder},workdir=${work},userxattr,volatile`;
      // `mount` would pass over a row whose source it has mounted there before.
      return [`overlay-${sources++}`, root + folder, 'overlay', [options, ...this.#flagsOf(folder)].join()];
    });
    return tableOf(rows);
  }

  #missing(): string[] {
    return this.overlaid.filter((folder) => !disk.existsSync(folder));
  }

  #flagsOf(path: string): string[] {
    const mount = this.#mounts.findLast(({ point }) => isWithin(path, point));
    return mount?.flags.filter((flag) => KEPT_FLAGS.test(flag)) ?? [];
  }
}
