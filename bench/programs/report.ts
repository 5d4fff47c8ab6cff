/** Hands a figure to `measure`, which leaves such lines out when it compares outputs. */
export function report(name: string, value: number): void {
  console.error(`# ${value} ${name}`);
}
