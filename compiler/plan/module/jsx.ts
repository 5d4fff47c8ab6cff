// The task module joins files whose pragmas may differ, so each element becomes its calls as it is copied.
import { isComponent, lowerJsx, type Jsx } from '../../analysis/jsx.js';
import { packageOf, type ExternalImport } from '../../analysis/symbols.js';
import { ts } from '../../typescript.js';
import type { PlannedCode, JsxCopy } from '../code.js';
import type { Copier } from './copier.js';
import { noteForeign, noteMember } from './traits.js';

export function copyJsx(element: Jsx, copier: Copier): JsxCopy {
  const { layout, analysis } = copier.side;
  const lowered = lowerJsx(element, layout.semantics);
  const imports = new Map(lowered.imports.map((each) => [each, importedFactory(each, element, copier)]));
  const operands = lowered.operands.map((operand): PlannedCode => {
    if (operand.kind === 'import') return imports.get(operand.imported)!;
    if (operand.kind === 'variable') {
      const meaning = ts.SymbolFlags.Value | ts.SymbolFlags.Alias;
      const found = analysis.symbols.checker.resolveName(operand.name, element, meaning, false);
      return ownFactory(found, operand.name, element, copier);
    }
    // Renderers call this method of a class.
    if (isComponent(operand.node)) noteMember(copier.part, 'render');
    return copier.copy(operand.node);
  });
  return { kind: 'jsx', lowered, operands };
}

/** An export of the automatic runtime. */
function importedFactory(imported: ExternalImport, element: Jsx, copier: Copier): PlannedCode {
  const { layout, analysis, imports } = copier.side;
  const { checker, files } = analysis.symbols;
  const own = layout.ownFile(imported.file, imported.specifier);
  if (own !== undefined) {
    const file = files.find(({ fileName }) => fileName === own);
    const module = file && checker.getSymbolAtLocation(file);
    const exported = module && checker.tryGetMemberInModuleExports(imported.name, module);
    return ownFactory(exported, imported.name, element, copier);
  }
  noteForeign(copier.part, { module: packageOf(imported.specifier), path: [imported.name] });
  const { id, part } = imports.imply(imported, element);
  copier.part.mention(part, element.pos);
  return { kind: 'implied', id };
}

function ownFactory(found: ts.Symbol | undefined, name: string, element: Jsx, copier: Copier): PlannedCode {
  const { symbols } = copier.side.analysis;
  const symbol = found && symbols.resolve(symbols.checker.getExportSymbolOfSymbol(found));
  const declaration = symbol && symbols.declarationOf(symbol);
  if (!symbol || !declaration) {
    const reason = `makes elements with ${name}, which the program does not declare`;
    return copier.refuse(element, reason, `Import ${name} in this file.`);
  }
  noteMember(copier.part, 'createElement');
  noteForeign(copier.part, symbols.foreign(ts.getNameOfDeclaration(declaration) ?? declaration));
  return copier.name(symbol, element);
}
