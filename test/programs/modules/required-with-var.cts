// Modules that `var` and `let` name, and one that a second declaration replaces.
// overlap: 2
var fs = require('node:fs');
let join = require('node:path').join;
var style = require('node:path').posix;

/** @task */
function save(n: number) {
  fs.writeFileSync(join('.', `${n}.txt`), style.join('a', String(n)));
  return fs.readFileSync(`${n}.txt`, 'utf8');
}

for (var i = 0; i < 4; i++) console.log(save(i));
var style = require('node:path').win32;
for (i = 4; i < 8; i++) console.log(save(i));
