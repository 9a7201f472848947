import { defineConfig, type UserConfig } from 'tsdown';
import { deferSchemas, inlineToolLists, startChunks } from './scripts/build/quick-start.ts';

/** What most starts load. Bundled, it is a few files to read instead of several hundred. */
const LOADED_AT_START = [
  /^@modelcontextprotocol\//,
  /^zod(\/|$)/,
  'kysely',
  'commander',
  'fastest-levenshtein',
  'picomatch',
  'yaml',
  'yocto-spinner',
];

const shared: UserConfig = {
  platform: 'node',
  target: 'node20.20',
  fixedExtension: false,
  dts: false,
  clean: ['dist/*.js', 'dist/*.cjs'],
  deps: { alwaysBundle: LOADED_AT_START, onlyBundle: false },
  logLevel: 'warn',
};

export default defineConfig([
  { ...shared, entry: { cli: 'src/frontends/cli/launcher.ts', index: 'src/index.ts' } },
  {
    ...shared,
    // The launcher can give V8 cached code for CommonJS only.
    entry: { main: 'src/frontends/cli/main.ts', 'demo-worker': 'src/frontends/demo/worker.ts' },
    format: 'cjs',
    plugins: [deferSchemas, inlineToolLists],
    checks: { legacyCjs: false },
    outputOptions: {
      codeSplitting: { groups: startChunks },
      dynamicImportInCjs: false,
      comments: { jsdoc: false },
    },
  },
]);
