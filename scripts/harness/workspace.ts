import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Makes a scratch folder that looks like a user's project with superscalar installed, and copies the named
 * folders of this checkout into it. It is removed when the process ends.
 */
export function createWorkspace(...folders: string[]): string {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'superscalar-workspace-')));
  process.on('exit', () => rmSync(workspace, { recursive: true, force: true }));
  return fillWorkspace(workspace, ...folders);
}

/** The same in an empty folder of the caller's. */
export function fillWorkspace(workspace: string, ...folders: string[]): string {
  const installed = join(projectRoot, 'node_modules');
  const modules = join(workspace, 'node_modules');
  mkdirSync(modules);
  for (const name of readdirSync(installed)) {
    if (!name.startsWith('.')) symlinkSync(join(installed, name), join(modules, name), 'junction');
  }
  symlinkSync(projectRoot, join(modules, 'superscalar'), 'junction');
  writeFileSync(join(workspace, 'package.json'), '{ "type": "module" }\n');

  for (const folder of folders) {
    cpSync(join(projectRoot, folder), join(workspace, folder), {
      recursive: true,
      filter: (path) => !path.endsWith('tsconfig.json'),
    });
  }
  return workspace;
}
