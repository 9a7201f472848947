import { defineConfig } from 'tsdown';

/** What every start loads. Bundled, it is a few files to read instead of several hundred. */
const LOADED_AT_START = [
  /^@modelcontextprotocol\//,
  /^zod(\/|$)/,
  'kysely',
  'commander',
  'fastest-levenshtein',
  'picomatch',
  'string-width',
  'yaml',
  'yocto-spinner',
];

export default defineConfig({
  entry: { cli: 'src/frontends/cli/main.ts', index: 'src/index.ts' },
  platform: 'node',
  target: 'node20.20',
  fixedExtension: false,
  dts: false,
  clean: ['dist/*.js'],
  deps: { alwaysBundle: LOADED_AT_START, onlyBundle: false },
  logLevel: 'warn',
});
