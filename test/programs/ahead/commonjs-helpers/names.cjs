const path = require('path');

exports.root = 'data';
exports.inData = function () {
  return path.join.apply(path, [this.root].concat([].slice.call(arguments)));
};
exports.twice = (n) => `${n}${n}`;
module.exports.quoted = function (n) {
  return `"${exports.inData(exports.twice(n))}"`;
};
