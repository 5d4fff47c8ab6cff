// The files that runs have made.
import fs from 'node:fs';
import path from 'node:path';
import { RECEIPT } from '../../../../runtime/workflows/gricol/modules.js';
import type { OutputEntry } from '../../model/run-protocol.js';
import type { ConfinedFolder } from '../folder.js';

const MOST_ENTRIES = 500;
const collator = new Intl.Collator('en', { numeric: true });

export function listOutputs(
  confined: ConfinedFolder,
  name: string,
  search = '',
): { entries: OutputEntry[]; count: number } {
  const folder = confined.resolve(name);
  const found = (fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [])
    .filter((each) => each.name !== RECEIPT && each.name.toLowerCase().includes(search.toLowerCase()))
    .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || collator.compare(a.name, b.name));
  const entries = found.slice(0, MOST_ENTRIES).map((each) => ({
    name: each.name,
    isFolder: each.isDirectory(),
    bytes: fs.lstatSync(path.join(folder, each.name), { throwIfNoEntry: false })?.size ?? 0,
  }));
  return { entries, count: found.length };
}
