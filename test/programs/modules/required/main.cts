// overlap: 2
const { work } = require('./work.cts');
const library = require('./work.cts');

for (let i = 0; i < 4; i++) console.log(work(i), library.work(-i));
