/** One word for `sh`, whatever it holds. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** As `quote`, but a leading `~/` is the home folder. */
export function quotePath(file: string): string {
  return file.startsWith('~/') ? `"$HOME"${quote(file.slice(1))}` : quote(file);
}

/** Runs the user's own lines of shell, which must not take our input or write to our output. */
export function setupLines(setup: string | undefined): string[] {
  if (setup === undefined) return [];
  return [`eval ${quote(setup)} </dev/null >&2 || { echo '"setup" failed.' >&2; exit 1; }`];
}

/** The end of what another program printed, safe for a terminal. */
export function lastLines(text: string, count: number): string[] {
  const lines = text.split('\n').map((line) => line.replace(/\p{Cc}+/gu, ' ').trimEnd());
  return lines.filter(Boolean).slice(-count);
}
