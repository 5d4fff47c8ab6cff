export const count = Number(process.argv[2]);

/** Stands for work, and leaves the cores to the threads that are measured. */
export function nap(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}
