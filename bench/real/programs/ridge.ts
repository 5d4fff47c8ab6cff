// Fits a ridge regression with ml-matrix for each of many penalties, and keeps the best.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Matrix, solve } from 'ml-matrix';

const [folder, count] = process.argv.slice(2);
const rows = JSON.parse(readFileSync(join(folder, 'table.json'), 'utf8')) as number[][];
const inputs = new Matrix(rows.map((row) => row.slice(1)));
const outputs = Matrix.columnVector(rows.map(([first]) => first));

/** @task */
function fit(penalty: number): { penalty: number; error: number } {
  const normal = inputs.transpose().mmul(inputs).add(Matrix.eye(inputs.columns).mul(penalty));
  const weights = solve(normal, inputs.transpose().mmul(outputs), true);
  return { penalty, error: inputs.mmul(weights).sub(outputs).norm() + weights.norm() };
}

let best = { penalty: 0, error: Infinity };
for (let step = 1; step <= Number(count); step++) {
  const trial = fit(step / 8);
  if (trial.error < best.error) best = trial;
}
console.log(best);
