export { classifyPath } from './paths.ts';
