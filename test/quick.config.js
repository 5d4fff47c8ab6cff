// `npm test`. These need only Node and the system's shell, and must stay well under 5 minutes on 2 cores.
import base from '../ava.config.js';

export const quickFiles = [
  'test/compiler/{annotations,diagnostics,emit,findings}/*.test.ts',
  'test/compiler/build/{build,bundlers,project}.test.ts',
  'test/runtime/*.test.ts',
  'test/runtime/{io,values}/**/*.test.ts',
  'test/runtime/main/{frames,exit,predictions,start,tags}.test.ts',
  'test/runtime/checkpoint/{store,undo}.test.ts',
  'test/runtime/files/{memory-staging,timeline,view}.test.ts',
  'test/runtime/monitor/{report,ring}.test.ts',
  'test/suggest/{observe,proposals}.test.ts',
  'test/workflows/{experiments,gel-parser,gricol-reading,gricol-values}.test.ts',
];

export default {
  ...base,
  files: [...quickFiles, 'test/differential/programs.test.ts'],
  environmentVariables: { ...base.environmentVariables, SUPERSCALAR_TEST_TIER: 'quick' },
};
