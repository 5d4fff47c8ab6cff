// The shapes of statement round which the monitor's marks and a task's `finally` are put.
/** @task */
function shadowed(step: any, n: number) {
  var seen = typeof step
  function step() { return n + 1 }
  return `${seen} ${step()}`
}
/** @task */
function hoisted(n: number) {
  return twice(n)
  function twice(m: number) { return 2 * m }
}
/** @task */
const short = (n: number) => ({ n })

class Base { constructor(readonly label: string) {} }
class Derived extends Base {
  total = 1
  constructor(readonly count: number) {
    super(String(hoisted(count)))
    for (let i = 0; i < count; i++) this.total += hoisted(i)
  }
}
const both = (n: number) => [short(n), short(n + 1)]

outer: for (let i = 0; i < 3; i++)
  inner: for (let j = 0; j < hoisted(2); j++) {
    if (j === 1) continue inner
    else if (hoisted(j) > 4) continue outer
    else console.log(i, j)
    ;[i, j].forEach((k) => console.log(short(k)))
  }
let rounds = 0
do console.log(shadowed(1, rounds))
while (++rounds < 2)
switch (hoisted(1)) {
  case 2: console.log(both(1))
  default: console.log(new Derived(3))
}
export default hoisted(5)
