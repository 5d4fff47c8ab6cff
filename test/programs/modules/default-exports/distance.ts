function remember(compute: (a: number, b: number) => number): typeof compute {
  const rows: Record<number, Record<number, number>> = {};
  return (a, b) => ((rows[a] ??= {})[b] ??= compute(a, b));
}

export default remember((a, b) => Math.hypot(a, b));
