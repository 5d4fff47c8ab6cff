// Classes, their methods and bound functions travel, and so do instances of a class that implements an abstract one.
// overlap: 2
import { pause } from '../lib/pause.js';

abstract class Shape {
  abstract area(): number;
}
class Square implements Shape {
  static unit = 'cm';
  static made = 0;
  constructor(readonly side: number) {}
  static twice(n: number): number {
    return 2 * n;
  }
  area(): number {
    return this.side ** 2;
  }
}
class Tile extends Square {
  override area(): number {
    return super.area() + 0.5;
  }
}

class Game {
  score = 0;
  readonly onEnd = this.finish.bind(this, 100);
  constructor(readonly round: number) {
    this.bonus = this.bonus.bind(this);
  }
  finish(base: number, score: number): void {
    this.score = base + score;
  }
  bonus(): number {
    return this.round * 3;
  }

  /** @task */
  play(): string {
    pause(10);
    const { bonus } = this;
    this.onEnd(bonus());
    return `${this.score} ${this.onEnd.name} ${this.onEnd.length} ${String(this.onEnd)}`;
  }
}

/** @task */
function build(Type: typeof Square, n: number): [string, Shape, typeof Square] {
  pause(10);
  const made = new Type(Type.twice(n));
  return [`${Type.name} ${made.area()}${Type.unit} ${made instanceof Tile} ${Reflect.get(Type, 'note')}`, made, Type];
}

/** @task */
function count(Type: typeof Square, key: string): number {
  pause(5);
  return ++(Type as unknown as Record<string, number>)[key];
}

/** @task */
function apply(fn: (n: number) => number, shapes: Shape[]): number {
  pause(10);
  return shapes.reduce((sum, shape) => sum + fn(shape.area()), 0);
}

function add(a: number, b: number): number {
  return a + b;
}

for (let round = 0; round < 4; round++) {
  const game = new Game(round);
  console.log(game.play(), game.score);
}
const types = [Square, Tile];
for (let n = 0; n < 6; n++) {
  if (n === 2) Square.unit = 'mm';
  if (n === 4) Reflect.set(types[0], 'note', 'late');
  const [text, made, Type] = build(types[n % 2], n);
  console.log(text, made, Type === types[n % 2]);
}
Reflect.deleteProperty(types[0], 'note');
for (let n = 0; n < 3; n++) console.log(count(types[0], 'made'), Square.made);
for (let n = 0; n < 3; n++) console.log(apply(Square.twice, [new Square(n)]), apply(add.bind(null, n), [new Tile(n)]));
