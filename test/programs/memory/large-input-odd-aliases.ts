// A large input is changed between its calls through a boxed primitive, and by a method named `length`.
const table = new Uint32Array(200_000);
// The scout does not know that these are one array.
const alias = Reflect.get([table], 0);
const seen: string[] = [];

class Meter {
  length(): void {
    alias[0]++;
  }
}

/** @task */
function look(values: Uint32Array, round: number): string {
  return `${values[0]}:${round}`;
}

/** @task */
function makeMeter(): Meter {
  return new Meter();
}

for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) {
    const boxed = new String('label') as unknown as { values: Uint32Array };
    boxed.values = alias;
    boxed.values[0]++;
  }
}

const meter = makeMeter();
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) [0].forEach(meter.length);
}
console.log(seen.join(' '));
