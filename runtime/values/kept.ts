/** The compiler proves nothing of what a task changes, so a frame always compares. */
export function obeysProof(_objects: unknown, _realm: unknown): boolean {
  return false;
}
