module.exports = (text) => `<${text}>`;
