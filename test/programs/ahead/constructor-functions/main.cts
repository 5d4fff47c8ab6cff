// Classes that are written as functions run on workers, and their instances travel both ways.
// overlap: 2
require('./program.cjs');
