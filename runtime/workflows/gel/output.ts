import fs from 'node:fs';
import path from 'node:path';
import type { Arguments } from './arguments.js';
import { writeEntry } from './contents.js';
import type { Entries } from './directory.js';
import { problem } from './errors.js';

const PARTIAL = '.superscalar-partial';

/** Puts the last directory into the output folder. Other files there stay, and each file appears whole. */
export function writeOutput(entries: Entries, { input, output }: Arguments): void {
  const refuse = (file: string, why: string): Error =>
    problem(`The result ${file} cannot be written: ${why}.`, 'Choose an empty output folder.');
  for (const [name, { kind }] of fs.existsSync(output) ? entries : []) {
    const file = path.join(output, name);
    const old = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!old) continue;
    // No link is followed, so this is the only way into the input.
    if (file === input) throw refuse(file, 'that is the input folder');
    if (old.isDirectory() !== (kind === 'folder'))
      throw refuse(
        file,
        old.isDirectory() ? 'a folder has its name' : 'it is a folder, and a file or a link has its name',
      );
  }

  fs.mkdirSync(output, { recursive: true });
  const partial = path.join(output, PARTIAL);
  fs.rmSync(partial, { force: true });
  try {
    for (const [name, entry] of entries) {
      const file = path.join(output, name);
      if (entry.kind === 'folder') {
        fs.mkdirSync(file, { recursive: true });
        continue;
      }
      if (entry.kind === 'link') fs.symlinkSync(entry.content, partial);
      else writeEntry(partial, entry);
      fs.renameSync(partial, file);
    }
  } finally {
    fs.rmSync(partial, { force: true });
  }
}
