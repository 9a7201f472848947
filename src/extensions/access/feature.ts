import { defineFeature } from '../../engine/feature.ts';
import { createToken, getCaller, listTokens, revokeToken } from './operations.ts';

export const access = defineFeature({
  operations: [createToken, listTokens, revokeToken, getCaller],
});
