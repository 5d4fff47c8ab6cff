// These use the npm registry, so they keep the user's certificates.
import base from '../../ava.config.js';

export default { ...base, files: ['test/install/*.slow.ts'], timeout: '20m', environmentVariables: {} };
