// What outlining has made of each `require` of the program's own modules inside a function.
import { walk } from '../syntax.js';
import { ts } from '../typescript.js';

/** The program never assigns such a variable. It reads the loader's cache in its place, which is empty before the first load. */
export const LOADED = '$ss_required';

/** Each is `variable ?? require(...)`, in brackets. */
export function loadsIn(file: ts.SourceFile): ts.BinaryExpression[] {
  const found: ts.BinaryExpression[] = [];
  if (!file.text.includes(LOADED)) return found;
  walk(file, (node) => {
    if (ts.isBinaryExpression(node) && ts.isIdentifier(node.left) && node.left.text.startsWith(LOADED))
      found.push(node);
  });
  return found;
}

/** The call of `require` for which a variable stands, if it does. */
export function loadBehind({ name, valueDeclaration }: ts.Symbol): ts.CallExpression | undefined {
  const loads = name.startsWith(LOADED) ? loadsIn(valueDeclaration!.getSourceFile()) : [];
  return loads.find(({ left }) => left.getText() === name)?.right as ts.CallExpression | undefined;
}
