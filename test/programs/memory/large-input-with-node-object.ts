// One of Node's own objects keeps its identity, however large the input that holds it.
import os from 'node:os';

/** @task */
function find(rows: object[], from: number): number {
  return rows.indexOf(os.constants.signals, from);
}

const rows: object[] = Array.from({ length: 2000 }, (_, id) => ({ id }));
rows[1500] = os.constants.signals;
for (let from = 0; from < 6; from++) console.log(find(rows, from));
