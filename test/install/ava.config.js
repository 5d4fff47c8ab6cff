// These use the npm registry, so they keep the user's certificates. In CI they get a small share of the cores.
import base from '../../ava.config.js';

export default { ...base, files: ['test/install/*.slow.ts'], timeout: '40m', environmentVariables: {} };
