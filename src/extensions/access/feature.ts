import { defineFeature } from '../../engine/feature.ts';

export const access = defineFeature({
  operations: {
    create_token: async () => (await import('./operations.ts')).createToken,
    list_tokens: async () => (await import('./operations.ts')).listTokens,
    revoke_token: async () => (await import('./operations.ts')).revokeToken,
    get_caller: async () => (await import('./operations.ts')).getCaller,
  },
});
