import path from 'node:path';
import { importComponent } from '../component.js';
import type { FrontEnd, WorkflowSource } from '../types.js';
import { buildModel } from './build-model.js';
import { validateConnections } from './connections.js';
import { describe } from './describe.js';
import { draw } from './draw.js';
import { type StudyFlow, inferFlow, validateSize } from './flow.js';
import { generate } from './generate/index.js';
import type { Study } from './model.js';
import { inferRunCounts } from './run-counts.js';
import { StudyFile } from './text.js';

export interface StudyReading {
  readonly study: Study;
  readonly flow: StudyFlow;
  readonly file: StudyFile;
}

/** Each step relies on those before it having found nothing wrong. */
function read(source: WorkflowSource): StudyReading | undefined {
  const file = new StudyFile(source);
  const text = file.read();
  if (!text) return undefined;
  const study = buildModel(text, source.file, file.complain, (name, at) => {
    const component = importComponent(source, name, file.spanOf(at));
    file.hasErrors ||= !component;
    return component;
  });
  if (!file.hasErrors) validateConnections(study, file.complain);
  if (file.hasErrors) return undefined;
  const flow = inferFlow(study, file.complain, {
    home: path.dirname(source.file),
    readFile: (name) => source.readFile(name),
  });
  if (!file.hasErrors) validateSize(study, flow, file.complain);
  return { study, flow, file };
}

export const frontEnd: FrontEnd<StudyReading> = {
  read,
  generate: ({ study, flow, file }, source, home) =>
    generate(study, flow, (at) => file.spanOf(at), source, home),
  draw: ({ study, flow }, level) =>
    draw(study, level === 'control' ? inferRunCounts(study, flow) : undefined),
  describe: ({ study, file }) => describe(study, (at) => file.spanOf(at)),
};
