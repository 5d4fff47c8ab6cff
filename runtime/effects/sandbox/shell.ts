/** Text as one word of a POSIX shell, whatever it holds. */
export function quote(word: string): string {
  if (word.includes('\0')) throw new Error('a command holds the character NUL');
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
