import { defineConfig, type UserConfig } from 'tsdown';
import {
  inlineToolLists,
  SOURCE,
  startChunks,
  withoutMcpValidator,
} from './scripts/build/quick-start.ts';

/** What most starts load. Bundled, it is a few files to read instead of several hundred. */
const LOADED_AT_START = [
  /^@modelcontextprotocol\//,
  /^zod(\/|$)/,
  'kysely',
  'commander',
  'fastest-levenshtein',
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
  // Otherwise a file that imports one name from an `api.ts` would load the whole of its module.
  treeshake: { moduleSideEffects: (id) => (id.startsWith(SOURCE) ? false : undefined) },
  // A `feature.ts` loads its parts lazily whether or not another file happens to import them too.
  checks: { legacyCjs: false, ineffectiveDynamicImport: false },
  logLevel: 'warn',
};

export default defineConfig([
  {
    ...shared,
    entry: { cli: 'src/frontends/cli/launcher.ts', index: 'src/index.ts' },
    outputOptions: { codeSplitting: { groups: startChunks } },
  },
  // The same launcher as the package's command: Node starts CommonJS sooner than a module.
  { ...shared, entry: { cli: 'src/frontends/cli/launcher.ts' }, format: 'cjs' },
  {
    ...shared,
    // The launcher can give V8 cached code for CommonJS only.
    entry: { main: 'src/frontends/cli/main.ts', 'demo-worker': 'src/frontends/demo/worker.ts' },
    format: 'cjs',
    plugins: [inlineToolLists, withoutMcpValidator],
    outputOptions: {
      codeSplitting: { groups: startChunks },
      dynamicImportInCjs: false,
      comments: { jsdoc: false },
    },
  },
]);
