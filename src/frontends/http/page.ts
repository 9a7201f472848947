import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import { missing, unavailable } from '../../kernel/errors.ts';
import { builtFile } from '../../kernel/package.ts';

/** No inline script or style and no other origin, so markup that slipped in could do nothing. */
export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const INDEX = '/index.html';

function readBuiltPage() {
  const folder = builtFile('web');
  if (!existsSync(join(folder, INDEX))) {
    throw unavailable('PAGE_NOT_BUILT', 'The page has not been built. Run `npm run build:web`.');
  }
  const paths = [INDEX, ...readdirSync(join(folder, 'assets')).map((name) => `/assets/${name}`)];
  return new Map(paths.map((path) => [path, new Uint8Array(readFileSync(join(folder, path)))]));
}

/** Serves the built page from memory, so no path in a request ever reaches the disk. */
export function pageServer(): (path: string) => Response {
  let files: ReturnType<typeof readBuiltPage> | undefined;
  return (path) => {
    files ??= readBuiltPage();
    // Every other address is one of the page's own, which it resolves itself.
    const isAsset = path.startsWith('/assets/');
    const name = isAsset ? path : INDEX;
    const content = files.get(name);
    if (!content) throw missing('NOT_FOUND', 'There is no such file. Reload the page.');
    const headers = {
      'Content-Type': getMimeType(name) ?? 'application/octet-stream',
      // An asset's name holds the hash of its content.
      'Cache-Control': isAsset ? 'max-age=31536000, immutable' : 'no-cache',
    };
    return new Response(content, { headers });
  };
}
