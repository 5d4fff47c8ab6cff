// Values that look constant, but that the program changes by a roundabout way.
class Config {
  static size = 2;
  static rate = 1;
  static configure(options: object): void {
    Object.assign(this, options);
  }
}
Config.size = 5;
Config.configure({ rate: 7 });
const AREA = Config.size * 2;

interface Store {
  set(key: string, value: number): unknown;
  get(key: string): number | undefined;
}
const rates: Store = new Map();
rates.set('a', 3);

const players = [
  {
    score: 0,
    win() {
      this.score++;
    },
  },
];
players[0].win();

class Animal {
  static count = 0;
  static make(): void {
    this.count++;
  }
}
class Dog extends Animal {}
Dog.make();

/** @task */
const statics = (n: number) => [n, AREA, Config.rate, Object.keys(Config)];
/** @task */
const stored = (n: number) => n * rates.get('a')!;
/** @task */
const scored = (n: number) => n + players[0].score;
/** @task */
const counted = (n: number) => [n, Dog.count, Animal.count];

for (const n of [1, 2]) console.log(statics(n), stored(n), scored(n), counted(n));
