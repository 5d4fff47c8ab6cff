import type { StudyReading } from '../../../../compiler/frontends/gricol/index.js';
import { checkText, readStored } from '../document.js';

/** The study as it is saved, unless it has a mistake. */
export function readStudy(file: string): StudyReading | undefined {
  const { model, problems } = checkText(file, (readStored(file) ?? '').replace(/^\uFEFF/, ''));
  return problems.some(({ severity }) => severity === 'error') ? undefined : (model as StudyReading);
}
