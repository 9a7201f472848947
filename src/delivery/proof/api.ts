export { checkBaseAhead } from './checking-ahead.ts';
export { gistOf } from './hearing.ts';
export { classifyPath } from './paths.ts';
