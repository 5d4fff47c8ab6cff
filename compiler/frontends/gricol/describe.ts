import type { TextSpan, WorkflowDescription } from '../types.js';
import { allBlocks, type BlockConnection, type CycleBlock, type KeyPath, type Study } from './model.js';

function edgeOf({ from, way, kind }: BlockConnection): { name: string; label: string } {
  return { name: from, label: way === undefined ? kind : `${way}, ${kind}` };
}

export function describe(study: Study, spanOf: (path: KeyPath) => TextSpan): WorkflowDescription {
  const blocks = allBlocks(study.blocks);
  const cycles = blocks.filter((block): block is CycleBlock => block.kind === 'cycle');
  return {
    stepNoun: 'block',
    callNoun: 'run',
    parameters: ['slot', 'identity'],
    steps: blocks.map((block) => {
      const cycle = block.after.length === 0 && cycles.find((each) => each.blocks.includes(block));
      const after = cycle ? [{ name: cycle.name, label: 'each round' }] : block.after.map(edgeOf);
      if (block.kind === 'solver')
        after.push(...block.receive.map(({ from }) => ({ name: from, label: 'message' })));
      if (block.kind === 'cycle') after.push({ name: block.repeat.from, label: 'repeat' });
      return { name: block.name, kind: block.kind, span: spanOf(block.path), after };
    }),
  };
}
