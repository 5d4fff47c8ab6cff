// Each call seems to be awaited at once, but code that is beneath it on the stack goes on, and looks at what it has begun.
import './first.js';
import './second.js';
import { state, step } from './work.js';

async function drive(): Promise<void> {
  for (let i = 0; i < 3; i++) await step(state);
}

const start = new Function('hooks', 'return hooks.run()') as (hooks: unknown) => Promise<void>;
await drive();
const running = start({ run: drive });
console.log('while its caller goes on', state);
await running;
console.log(state);
