import { state, step } from './work.js';

for (let i = 0; i < 3; i++) await step(state);
