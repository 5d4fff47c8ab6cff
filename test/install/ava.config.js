// These tests install from a registry and take minutes, so `npm test` leaves them out.
import base from '../../ava.config.js';

export default { ...base, files: ['test/install/*.slow.ts'], timeout: '10m' };
