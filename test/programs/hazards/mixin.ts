// A helper replaces a method of a class that a task uses.
class Sprite {
  describe(): string {
    return 'plain';
  }
}

function mixIn(target: { prototype: object }, methods: object): void {
  Object.assign(target.prototype, methods);
}
mixIn(Sprite, { describe: () => 'mixed' });

/** @task */
const draw = (n: number) => `${n} ${new Sprite().describe()}`;

for (const n of [1, 2, 3]) console.log(draw(n));
