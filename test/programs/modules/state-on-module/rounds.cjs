var helper = require('./helper.cjs');

var seed = 1;
Math.random = function () {
  return (seed = (seed * 7) % 11) / 11;
};

module.exports = function rounds() {
  // @task
  for (var n = 0; n < 3; n++) console.log(helper.describe(helper.twice(n)), Math.random());
};
