export default { offset: 1 };
