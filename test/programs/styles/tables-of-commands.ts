// overlap: 4
import { pause } from '../lib/pause.js';

const sizes = new Map([
  ['small', 1],
  ['large', 2],
]);

class Study {
  factor = 2;
  scale = (n: number) => n * this.factor;

  /** @task */
  run = (n: number): number => {
    pause(300);
    return this.scale(n);
  };
}

const study = new Study();
const commands: Record<string, (size: number) => void> = {
  first(size) {
    for (let i = 0; i < 2; i++) console.log(study.run(size + i));
  },
  other() {},
};

for (const name of ['small', 'large']) commands[process.argv[2]](sizes.get(name)!);
