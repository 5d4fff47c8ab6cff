// The text of a task, or of a function that calls one, can be evaluated elsewhere.
/** @task */
export function square(n: number): number {
  return n * n;
}

const sum = (count: number): number => {
  let total = 0;
  for (let n = 0; n < count; n++) total += square(n);
  return total;
};

const copy = new Function(`${square}; return (${sum.toString()})`)() as typeof sum;
console.log(sum(5), copy(5), String(square).includes('$'), ('' + sum).includes('$')); // No line follows.
