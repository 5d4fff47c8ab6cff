// CommonJS with `var`, shared counters and no semicolons.
// overlap: 2
function pause(ms: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms) }
var results: unknown[] = []

function sums(count: number) {
  var i, j, sum
  // @task
  for (i = 0; i < count; i++) {
    pause(20)
    sum = 0
    for (j = 0; j < 100; j++) sum += i * j
    for (var k = 0, text = ''; k < 3; k++) text += k
    var square = sum * sum
    results.push(square, sum, text)
  }
  for (k = 0; k < 2; k++) results.push(k)
}
sums(6)

function carried() {
  var later = []
  // @task
  for (var i = 0; i < 4; i++) {
    var last: number | undefined
    pause(10)
    for (var j = 0; j < i; j++) last = (last ?? 0) + j
    var kept = String(last)
    pause(10)
    later.push(function () { return kept })
  }
  results.push(j!, last, later.map(function (f) { return f() }))
}
carried()

function interrupted() {
  var step = 0
  try {
    // @task
    for (var i = 0; i < 4; i++) {
      for (step = 0; step < 5; step++) {
        pause(2)
        if (i === 2 && step === 3) throw new Error('stop')
      }
    }
  } catch {
    results.push(step)
  }
}
interrupted()
console.log(results)
