// A clone of a SharedArrayBuffer is another object with the same memory.
/** @task */
function echo(from: Int32Array, to: Int32Array, value: number): number {
  to[0] = value;
  return from[0];
}

const rows = Array.from({ length: 8 }, () => new Int32Array(new SharedArrayBuffer(16)));
const clones = structuredClone(rows);
for (let i = 0; i < rows.length; i++) console.log(echo(rows[i], clones[i], i + 1));
