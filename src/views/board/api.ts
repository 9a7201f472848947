export { getDiff } from './diff.ts';
