const names = require('./names.cjs');
const { twice } = require('./names.cjs');
const label = require('./label.cjs');

/** @task */
function measure(text) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
  return `${names.quoted(text)}:${label(text).length}`;
}

for (let i = 0; i < 6; i++) console.log(measure(names.inData('part', twice(label(i)))), measure(names.quoted(i)));
