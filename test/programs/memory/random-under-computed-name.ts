// A task uses a function that the program has replaced, and never names it.
/** @task */
function apply(name: 'ran' | 'sq', round: number): number {
  return (Math as any)[name === 'ran' ? `${name}dom` : `${name}rt`](round);
}

Math.random = () => 0.5;
for (let round = 0; round < 4; round++) console.log(apply(round % 2 ? 'ran' : 'sq', round));
