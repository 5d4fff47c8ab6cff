import { readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseDocument } from 'yaml';
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { DATABASE_FILE } from '../../../runtime/workflows/experiments/store.js';

const ENDING = /\.gricol\.ya?ml$/i;

export function isStudy(file: string): boolean {
  return ENDING.test(file);
}

export function defaultOutput(file: string): string {
  return `${path.basename(file).replace(ENDING, '')}.results`;
}

/** The folder of results that a user means. A study need not be valid, since its old results still are. */
export function findOutput(given: string): string {
  const stats = statSync(given, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return given;
  if (stats && path.basename(given) === DATABASE_FILE) return path.dirname(given);
  if (!stats || !ENDING.test(given))
    throw new ExperimentError(
      `${given} is not a study or a folder.`,
      'Name a .gricol.yaml file, or its folder of results.',
    );
  const file = realpathSync(given);
  const output = parseDocument(readFileSync(file, 'utf8')).get('output');
  return (
    path.relative(
      '.',
      path.resolve(path.dirname(file), typeof output === 'string' ? output : defaultOutput(file)),
    ) || '.'
  );
}
