import type { Toolchain } from './toolchain.ts';

export const go: Toolchain = {
  name: 'go',
  manifests: ['go.mod'],
  // `./...` stops at any other module, even in a workspace, so each is a project of its own.
  lockfiles: ['go.mod'],
  recipeFor: (folder) => ({
    checks: { vet: 'go vet ./...', test: 'go test -v ./...' },
    setup: folder.has('vendor/modules.txt') ? undefined : 'go mod download',
  }),
};
