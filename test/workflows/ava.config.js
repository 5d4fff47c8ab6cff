// These tests start many programs, so `npm test` leaves them out.
import base from '../../ava.config.js';

export default { ...base, files: ['test/workflows/*.slow.ts'] };
