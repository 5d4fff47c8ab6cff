// overlap: 2
// Large inputs travel once, and must still be seen as they are at each call.
import { pause } from '../lib/pause.js';

interface City {
  readonly name: string;
  size: number;
  readonly place: Float64Array;
  near?: City;
}

class Atlas {
  readonly found: City[] = [];
  readonly #byName: Map<string, City>;

  constructor(readonly cities: City[]) {
    this.#byName = new Map(cities.map((city) => [city.name, city]));
  }

  /** @task */
  find(name: string): City {
    return this.#byName.get(name)!.near!;
  }

  findAll(names: string[]): void {
    for (const name of names) this.found.push(this.find(name));
  }
}

/** @task */
function makeCities(count: number): City[] {
  const all = Array.from({ length: count }, (_, i): City => ({ name: `c${i}`, size: i, place: Float64Array.of(i, -i) }));
  for (const [i, city] of all.entries()) city.near = all[(7 * i + 1) % count];
  return all;
}

/** @task */
function compare({ all, text }: { all: City[]; text: string }, city: City, before: number) {
  return { rank: all.indexOf(city) + city.size + before, text, east: all[city.size % 9].place.subarray(1) };
}

/** @task */
function isIn(all: City[], view: Float64Array): boolean {
  pause(20);
  return all.some(({ place }) => place[1] === view[0]);
}

/** @task @inout all */
function grow(all: City[]): void {
  all[2].size += 1000;
}

/** @task @in from @out to */
function smooth(from: Float64Array, to: Float64Array): void {
  for (let i = 0; i < to.length; i++) to[i] = (from[i] + from[i + 1]) / 2;
}

const cities = makeCities(300);
const text = 'abc'.repeat(5000);
let rank = 0;
for (let i = 0; i < 12; i++) {
  if (i === 6) grow(cities);
  const result = compare({ all: cities, text }, cities[i % 3], rank);
  rank = result.rank;
  console.log(rank, result.text === text, result.east.buffer === cities[cities[i % 3].size % 9].place.buffer);
}
for (let i = 0; i < 6; i++) console.log(isIn(cities, cities[i].place.subarray(i % 2)));

const atlas = new Atlas(cities);
for (let round = 0; round < 3; round++) {
  atlas.findAll(['c1', 'c2', 'c3', 'c4']);
  cities[2].near = cities[round];
}
console.log(atlas.found.map((city) => cities.indexOf(city)));

const half = 10_000;
let [front, back] = [0, 1].map(() => Float64Array.from({ length: 2 * half + 1 }, (_, i) => i % 17));
for (let round = 0; round < 6; round++) {
  for (const at of [0, half]) smooth(front.subarray(at, at + half + 1), back.subarray(at, at + half));
  [front, back] = [back, front];
}
console.log(front.reduce((sum, value, i) => sum + value * i));
