// Names that strict mode reserves, and a function that is declared twice.
// overlap: 2
require('./old.cjs');
