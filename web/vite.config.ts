import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { SERVER_DEFAULTS } from '../src/frontends/http/defaults.ts';

const server = { target: `http://127.0.0.1:${SERVER_DEFAULTS.port}`, changeOrigin: false };

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // The first versions with light-dark().
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // The graph's library carries a note to React's compiler, which means nothing to a bundle.
    rolldownOptions: {
      onLog: (level, log, report) => log.code !== 'MODULE_LEVEL_DIRECTIVE' && report(level, log),
    },
    license: { fileName: 'LICENSES.md' },
  },
  // `npx vite web` shows the page with hot reloading, on the data of a running `baton serve`.
  server: { proxy: { '/api': server, '/events': server } },
});
