// JavaScript with no types paints through a method of a class that only its caller names.
// overlap: 2
import './paint.js';
