/** A problem that has no position in a source file, such as a file that does not exist. */
export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

export function formatFailure({ message, fix }: Failure): string {
  return `superscalar: error: ${message}\n  fix: ${fix}\n`;
}
