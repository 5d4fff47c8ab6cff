// fuse.js: an index that cannot travel, of which each worker builds its own.
// overlap: 2
import Fuse from 'fuse.js';

const colours = ['amber', 'cobalt', 'crimson', 'ivory', 'olive', 'violet'];
const things = ['kettle', 'ladder', 'lantern', 'saddle', 'teapot'];
const catalogue = Array.from({ length: 3000 }, (_, i) => ({
  title: `${colours[i % colours.length]} ${things[i % things.length]} no. ${i}`,
}));

const index = new Fuse(catalogue, { keys: ['title'], includeScore: true });

/**
 * @task
 * @local index
 */
function bestMatch(query: string) {
  const [best] = index.search(query, { limit: 1 });
  return { title: best.item.title, score: best.score?.toFixed(4) };
}

const answers = new Map<string, ReturnType<typeof bestMatch>>();
for (const colour of colours) {
  for (const thing of things) {
    const misspelt = `${colour.slice(1)} ${thing.replace('e', 'a')} no ${answers.size}7`;
    answers.set(misspelt, bestMatch(misspelt));
  }
}
console.table(Object.fromEntries(answers));
