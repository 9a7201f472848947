export { checkBaseAhead } from './checking-ahead.ts';
export { classifyPath } from './paths.ts';
