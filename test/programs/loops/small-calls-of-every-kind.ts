// Small calls travel in frames with their typed arrays and collections, and print. Late in each loop one does more.
/** @task */
function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** @task */
function middle(bytes: Buffer, whole: boolean): Buffer {
  return whole ? bytes : bytes.subarray(1, 3);
}

/** @task */
function doubled(values: Int16Array): Int16Array {
  return values.map((value) => 2 * value);
}

/** @task */
function offsetOf(value: unknown, looks: boolean): number {
  return looks ? (value as { byteOffset: number }).byteOffset : -1;
}

/** @task */
function price(prices: Map<string, { each: number }>, wanted: Set<string>, n: number): Map<string, object> {
  if (n === 700) prices.get('b')!.each++;
  return new Map([...prices].filter(([name]) => wanted.has(name)));
}

/** @task */
function touch(seen: Set<number>, n: number): number {
  if (n === 600 && seen.delete(1)) seen.add(1);
  return seen.size;
}

/** @task */
function say(n: number): number {
  if (n % 97 === 0) console.log('at', n, { half: n / 2 });
  if (n === 801) throw new RangeError('too far');
  return n % 5;
}

const numbers = Float64Array.from({ length: 4000 }, (_, i) => i / 8);
let total = 0;
for (let i = 0; i < 900; i++) {
  if (i === 800) numbers[3205] = Math.round(total) % 7;
  total += dot(numbers.subarray(4 * i, 4 * i + 4), numbers.subarray(4 * i + 4, 4 * i + 8));
}
console.log(total);

const bytes = Buffer.alloc(4000, 'frames');
const parts: Buffer[] = [];
for (let i = 0; i < 900; i++) parts.push(middle(bytes.subarray(4 * i, 4 * i + 4), i % 3 === 0));
for (const part of parts) part[0] = 42;
console.log(bytes.toString('latin1', 3500, 3560), parts[898].byteOffset, parts[897].length);

const copies: Int16Array[] = [];
for (let i = 0; i < 600; i++) copies.push(doubled(Int16Array.of(i, -i)));
console.log(copies[599], copies[599].buffer.byteLength, copies[598].buffer === copies[599].buffer);

let offsets = 0;
for (let i = 0; i < 700; i++) offsets += offsetOf(numbers.subarray(i, i + 2), i > 650);
console.log(offsets);

const prices = new Map(['a', 'b', 'c'].map((name, index) => [name, { each: index }]));
let same = 0;
for (let n = 0; n < 900; n++)
  same += Number(price(prices, new Set(['b', n % 2 ? 'c' : 'a']), n).get('b') === prices.get('b'));
console.log(same, prices);

const seen = new Set([0, 1]);
const cursor = seen.values();
console.log(cursor.next(), cursor.next());
for (let n = 0; n < 700; n++) total += touch(seen, n);
console.log(cursor.next(), total);

try {
  for (let n = 0; ; n++) if (say(n) === 0 && n % 200 === 0) console.log('between', n);
} catch (error) {
  console.log(String(error));
}
