module.exports = { twice: twice, describe: describe };
module.unit = 'm';

function twice(n) {
  return 2 * n;
}

function describe(n) {
  return n + module.unit;
}
