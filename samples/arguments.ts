/** The positive whole number at `position` on the command line, or `fallback` if there is none. */
export function sizeArgument(position: number, name: string, fallback: number): number {
  const text = process.argv[2 + position];
  if (text === undefined) return fallback;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  console.error(`${name} must be a positive whole number, such as ${fallback}, not "${text}".`);
  process.exit(2);
}
