const factor = process.argv.length;

/** @task */
function work(n: number): number {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  return n * factor;
}

module.exports = { work };
