import { tmpdir } from 'node:os';
import { join } from 'node:path';

// Nothing of the developer's own may reach a test: not their Baton, their git settings or their agent.
for (const name of Object.keys(process.env)) {
  if (/^(BATON_(?!TEST_)|GIT_|GH_|GITHUB_TOKEN$|CLAUDE_CODE_SESSION_ID$|FORCE_COLOR$)/.test(name))
    delete process.env[name];
}

// Nor may the tests' checks take turns from the developer's own.
process.env.BATON_MACHINE_DIR = join(tmpdir(), 'baton-test-machine');

// With this set, each Node process that a test starts spends a tenth of a second on certificates.
process.env.BATON_TEST_CERTIFICATES ??= process.env.NODE_EXTRA_CA_CERTS ?? '';
delete process.env.NODE_EXTRA_CA_CERTS;

Object.assign(process.env, {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
});
