// overlap: 2
const library = await import('./work.js');
const { work } = library;

for (let i = 0; i < 4; i++) console.log(work(i), library.work(-i));
