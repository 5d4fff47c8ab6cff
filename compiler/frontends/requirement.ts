const WORD = String.raw`'[\w.+-]*'`;
const COMPARISON = String.raw`host\.[A-Za-z]+ *(?:[<>]=?|[=!]==?) *(?:(?:0|[1-9]\d*)(?:\.\d+)?|${WORD})`;
const CONDITION = String.raw`(?:${COMPARISON}|host\.tags\.includes\(${WORD}\))`;
/** All that may go into a `@requires` tag. */
export const REQUIREMENT = new RegExp(String.raw`^${CONDITION}(?: *(?:&&|\|\|) *${CONDITION})*$`);
