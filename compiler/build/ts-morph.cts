// An `import` of the package would make Node scan its megabytes for the names of exports.
import morph = require('ts-morph');

export = morph;
