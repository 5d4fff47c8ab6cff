export interface Sale {
  readonly town: string;
  readonly price: number;
  readonly amount: number;
}

export function addTo(totals: Map<string, number>, town: string, value: number): void {
  totals.set(town, (totals.get(town) ?? 0) + value);
}

export function sumByTown(sales: readonly Sale[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { town, price, amount } of sales) addTo(sums, town, price * amount);
  return sums;
}
