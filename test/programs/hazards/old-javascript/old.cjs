var package = { version: 3 };

function pick() {
  return 'earlier';
}
function pick() {
  return 'later';
}

/** @task */
function work(static, { interface }) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  var private = static + interface + package.version;
  return { private, picked: pick() };
}

for (var i = 0; i < 4; i++) console.log(work(i, { interface: 10 }));
