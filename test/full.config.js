// `npm run test:full`: all that `npm test` leaves out.
import base from '../ava.config.js';
import { quickFiles } from './quick.config.js';

export default {
  ...base,
  files: [...base.files, ...quickFiles.map((pattern) => `!${pattern}`)],
  environmentVariables: { ...base.environmentVariables, SUPERSCALAR_TEST_TIER: 'full' },
};
