import { defineConfig } from 'tsdown';

/** The library's declarations. They take far longer than the code, so tests and `npm start` skip them. */
export default defineConfig({
  entry: { index: 'src/index.ts' },
  fixedExtension: false,
  dts: { emitDtsOnly: true },
  clean: ['dist/*.d.ts'],
  deps: { onlyBundle: false },
  logLevel: 'warn',
});
