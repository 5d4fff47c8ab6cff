// These all build programs. In one process they load the compiler only once.
import './explain.js';
import './fates.js';
import './page.js';
import './progress.js';
import './trace.js';
