export { createToken, getCaller, listTokens, revokeToken } from './operations.ts';
export { presentToken, type TokenState } from './tokens.ts';
