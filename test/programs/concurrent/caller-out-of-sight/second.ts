import { state } from './work.js';

console.log('while another module awaits', state);
