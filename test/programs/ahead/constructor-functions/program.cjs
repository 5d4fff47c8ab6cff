const util = require('util');

function Shape(name) {
  this.name = name;
}
Shape.prototype.describe = function () {
  return `${this.name} ${this.area() * scale} ${this.unit}`;
};
Shape.prototype.unit = 'cm';

function Square(side) {
  Shape.call(this, 'square');
  this.side = side;
}
Square.prototype = Object.create(Shape.prototype);
Square.prototype.constructor = Square;
Square.prototype.area = function () {
  return this.side * this.side;
};
Square.of = function (side) {
  return new Square(side);
};

var Line = function (length) {
  Shape.call(this, 'line');
  this.length = length;
};
util.inherits(Line, Shape);
Object.assign(Line.prototype, { area: () => 0 });

function Counter() {
  this.id = ++Counter.made;
}
Counter.made = 0;

class Untyped {
  twice(n) {
    return 2 * n;
  }
}

let scale = 1;

/** @task */
function grow(shape, by, helper) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
  shape.name += '!';
  const keys = [];
  for (const key in shape) keys.push(key);
  return [shape.describe(), Square.of(helper.twice(by)), shape instanceof Square, keys.join()];
}

/** @task */
function count() {
  return new Counter().id;
}

for (let n = 0; n < 6; n++) {
  const shape = n % 2 ? new Line(n) : new Square(n);
  if (n === 3) scale = 10;
  console.log(grow(shape, n, new Untyped()), shape);
}
console.log(count(), count(), Counter.made);
const square = new Square(3);
Object.getPrototypeOf(square).area = () => 7;
for (let n = 0; n < 2; n++) console.log(grow(square, n, new Untyped())[0]);
