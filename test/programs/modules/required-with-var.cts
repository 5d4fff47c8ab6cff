// Modules that `var` and `let` name, and one that a second declaration replaces.
// overlap: 2
var fs = require('node:fs');
let join = require('node:path').join;
var style = require('node:path').posix;

/** @task */
function save(n: number) {
  fs.writeFileSync(join('.', `${n}.txt`), String(n));
  return fs.readFileSync(`${n}.txt`, 'utf8');
}

/** @task */
function name(n: number) {
  return style.join('a', String(n));
}

for (var i = 0; i < 6; i++) console.log(save(i));
for (i = 0; i < 3; i++) console.log(name(i));
var style = require('node:path').win32;
for (i = 0; i < 3; i++) console.log(name(i));
