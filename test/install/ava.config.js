// Packing builds dist/ again, so these run after the other tests and not among them.
import base from '../../ava.config.js';

export default { ...base, files: ['test/install/*.slow.ts'], timeout: '10m' };
