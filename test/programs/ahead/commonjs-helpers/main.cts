// Arguments come through CommonJS helpers that use `this`, `arguments` and `exports`.
// overlap: 2
require('./program.cjs');
