import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import type { Matrix } from 'ml-matrix';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('ml-matrix');
let table: { inputs: Matrix; outputs: Matrix } | undefined;

export default function fit([folder, penalty]: [string, number]): { penalty: number; error: number } {
  const { Matrix, solve } = library!;
  if (table === undefined) {
    const rows = JSON.parse(readFileSync(join(folder, 'table.json'), 'utf8')) as number[][];
    const outputs = Matrix.columnVector(rows.map(([first]) => first));
    table = { inputs: new Matrix(rows.map((row) => row.slice(1))), outputs };
  }
  const { inputs, outputs } = table;
  const normal = inputs.transpose().mmul(inputs).add(Matrix.eye(inputs.columns).mul(penalty));
  const weights = solve(normal, inputs.transpose().mmul(outputs), true);
  return { penalty, error: inputs.mmul(weights).sub(outputs).norm() + weights.norm() };
}

if (isMainThread) {
  const [folder, count] = process.argv.slice(2);
  const jobs = Array.from({ length: Number(count) }, (_, step): [string, number] => [folder, (step + 1) / 8]);
  const trials = await runAll(import.meta.url, fit, jobs);
  console.log(trials.reduce((best, trial) => (trial.error < best.error ? trial : best)));
}
