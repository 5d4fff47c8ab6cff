// A task reaches the environment through code that it makes as it runs.
/** @task */
function greet(round: number): string {
  return `${new Function('return process.env.GREETING')()} ${round}`;
}

/** @task */
function print(round: number): void {
  console.log({ round });
}

for (const greeting of ['hello', 'goodbye']) {
  process.env.GREETING = greeting;
  for (let round = 0; round < 3; round++) console.log(greet(round));
}
for (let round = 0; round < 3; round++) print(round);
