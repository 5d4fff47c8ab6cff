/** Bytes that travel apart from the broker: a version of a file, a large value, or an archive of code. */
export interface Reference {
  /** SHA-256, in hex. */
  readonly digest: string;
  readonly size: number;
}

export function isDigest(text: string): boolean {
  return /^[\da-f]{64}$/.test(text);
}
