import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import ts from 'typescript';
import { runNode } from './run.js';
import { projectRoot } from './workspace.js';

/** The command `superscalar`, as a file for Node to run. */
export const command = join(projectRoot, 'dist/bin/superscalar.js');

/** Where a build puts its entry file. */
export function builtEntry(entry: string, outDir: string): string {
  return join(outDir, basename(entry).replace(/ts$/, 'js'));
}

/** Builds a program as a user would, and returns the file to run. */
export async function buildWithCommand(entry: string, outDir: string): Promise<string> {
  const { status, stdout, stderr } = await runNode([command, 'build', entry, '--out-dir', outDir], {
    cwd: dirname(entry),
    timeoutMs: 300_000,
  });
  if (status !== 0) throw new Error(`The build ended with ${status}:\n${stdout}${stderr}`);
  return builtEntry(entry, outDir);
}

/** Only strips the types from a folder of ES modules: the sequential program, with no loader to pay for. */
export function transpileFolder(folder: string, outDir: string): void {
  const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ESNext };
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.ts') || name.startsWith('node_modules')) continue;
    const target = join(outDir, name.replace(/ts$/, 'js'));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, ts.transpile(readFileSync(join(folder, name), 'utf8'), compilerOptions));
  }
}
