// decimal.js and big.js: their instances are arguments and results, and the program computes arguments from them.
import Big from 'big.js';
import Decimal from 'decimal.js';

/** @task */
function mature(
  { amount, fee }: { amount: Decimal; fee: Big },
  years: number,
): { amount: Decimal; fee: Big } {
  return { amount: amount.times(new Decimal('1.035').pow(years)), fee: fee.plus(years).div(3) };
}

Decimal.set({ precision: 30 });
let loan = { amount: new Decimal('1000.10'), fee: new Big(7) };
for (let years = 1; years <= 6; years++) {
  const next = mature(loan, loan.fee.plus(years).round().toNumber());
  console.log(next.amount instanceof Decimal, next.amount.toString(), next.fee.toFixed(3));
  if (years === 3) loan = next;
}
