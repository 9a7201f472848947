import { valueAt } from '../../kernel/collections.ts';
import type { Toolchain } from './toolchain.ts';

export const cargo: Toolchain = {
  name: 'cargo',
  manifests: ['Cargo.toml'],
  lockfiles: ['Cargo.lock'],
  async recipeFor(folder) {
    const workspace = valueAt(await folder.data('Cargo.toml'), 'workspace');
    // Left to itself, Cargo tests only the top package. Default members are the project's choice.
    const testsAll = workspace !== undefined && !valueAt(workspace, 'default-members');
    const isLocked = folder.has('Cargo.lock');
    return {
      checks: { test: `cargo test${testsAll ? ' --workspace' : ''} --no-fail-fast` },
      setup: isLocked ? 'cargo fetch --locked' : 'cargo fetch',
      keep: ['target'],
      outputs: {
        'target/': 'target/debug/build',
        ...(!isLocked && { 'Cargo.lock': 'Cargo.lock' }),
      },
    };
  },
};
