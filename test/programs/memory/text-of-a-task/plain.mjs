/** @task */
export function cube(n /* the base */) { return n*n*n }
export const cubes = (list, scale = 1) => list.map(n => scale * cube(n));
export function strictly(n) { 'use strict'
  return cube(n) + cube(n + 1)}
export function untouched(a,b){if(a)return b;else return a}
