export default [3, 5, 7];
